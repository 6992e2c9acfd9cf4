package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// holding is what makes the chain release what it holds.
type holding struct {
	name, patience string
	maxKeys        int
	// usuallyRepeated is the most records that the median kill may repeat.
	usuallyRepeated int
}

// mostRepeated is the records in all that a plugin delivers between two writes of its journal: 1 MB, and one batch more.
// Results pile up to that while ticks are late.
const mostRepeated = (1<<20 + 256<<10) / killRecordSize

var holdings = []holding{
	// Each chunk pushes out about as many records as it has, of the 1,500 that are held.
	{"until pushed out", "1h", 300, 6 * killChunk},
	// One tick may release everything.
	{"until a timeout", "150ms", 100_000, mostRepeated},
}

// killChain returns all four as filters that drop nothing, with no option for the journal.
// Around each stands a filter that notes the run in which a record came past.
func killChain(h holding) string {
	sections := stamp(0)
	for stage, plugin := range allFour(h.patience) {
		if stage > 0 { // past max_keys, the counter could not tell the records apart
			plugin = plugin.With(fmt.Sprint("max_keys ", h.maxKeys))
		}
		// A small max_memory makes compaction frequent.
		sections += Filter(plugin.Name(), plugin.With("match app", "max_memory 2M")[1:]...) + stamp(stage+1)
	}
	return sections
}

func stamp(stage int) string {
	return Filter("record_modifier", "match_regex ^(app|joined)$", fmt.Sprintf("record stage%d ${RUN}", stage))
}

// TestKills kills Fluent Bit 504 times at full scale: at random instants, as it recovers, and as it compacts.
func TestKills(t *testing.T) {
	Binary(t)
	for i, sender := range []killSender{killedTail, killedForward} {
		for j, h := range holdings {
			if !*full && i != j {
				continue
			}
			t.Run(sender.name+"/"+h.name, func(t *testing.T) {
				t.Parallel()
				if sender.name == killedTail.name && New(t).Version() < "5" {
					t.Skip("SKIPPED: before Fluent Bit 5, tail itself can lose the line that it was reading at a kill")
				}
				killRepeatedly(t, sender, h, scale(6, 126), rand.New(rand.NewPCG(uint64(i), uint64(j))))
			})
		}
	}
}

func killRepeatedly(t *testing.T, sender killSender, h holding, kills int, random *rand.Rand) {
	l, p := new(trail), New(t)
	p.Write("parsers.conf", "[PARSER]\n    name line\n    format json\n")
	p.Write("app.log", "")
	output := NewCollector(t, l.take).Output()
	configure := func(h holding) *Pipeline {
		const service = Service + QuickRetries + "storage.path buffer\nparsers_file parsers.conf"
		return p.Classic(service, sender.input+"storage.type filesystem", killChain(h), output)
	}
	configure(h)
	hasFile := func(suffix string) bool {
		found, _ := filepath.Glob(p.Path("buffer/.weir/*" + suffix))
		return len(found) > 0
	}
	feed := sender.start(t, p, l)
	inRecovery, inCompaction := 0, 0
	for run := range kills {
		p.Env["RUN"] = fmt.Sprint(run)
		hadNext := hasFile(".next")
		flb := p.Launch()
		if run%6 == 3 {
			watch(func() bool { return strings.Count(flb.Log(), "restored") > run/6%4 })
			flb.Kill()
		} else {
			flb.AwaitStart()
			stopFeeding := keepFeeding(feed)
			time.Sleep(time.Duration(random.Int64N(int64(500 * time.Millisecond))))
			if run%6 == 1 {
				watch(func() bool { return hasFile(".next") })
			}
			flb.Kill()
			stopFeeding()
		}
		if hasFile(".tmp") || !strings.Contains(flb.Log(), "stream processor started") {
			inRecovery++
		} else if hasFile(".next") && !hadNext {
			inCompaction++
		}
		if log := flb.Log(); strings.Contains(log, "unreadable") || strings.Contains(log, "no instance has claimed") {
			t.Fatalf("run %d could not use a journal", run)
		}
	}
	p.Env["RUN"] = fmt.Sprint(kills)
	flb := p.Start()
	Eventually(t, "no chunk waits for its acknowledgement", func() bool { return feed() == nil })
	flb.Stop()
	// This run releases what tail had yet to read, and the chunks that Fluent Bit left on disk.
	flb = configure(holding{patience: "100ms", maxKeys: h.maxKeys}).Start()
	for deadline := time.Now().Add(Patience); !l.tally().whole() && time.Now().Before(deadline); {
		before := l.underWay()
		time.Sleep(200 * time.Millisecond)
		if l.underWay() < before {
			deadline = time.Now().Add(Patience)
		}
	}
	flb.Stop()

	got := l.tally()
	usual, most := got.repeatedByOne(kills)
	t.Logf("%d kills, %d in a recovery and %d in a compaction: %d records, %d lost, %d uncounted; %d repeated, at most %d by one kill; %d counted again",
		kills, inRecovery, inCompaction, got.sent, len(got.lost), len(got.uncounted), got.repeated, most, got.countedAgain)
	if !got.whole() {
		t.Errorf("%v are lost, and %v were never counted", got.lost, got.uncounted)
	}
	if usual > h.usuallyRepeated {
		t.Errorf("the median kill repeated %d records, and may repeat only %d", usual, h.usuallyRepeated)
	}
	if most > mostRepeated || got.countedAgain > kills*killChunk {
		t.Errorf("a kill may repeat only %d records, and count %d again", mostRepeated, killChunk)
	}
	if *full && (inRecovery == 0 || inCompaction == 0) {
		t.Error("the kills missed the recoveries or the compactions")
	}
	if left, _ := os.ReadDir(p.Path("buffer/.weir")); len(left) > 0 {
		t.Errorf("a clean stop left %v", left)
	}
}

// watch returns as soon as something brief happens, or else after a while.
func watch(happens func() bool) {
	for deadline := time.Now().Add(5 * time.Second); !happens() && time.Now().Before(deadline); {
		time.Sleep(300 * time.Microsecond)
	}
}

func keepFeeding(feed func() error) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			_ = feed() // Fluent Bit may be down, and then the chunk is sent again
			select {
			case <-stopped:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}
