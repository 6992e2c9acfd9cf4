package flbtest

import (
	"slices"
	"testing"
	"time"
)

func TestTheLedgerTellsEachRecordApart(t *testing.T) {
	var l Ledger
	report := Chunk(time.Unix(1, 0), `{"ten":1,"sum":513.0}`)
	l.Take("app", slices.Concat(Chunk(time.Unix(1, 0), `{"n":0}`, `{"recs":[{"window":[{"n":2},{"n":0}]}]}`), report, report))
	for n, want := range map[int]Entry{0: {Arrived: 2}, 1: {}, 2: {Arrived: 1}, 10: {Counted: 1}, 11: {}, 12: {Counted: 2}} {
		if got := l.Entry(n); got != want {
			t.Errorf("record %d: got %+v, want %+v", n, got, want)
		}
	}
	if ofRecord, ofReport := l.MostCopies(); ofRecord != 2 || ofReport != 2 {
		t.Errorf("the most copies are %d and %d", ofRecord, ofReport)
	}
	if got := l.Missing(6).String(); got != "4 records (1 3-5)" {
		t.Errorf("missing: %s", got)
	}
}
