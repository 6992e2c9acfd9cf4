package metrics

import (
	"testing"
	"time"
)

// BenchmarkSecond is the work that an instance's recorder does each second, whatever the load.
func BenchmarkSecond(b *testing.B) {
	var totals Totals
	recorder, err := open(Settings{Dir: b.TempDir(), ID: "a", Sample: func() Totals { totals.In += 1000; return totals }}, time.Now())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		recorder.writeThrough(recorder.next, false)
	}
	if err := recorder.closeFiles(); err != nil {
		b.Fatal(err)
	}
}
