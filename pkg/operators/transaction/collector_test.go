package transaction

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/delivery"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record"
	"weir/pkg/runner"
)

func TestSuite(t *testing.T) {
	for _, options := range []string{"group_by k", "group_by k; start id r; use_document_marker true; combined_output true"} {
		t.Run(options, func(t *testing.T) { ot.Suite(t, ot.Subject{Definition: Definition, Options: options}) })
	}
}

const jane, john = `{"first":"Jane","last":"Doe"}`, `{"first":"John","last":"Doe"}`

func TestReferenceExampleOfGroupBy(t *testing.T) {
	in := ot.Start(t, Definition, "group-by last; marker marker")
	in.Feed("a", john, jane)
	in.Wait(time.Minute)
	in.Expect(`a {"_marker":"marker","complete":true,"duration":0,"recs":[{"first":"John","last":"Doe"},{"first":"Jane","last":"Doe"}]}`)
}

func TestReferenceExampleOfStartAndEnd(t *testing.T) {
	const want = `a {"_marker":"marker","complete":true,"duration":0,"recs":[{"first":"Jane","last":"Doe"},{"first":"John","last":"Doe"}]}`
	// The second spelling is how a YAML list arrives.
	for _, options := range []string{"start first Jane; end first John", "start first; start Jane; end first; end John"} {
		in := ot.Start(t, Definition, options+"; marker marker")
		in.Feed("a", jane, john, jane, john)
		in.Expect(want, want)
	}
}

// result is a line that Expect takes. reason is "" for a complete one.
func result(reason string, milliseconds int, recs ...string) string {
	status := `"complete":true`
	if reason != "" {
		status = fmt.Sprintf(`"complete":false,"reason":%q`, reason)
	}
	return fmt.Sprintf(`a {%s,"duration":%d,"recs":%s}`, status, milliseconds, ot.List(recs))
}

func withOffsets(result string, offsets ...int) string {
	return strings.TrimSuffix(result, "}") + `,"_offsets":` + ot.List(offsets) + "}"
}

const (
	bounded                 = "start op open; end op close"
	opening, middle, ending = `{"op":"open"}`, `{"op":"work"}`, `{"op":"close"}`
)

func TestStartsAndEnds(t *testing.T) {
	const both = `{"op":"open and close"}`
	in := ot.Start(t, Definition, bounded)
	in.Feed("a", middle, ending, opening, middle, opening, ending, both, middle, opening)
	in.Stop()
	in.Expect("a "+middle, "a "+ending, result("restarted", 0, opening, middle), result("", 0, opening, ending),
		result("", 0, both), "a "+middle, result("shutdown", 0, opening))
}

func TestAllPairsMustMatchAndNumbersMatchAsText(t *testing.T) {
	in := ot.Start(t, Definition, `end status ^5\d\d$; end2 $.req.path /pay # now`)
	records := []string{`{"status":503}`, `{"status":200,"req":{"path":"/pay # now"}}`, `{"status":503,"req":{"path":"/pay"}}`,
		`{"status":503,"req":{"path":"/v1/pay # now"}}`}
	in.Feed("a", records...)
	in.Expect(result("", 0, records...))
}

func TestRecordWithoutTheKeyGoesOn(t *testing.T) {
	in := ot.Start(t, Definition, "group_by host, pid")
	in.Feed("a", `{"host":"h"}`, `{"host":"h","pid":null}`)
	in.Expect(`a {"host":"h"}`, `a {"host":"h","pid":null}`)
	in.Feed("a", `{"host":"-","pid":1}`, `{"host":"","pid":1}`, `{"host":"0000000000000000","pid":1}`, `{"host":"h","pid":0}`)
	in.Expect(`a {"host":"-","pid":1}`, `a {"host":"","pid":1}`, `a {"host":"0000000000000000","pid":1}`)
	if missing := in.Totals().MissingKey; missing != 5 {
		t.Errorf("%d lacked a key", missing)
	}
}

func TestQuietHoldsInBothClocks(t *testing.T) {
	in := ot.StartAs(t, runner.Filter, Definition, "group_by k; timeout 5s; time_field t")
	in.Feed("a", `{"k":1,"t":100}`, `{"k":1,"t":101}`, `{"k":1,"t":110}`)
	in.Expect(result("", 1000, `{"k":1,"t":100}`, `{"k":1,"t":101}`))
	in.Wait(5 * time.Second)
	in.Expect()
	in.Wait(time.Millisecond)
	in.Expect(result("", 0, `{"k":1,"t":110}`))
}

func TestStrayDatesCloseNoOtherKey(t *testing.T) {
	for _, form := range []runner.Form{runner.Filter, runner.Offline} {
		in := ot.StartAs(t, form, Definition, "group_by k; end op close; time_field t")
		first, last := `{"k":1,"t":"2026-03-01 00:00:00"}`, `{"k":1,"t":"2026-03-01 00:00:01","op":"close"}`
		in.Feed("a", first, `{"k":2,"t":0}`, `{"k":3,"t":"2099-01-01T00:00:00Z"}`, last)
		in.Expect(result("", 1000, first, last))
	}
}

