package soak

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	. "weir/test/flbtest"
)

var matrixRunsAtOnce = flag.Int("matrix.parallel", 0, "how many Fluent Bits the delivery matrix runs at once")

// matrixSample is what runs without -full: every input, buffering, output and use at least once.
var matrixSample = map[string][]string{
	"tail/plain/limit/down":                  {"sampling_hold", "sampling_prefix"},
	"tail/plain/beside_storage/down":         {"transaction_tag"},
	"forward/threaded/filesystem/down":       {"window_batch", "processor_transaction_tag"},
	"tcp/plain/unlimited/dead":               {"transaction_tag", "processor_counter"},
	"http/plain/limit/slow":                  {"transaction", "counter"},
	"syslog/threaded/unlimited/healthy":      {"counter_only", "window_copy"},
	"opentelemetry/plain/filesystem/healthy": {"processor_sampling_hold"},
}

// TestDeliveryMatrix runs each case with and without Weir, and compares. A subtest
// is named INPUT/plain|threaded/BUFFERING/OUTPUTS/USE, and -run picks any part.
func TestDeliveryMatrix(t *testing.T) {
	Binary(t)
	slots := make(chan struct{}, scale(12, 40))
	if *matrixRunsAtOnce > 0 {
		slots = make(chan struct{}, *matrixRunsAtOnce)
	}
	var table matrixTable
	// The runs mostly wait, so many more go at once than -parallel would allow.
	var tests sync.WaitGroup
	for _, c := range matrixCases() {
		comparison := &comparison{matrixCase: c, slots: slots}
		for _, use := range matrixUses {
			if *full || slices.Contains(matrixSample[c.String()], use.name) {
				tests.Go(func() {
					t.Run(c.String()+"/"+use.name, func(t *testing.T) { comparison.judge(t, use, &table) })
				})
			}
		}
	}
	tests.Wait()
	if testing.Verbose() {
		fmt.Print(table.markdown())
	}
}

// comparison is a case, and its runs without Weir, which serve all the uses.
type comparison struct {
	matrixCase
	slots chan struct{}

	mu    sync.Mutex
	stock []outcome
}

// mostRounds is how often a comparison that chance can decide is tried.
const mostRounds = 5

// judge fails at once for a fault of Weir's own. But how much a paused input loses, and
// where memory peaks, vary from run to run without Weir too. So there, Weir fails if it
// does worse than the worst stock run in each of several rounds.
func (c *comparison) judge(t *testing.T, use matrixUse, table *matrixTable) {
	for round := 1; ; round++ {
		stock := c.worstStock(t, round)
		weir := c.runInSlot(t, use)
		certain, likely := c.faults(use, stock, weir)
		if len(certain) == 0 && len(likely) > 0 && round < mostRounds {
			t.Logf("round %d: %s\nstock: %v\nWeir:  %v", round, strings.Join(likely, "; "), stock, weir)
			continue
		}
		table.add(c.matrixCase, use, stock, weir)
		if len(certain)+len(likely) > 0 {
			t.Errorf("%s\nstock: %v\nWeir:  %v", strings.Join(append(certain, likely...), "; "), stock, weir)
		} else {
			t.Logf("\nstock: %v\nWeir:  %v", stock, weir)
		}
		return
	}
}

func (c *comparison) runInSlot(t *testing.T, use matrixUse) outcome {
	c.slots <- struct{}{}
	defer func() { <-c.slots }()
	return c.run(t, use)
}

// worstStock returns the worst of each measure, over at least that many runs.
func (c *comparison) worstStock(t *testing.T, runs int) outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.stock) < runs {
		stock := c.runInSlot(t, stockUse)
		if stock.lost() == stock.sent || stock.lost() > 0 && !c.buffering.limited && c.outputs != deadOutput {
			t.Fatalf("the case is no basis for a comparison; stock: %v", stock)
		}
		c.stock = append(c.stock, stock)
	}
	worst := c.stock[0]
	for _, o := range c.stock {
		worst.refused, worst.dropped, worst.repeated = max(worst.refused, o.refused), max(worst.dropped, o.dropped), max(worst.repeated, o.repeated)
		worst.memory, worst.disk = max(worst.memory, o.memory), max(worst.disk, o.disk)
	}
	return worst
}

// Weir's stated limits, in bytes. Of the 20 MB for a plugin, about half is its own file, and the rest is Go and buffers for one chunk.
const (
	statedMemory = matrixMaxMemory*5/2 + 20<<20
	statedDisk   = 4 * matrixMaxMemory
)

// pauseChance is the share of the records by which two runs may differ where stock loses some too.
const pauseChance = 0.1

// exact reports whether all that passes the doorman is Weir's to deliver. A paused input refuses records after its processors have run.
func (c matrixCase) exact(use matrixUse) bool { return !use.processor || !c.buffering.limited }

func (c matrixCase) faults(use matrixUse, stock, weir outcome) (certain, likely []string) {
	if c.exact(use) && weir.dropped > stock.dropped {
		fault := fmt.Sprintf("%d records reached Weir and never arrived", weir.dropped)
		if use.dropsWhenQuiet {
			likely = append(likely, fault)
		} else {
			certain = append(certain, fault)
		}
	}
	if !c.buffering.limited && c.outputs != deadOutput && weir.repeated > stock.repeated {
		certain = append(certain, fmt.Sprintf("%d records arrived twice", weir.repeated))
	}
	allowed := stock.lost()
	if allowed > 0 {
		allowed += int(pauseChance * float64(stock.sent))
	}
	if weir.lost() > allowed {
		likely = append(likely, fmt.Sprintf("Weir loses %d records where stock loses %d", weir.lost(), stock.lost()))
	}
	// What results add to the records is buffered by the host, like any other bytes that the user asks for.
	added := max(0, weir.received-stock.received)
	if c.buffering.limited || c.outputs != downOutput {
		added = 0
	}
	if extra := weir.memory - stock.memory; extra > statedMemory+added {
		likely = append(likely, fmt.Sprintf("Weir takes %.1f MB more memory", megabytes(extra)))
	}
	if extra := weir.disk - stock.disk; extra > statedDisk+added {
		likely = append(likely, fmt.Sprintf("Weir takes %.1f MB more disk", megabytes(extra)))
	}
	return certain, likely
}
