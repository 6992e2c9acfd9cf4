package soak

import (
	"flag"
	"fmt"
	"sync"
	"testing"

	. "weir/test/flbtest"
)

var (
	matrixRunsAtOnce = flag.Int("matrix.parallel", 12, "how many cases of the delivery matrix run at once, each with two Fluent Bits")
	matrixStrength   = flag.Int("matrix.strength", 3, "with -full, the delivery matrix has every combination of the values of this many factors")
)

// TestDeliveryMatrix runs each case once without Weir and once with it, and accounts for every record in both.
// Without -full, it has each value of each factor, and each pair of an outage, an event and a form.
func TestDeliveryMatrix(t *testing.T) {
	Binary(t)
	slots := make(chan struct{}, *matrixRunsAtOnce)
	var table matrixTable
	// The runs mostly wait, so many more go at once than -parallel would allow.
	var tests sync.WaitGroup
	sample := append(everySetOf(1), 1<<outageFactor|1<<eventFactor, 1<<outageFactor|1<<formFactor, 1<<eventFactor|1<<formFactor)
	for _, c := range cover(scale(sample, everySetOf(*matrixStrength))) {
		slots <- struct{}{}
		tests.Go(func() {
			defer func() { <-slots }()
			t.Run(c.String(), func(t *testing.T) { c.compare(t, &table) })
		})
	}
	tests.Wait()
	if testing.Verbose() {
		fmt.Print(table.markdown())
	}
}

// outcome is what one run of a case measured.
type outcome struct {
	// lost is all the records that the output lacks. lostByWeir and countedTwice are faults.
	lost, lostByWeir, countedTwice int
	// givenUp is the held records that the output gave up on, and that Weir reported.
	givenUp int
	// The peaks, in bytes.
	memory, disk int
}

func (o outcome) String() string {
	return fmt.Sprintf("%d of %d records lost, %.1f MB of memory, %.1f MB of disk", o.lost, records, megabytes(o.memory), megabytes(o.disk))
}

func megabytes(size int) float64 { return float64(size) / (1 << 20) }

func (c matrixCase) compare(t *testing.T, table *matrixTable) {
	if c.has("mem_buf_limit") && !c.has("up") && !c.has("tail") {
		if version := New(t).Version(); version < "4" || version < "5" && !c.has("forward", "tcp") {
			t.Skip("SKIPPED: in this Fluent Bit, the input goes on reading while it is paused, and logs no end of that")
		}
	}
	var stock, weir outcome
	var runs sync.WaitGroup
	runs.Go(func() { t.Run("stock", func(t *testing.T) { c.run(t, false, &stock) }) })
	runs.Go(func() { t.Run("weir", func(t *testing.T) { c.run(t, true, &weir) }) })
	runs.Wait()
	defer func() { table.add(c, stock, weir, t.Failed()) }()
	t.Logf("without Weir: %v; with it: %v", stock, weir)

	// Weir's stated limits. A third of the 35 MB for a plugin is its own file, and the rest is Go and buffers.
	if extra := weir.memory - stock.memory; extra > c.maxMemory()*5/2+35<<20 {
		t.Errorf("Weir takes %.1f MB more memory", megabytes(extra))
	}
	// A start or a stop adds a copy of the state, and the journal also has the results that Fluent Bit buffers in memory.
	if extra := weir.disk - stock.disk; extra > (4+1)*c.maxMemory()+outageRecords*recordSize {
		t.Errorf("Weir takes %.1f MB more disk", megabytes(extra))
	}
}