func TestTimesPastThe31BitLimitAreNoGroupMarkers(t *testing.T) {
	in := ot.Start(t, Definition, bounded)
	in.FeedAt(ot.Unix(2209161600), "a", opening)
	in.FeedAt(ot.Unix(2209161602), "a", ending)
	in.Expect(withOffsets(result("", 2000, opening, ending), 0, 2000))
}

func TestResultHasItsFirstRecordsHeaderAndGroup(t *testing.T) {
	want := strings.TrimSuffix(withOffsets(result("", 1, opening, ending), 0, -1), "}")
	for name, header := range ot.Headers(time.Hour) {
		in := ot.Start(t, Definition, bounded)
		chunk, marker := ot.InGroup(`{"service":"shop"}`, slices.Concat(header, ot.Pack(opening)))
		in.FeedChunk("a", chunk)
		in.FeedAt(time.Hour-1999*time.Microsecond, "a", ending)
		got := in.Take()
		if len(got) != 1 || !strings.HasPrefix(ot.Lines(got)[0], want) || got[0].Stamp != time.Hour ||
			!strings.HasPrefix(got[0].Raw, string(header)) || got[0].Group != marker {
			t.Errorf("%s header: got %v", name, got)
		}
	}
}

func TestTimeSpentStoppedIsNotQuiet(t *testing.T) {
	in := ot.Start(t, Definition, bounded+ot.StoreOption(t))
	in.Feed("a", opening)
	in.Wait(20 * time.Second)
	in.Restart(24 * time.Hour)
	in.Wait(10 * time.Second)
	in.Expect()
	in.Wait(time.Millisecond)
	in.Expect(result("timeout", 0, opening))
}

func TestDocumentEndClosesItsTagWhateverTheCondition(t *testing.T) {
	for options, marker := range map[string]string{
		"timeout document": `{"_end_of_document":true}`,
		"use_document_marker true; document_marker line == 'EOF'": `{"line":"EOF"}`,
	} {
		in := ot.Start(t, Definition, options+"; condition op != nil; "+bounded)
		in.Feed("a", opening)
		in.Wait(time.Hour)
		in.Feed("b", marker)
		in.Expect("b " + marker)
		in.Feed("a", marker, opening)
		in.Expect(result("document", 0, opening), "a "+marker)
		in.EndDocument([]byte("a"))
		in.Tick()
		in.Expect(result("document", 0, opening))
	}
}

func TestRecordsContinueAfterMaxRecordsWithoutAStart(t *testing.T) {
	in := ot.Start(t, Definition, bounded+"; max_records 2")
	in.Feed("a", opening, middle)
	in.Expect(result("max_records", 0, opening, middle))
	in.Feed("a", middle, ending, middle)
	in.Expect(result("", 0, middle, ending), "a "+middle)
}

func TestMaxSizeIsReachedExactlyAndLaterRecordsContinue(t *testing.T) {
	overhead := len(ot.Pack(`{"v":`+pad(1000)+`}`)) - 1000
	sized := func(size int) string { return `{"v":` + pad(size-overhead) + `}` }
	filling, tooLarge := sized(1024-len(ot.Pack(opening))), sized(1025)
	in := ot.Start(t, Definition, bounded+"; max_size 1K")
	in.Feed("a", opening, tooLarge, filling)
	in.Expect("a " + tooLarge)
	in.Feed("a", middle, ending)
	in.Expect(result("max_size", 0, opening, filling), result("", 0, middle, ending))
}

func TestMaxDurationCutsInBothClocks(t *testing.T) {
	in := ot.Start(t, Definition, bounded+"; max_duration 10s")
	in.FeedAt(0, "a", opening)
	in.FeedAt(10*time.Second, "a", middle)
	in.FeedAt(11*time.Second, "a", middle)
	in.Expect(withOffsets(result("max_duration", 10000, opening, middle), 0, 10000))
	in.Wait(11 * time.Second)
	in.Expect(result("max_duration", 0, middle))
	in.Feed("a", ending)
	in.Expect(result("", 0, ending))
}

