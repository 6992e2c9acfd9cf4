package sampling

import (
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

// At interval 2 the hash passes req-3 and drops req-1.

func TestSuite(t *testing.T) {
	ot.Suite(t, ot.Subject{Definition: Definition, Options: "interval 2; hash_key k; keep failed == true; hold 5s"})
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

func TestHashDecidesAtAThousandRecords(t *testing.T) {
	in := ot.Start(t, Definition, holding)
	in.Feed("a", ot.Numbered(`{"id":"req-1","n":%d}`, 1, 1001)...)
	in.Feed("a", ot.Numbered(`{"id":"req-3","n":%d}`, 1, 1001)...)
	if totals := in.Totals(); totals.Dropped != 1000 || len(in.Take()) != 1000 || totals.Held != 2 {
		t.Errorf("got %+v", totals)
	}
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
	large, deep := `{"id":"req-1","v":"`+strings.Repeat("x", 1024)+`"}`, `{"id":"req-1","v":`+ot.Nested(29)+`}`
	in.Feed("a", large, deep)
	in.Expect("a "+large, "a "+deep)
	if in.Totals().Errors != 2 {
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
