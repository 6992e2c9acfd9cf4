package sampling

import (
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

// At interval 2 the hash passes req-3 and drops req-1.

func TestSuite(t *testing.T) {
	ot.Suite(t, ot.Subject{Definition: Definition, Options: "interval 2; hash_key id; keep failed == true; hold 5s"})
}

func TestFailedRequestPassesWholeAcrossTags(t *testing.T) {
	in := ot.Start(t, Definition, holding+"; rate_key w")
	in.Feed("web", `{"id":"req-1","n":1}`)
	in.Feed("db", `{"id":"req-1","n":2}`)
	in.Expect()
	in.Feed("web", `{"id":"req-1","failed":true}`)
	in.Expect(`web {"id":"req-1","n":1,"w":1}`, `db {"id":"req-1","n":2,"w":1}`, `web {"id":"req-1","failed":true,"w":1}`)
	in.Wait(5 * time.Second)
	in.Feed("db", `{"id":"req-1","n":4}`)
	in.Expect(`db {"id":"req-1","n":4,"w":1}`)
	in.Wait(6 * time.Second)
	in.Feed("db", `{"id":"req-1","n":5}`)
	in.Wait(6 * time.Second)
	in.Expect()
}

func TestHashDecidesAQuietRequest(t *testing.T) {
	in := ot.Start(t, Definition, holding+"; rate_key w")
	in.Feed("a", `{"id":"req-1"}`, `{"id":"req-3"}`)
	in.Wait(5 * time.Second)
	in.Expect()
	in.Wait(time.Millisecond)
	in.Expect(`a {"id":"req-3","w":2}`)
}

func TestLongRequestThatFailsPassesWhole(t *testing.T) {
	for _, lines := range []int{1200, 10000, 25000} {
		in := ot.Start(t, Definition, holding)
		in.Feed("a", ot.Numbered(`{"id":"req-1","n":%d}`, 1, lines)...)
		if got, want := len(in.Take()), lines/10000*10000; got != want {
			t.Errorf("%d of %d lines passed undecided, want %d", got, lines, want)
		}
		in.Feed("a", `{"id":"req-1","failed":true}`)
		if totals := in.Totals(); totals.Passed != int64(lines)+1 || totals.PassedByLimit+totals.PassedByKeep != totals.Passed {
			t.Errorf("%d lines: got %+v", lines, totals)
		}
	}
}

func TestEventTimesDecideNothing(t *testing.T) {
	for _, form := range []runner.Form{runner.Filter, runner.Offline} {
		in := ot.StartAs(t, form, Definition, holding+"; time_field t")
		lines := []string{`{"id":"req-1","t":100}`, `{"id":"req-1","t":108}`, `{"id":"req-1","t":101}`,
			`{"id":"req-1","t":4000000000}`, `{"id":"req-1","t":102,"failed":true}`, `{"id":"req-1","t":9000}`}
		for _, line := range lines {
			in.Feed("a", line)
			in.Freeze(time.Second)
		}
		if got := in.Take(); len(got) != len(lines) {
			t.Errorf("got:\n%s", ot.Describe(got))
		}
	}
}

func TestOverdueRequestStillPassesIfItFails(t *testing.T) {
	var pressure ot.Pressure
	in := ot.Start(t, pressure.Apply(Definition), holding)
	in.Feed("a", `{"id":"req-1"}`)
	pressure.Set(true)
	in.Wait(time.Minute)
	in.Feed("a", `{"id":"req-1","failed":true}`)
	in.Expect(`a {"id":"req-1"}`, `a {"id":"req-1","failed":true}`)
}

func TestRestOfAFailedRequestPassesAfterItsEviction(t *testing.T) {
	in := ot.Start(t, Definition, holding+"; max_keys 1")
	in.Feed("a", `{"id":"req-1","failed":true}`, `{"id":"a"}`, `{"id":"req-1","n":2}`)
	in.Wait(6 * time.Second)
	in.Expect(`a {"id":"req-1","failed":true}`, `a {"id":"a"}`, `a {"id":"req-1","n":2}`)
	in.Feed("a", `{"id":"a"}`)
	in.Wait(6 * time.Second)
	in.Expect()
}

func TestSpellingsOfATraceAreOneRequest(t *testing.T) {
	in := ot.Start(t, Definition, "interval 10; hash_key id; keep failed == true; hold 5s")
	in.Feed("a", `{"id":"`+traceID+`"}`, `{"id":"`+traceparent+`"}`, `{"id":"`+strings.ToUpper(traceID)+`"}`)
	in.Feed("a", `{"id":"00-`+traceID+`-b7ad6b7169203331-00","failed":true}`)
	if got := in.Take(); len(got) != 4 {
		t.Errorf("got:\n%s", ot.Describe(got))
	}
}

func TestIDAndSeverityInMetadataKeepATrace(t *testing.T) {
	in := ot.Start(t, Definition, `interval 10; hash_key trace_id; keep severity_text == "ERROR"; hold 1s`)
	line := func(severity string) []byte {
		return ot.Entry(0, `{"otlp":{"trace_id":"`+traceID+`","severity_text":"`+severity+`"}}`, `{"log":"`+severity+`"}`)
	}
	in.FeedChunk("a", slices.Concat(line("INFO"), line("INFO"), line("ERROR")))
	in.Expect(`a {"log":"INFO"}`, `a {"log":"INFO"}`, `a {"log":"ERROR"}`)
}

func TestUndecidedRecordsPassAtALimitOrAStop(t *testing.T) {
	in := ot.Start(t, Definition, holding+"; rate_key w; max_keys 1")
	in.Feed("a", `{"id":"req-1"}`, `{"id":"a"}`)
	in.Expect(`a {"id":"req-1","w":1}`)
	in.Stop()
	in.Expect(`a {"id":"a","w":1}`)
}

func TestRecordThatCannotBeHeldPassesAtOnce(t *testing.T) {
	in := ot.Start(t, Definition, holding+"; max_memory 2K")
	large := `{"id":"req-1","v":"` + strings.Repeat("x", 1024) + `"}`
	in.Feed("a", large)
	in.Expect("a " + large)
	if in.Totals().Errors != 1 {
		t.Errorf("got %+v", in.Totals())
	}
}

func TestHeldCopiesStayCopiesWhenThePrefixIsRemoved(t *testing.T) {
	options := holding + "; keep_input true" + ot.StoreOption(t)
	in := ot.Start(t, Definition, options+"; add_prefix s")
	in.Feed("a", `{"id":"req-3"}`)
	in.RestartWith(options)
	in.Wait(time.Minute)
	in.Expect(`a {"id":"req-3"}`, `s.a {"id":"req-3"}`)
}