func TestEndlessKeyThenAFloodOfKeysKeepsMemoryFlat(t *testing.T) {
	keys := 1_000_000
	if testing.Short() {
		keys = 20_000
	}
	const endless = 10_000
	in := ot.StartAs(t, runner.Filter, Definition, "group_by k; max_keys 1000")
	reasons, delivered := map[string]int{}, 0
	reader, reason, recs := record.NewReader(nil), record.Path{record.KeyStep("reason")}, record.Path{record.KeyStep("recs")}
	count := func(chunk []byte) {
		reader.Records(nil, chunk, func(r *record.Record) {
			reasons[string(reason.Lookup(r.Body()).AppendText(nil))]++
			for range recs.Lookup(r.Body()).Items() {
				delivered++
			}
		})
	}
	send := runner.Sink(func(b *delivery.Batch) error { count(b.Chunk()); return nil })
	var chunk []byte
	for n := range endless + keys {
		chunk = msgp.AppendMapHeader(record.AppendHeader(chunk, ot.Epoch.UnixNano()), 1)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "k"), max(n, endless-1))
		if n%500 == 499 {
			count(ot.Process(in.Runner, []byte("a"), chunk).Inline)
			chunk = chunk[:0]
			_ = in.Deliver(send) // it cannot fail
			if in.Totals().HeldBytes > 400<<10 {
				t.Fatalf("%d bytes are held after %d records", in.Totals().HeldBytes, n)
			}
		}
	}
	if _, err := in.Runner.Stop(send); err != nil {
		t.Fatal(err)
	}
	if want := map[string]int{"max_records": 10, "evicted": keys - 1000, "shutdown": 1000}; !maps.Equal(reasons, want) || delivered != endless+keys {
		t.Errorf("%d records were delivered, with the reasons %v", delivered, reasons)
	}
}

func TestAggregateAllGroupsAcrossTagsAndKeepInputSendsRecordsOn(t *testing.T) {
	in := ot.Start(t, Definition, bounded+"; aggregate all; tag a; keep_input true")
	in.Feed("web", opening)
	in.Feed("db", ending)
	in.Expect("web "+opening, "db "+ending, result("", 0, opening, ending))
}

func TestRecordThatCannotBeHeldGoesOn(t *testing.T) {
	large, deep, deepest := `{"v":"`+strings.Repeat("x", 1024)+`"}`, `{"v":`+ot.Nested(29)+`}`, `{"v":`+ot.Nested(28)+`}`
	in := ot.Start(t, Definition, bounded+"; max_memory 2K")
	in.Feed("a", opening, large, deep, deepest, ending)
	in.Expect("a "+large, "a "+deep, result("", 0, opening, deepest, ending))
	if in.Totals().Errors != 2 {
		t.Errorf("got %+v", in.Totals())
	}
}

const fiveRecordRequests = "group_by request; start phase ^start$; end phase ^end$"

func TestNoAllocation(t *testing.T) {
	ot.CheckNoAllocation(t, Definition, fiveRecordRequests,
		fiveRecordRequests+"; combined_output true; common_fields request; merge1 size sum; merge2 path join",
		fiveRecordRequests+"; use_document_marker true; marker m; max_records 2; keep_input true; tag out",
		"group_by request; max_keys 500")
}

func BenchmarkFiveRecordTransactions(b *testing.B) { ot.Benchmark(b, Definition, fiveRecordRequests) }

func BenchmarkCombinedTransactions(b *testing.B) {
	ot.Benchmark(b, Definition, fiveRecordRequests+"; combined_output true; common_fields request")
}

func TestAWrongClockDoesNotSplitALiveTransaction(t *testing.T) {
	const first, second, last = `{"k":1,"n":1}`, `{"k":1,"n":2}`, `{"k":1,"n":3}`
	for _, c := range []struct {
		name, options string
		stamps        [3]time.Duration
		results       int
	}{
		{"a stray date", "", [3]time.Duration{0, 1000 * time.Hour, 0}, 1},
		{"a node that is ahead", "", [3]time.Duration{0, time.Minute, time.Minute}, 1},
		{"a node that is behind", "", [3]time.Duration{0, -time.Minute, 0}, 1},
		{"a node that is behind and logs first", "; end n 3", [3]time.Duration{-time.Minute, 0, -time.Minute}, 1},
		{"a backlog of requests", "; end n 3", [3]time.Duration{-3 * time.Hour, -2 * time.Hour, -time.Hour}, 3},
		{"a backlog of sessions that catches up", "", [3]time.Duration{-2 * time.Hour, -time.Hour, 0}, 3},
		{"a backlog read in the wrong zone", "", [3]time.Duration{time.Hour, 2 * time.Hour, 3 * time.Hour}, 3},
	} {
		in := ot.StartAs(t, runner.Filter, Definition, "group_by k"+c.options)
		for i, body := range []string{first, second, last} {
			in.FeedAt(c.stamps[i], "a", body)
		}
		in.Stop()
		if got := ot.Lines(in.Take()); len(got) != c.results {
			t.Errorf("%s: got %q, want %d results", c.name, got, c.results)
		}
	}
}

func TestAMergeOfAnAbsentFieldSaysSo(t *testing.T) {
	in := ot.Start(t, Definition, "group_by id; combined_output true; merge1 id first; merge2 mgs join; merge3 k.y sum")
	in.Feed("a", `{"id":1,"msg":"a","k":{"x":1}}`)
	in.Stop()
	for _, want := range []string{`merge2: no record has had the field "mgs"; the nearest name that records have had is "msg"`, `merge3: no record has had the field "k.y"`} {
		if got := in.Problems(); !strings.Contains(got, want) || strings.Contains(got, "merge1") {
			t.Errorf("logged %q, want %q", got, want)
		}
	}
}
