package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// tally counts how often each numbered record has arrived, alone or in a transaction.
type tally struct {
	mu      sync.Mutex
	seen    map[float64]int
	reasons map[any]int
}

func newTally() *tally { return &tally{seen: map[float64]int{}, reasons: map[any]int{}} }

func (a *tally) take(tag string, chunk []byte) { a.add(Decode(tag, chunk)) }

func (a *tally) add(results Results) *tally {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range results {
		fields := r.Fields()
		members, joined := fields["recs"].([]any)
		if !joined {
			members, joined = fields["window"].([]any)
		}
		a.reasons[fields["reason"]]++
		if !joined {
			members = []any{fields}
		}
		for _, member := range members {
			a.seen[member.(map[string]any)["n"].(float64)]++
		}
	}
	return a
}

func (a *tally) distinct() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.seen)
}

func (a *tally) wantEachOnce(t *testing.T, count int) {
	t.Helper()
	wantEqual(t, "distinct records", a.distinct(), count)
	for n, times := range a.seen {
		if times != 1 {
			t.Fatalf("record %v arrived %d times", n, times)
		}
	}
}

const pausing = "the inputs that feed this filter pause"

func TestResultsWaitForAnOutputThatIsDownAndTheInputPauses(t *testing.T) {
	p, got := newPipeline(t), newTally()
	collector := NewCollector(t, got.take)
	collector.Down.Store(true)
	p.Write("in.log", "")
	p.Write("parsers.conf", "[PARSER]\n    Name json\n    Format json\n")
	flb := p.Classic(Service+QuickRetries+"parsers_file parsers.conf", "[INPUT]\nname tail\ntag app\nparser json\npath in.log\nread_from_head on",
		Filter("transaction", "group_by n", "timeout 3s", "end last true", "tag joined", "emitter_mem_buf_limit 1K", "stats_dir stats", "id t"),
		collector.Output()).Start()
	write := func(first, last int, rest string) {
		file, err := os.OpenFile(p.Path("in.log"), os.O_APPEND|os.O_WRONLY, 0)
		Must(t, err)
		for n := first; n <= last; n++ {
			fmt.Fprintf(file, `{"n":%d%s}`+"\n", n, rest)
		}
		Must(t, file.Close())
	}
	write(1, 100, `,"last":true`) // these fill the emitter
	write(101, 250, "")           // and these time out behind it
	flb.AwaitLog(pausing, 1)
	write(251, 300, `,"last":true`)
	Eventually(t, "the transactions that timed out wait", func() bool {
		queued := column(t, p, "t.QUEUED")
		return len(queued) > 0 && queued[len(queued)-1] == 150
	})
	wantEqual(t, "records read while paused", columnSum(t, p, "t.IN"), 250)

	collector.Down.Store(false)
	Eventually(t, "all arrive", func() bool { return got.distinct() == 300 })
	flb.Stop()
	got.wantEachOnce(t, 300)
	wantEqual(t, "timed out", got.reasons["timeout"], 150)
	wantLogged(t, flb, "the inputs resume")
}

// Pausing rewrite_tag's emitter pauses the inputs that feed it, and so the filter's own.
func TestAPauseThatComesBackThroughRewriteTagEndsWithTheOutage(t *testing.T) {
	p, got := newPipeline(t), newTally()
	collector := NewCollector(t, func(tag string, chunk []byte) {
		if tag == "joined" {
			got.take(tag, chunk)
		}
	})
	collector.Down.Store(true)
	flb := p.Classic(Service+QuickRetries, ForwardInput,
		Filter("transaction", "group_by n", "timeout 3s", "end n ^.?.$", "marker x", "tag joined", "emitter_mem_buf_limit 1K", "stats_dir stats", "id t"),
		Filter("rewrite_tag", "match joined", "rule $_marker x copy true"), collector.Output()).Start()
	p.Dial().SendJSON("app", numbered(1, 100)...)
	flb.AwaitLog(pausing, 1)
	Eventually(t, "the last transaction waits", func() bool { return slices.Contains(column(t, p, "t.QUEUED"), 1) })
	collector.Down.Store(false)
	Eventually(t, "all arrive", func() bool { return got.distinct() == 100 })
	flb.AwaitLog("the inputs resume", 1)
}

func TestAHealthyOutputNeverPausesASenderAtFullRate(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic("[SERVICE]\nflush 1\ngrace 30", ForwardInput,
		Filter("transaction", "group_by n", "max_records 5", "tag joined", "emitter_mem_buf_limit 100K", "stats_dir stats", "id t"),
		Output("null")).Start()
	client, sent := p.Dial(), 0
	chunk := Chunk(time.Now(), numbered(1, 1000)...)
	for start := time.Now(); time.Since(start) < 5*time.Second; sent += 1000 {
		Must(t, client.Write("app", chunk)) // this fails once the connection is closed
	}
	client.Send("app", chunk)
	flb.Stop()
	wantEqual(t, "records in results", columnSum(t, p, "t.ABSORBED"), sent+1000)
	wantEqual(t, "evictions", columnSum(t, p, "t.EVICTED"), 0)
	wantEqual(t, "paused", strings.Contains(flb.Log(), pausing), false)
}

func TestWhatAnOutputDoesNotTakeByTheStop(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, service, options string) (*Pipeline, *Process, *Collector, *tally) {
		p, got := newPipeline(t), newTally()
		collector := NewCollector(t, got.take)
		collector.Down.Store(true)
		flb := p.Classic("[SERVICE]\nflush 0.2\ngrace 2\n"+QuickRetries+service, ForwardInput,
			Filter("transaction", "group_by n", "tag joined", options), collector.Output()).Start()
		p.Dial().SendJSON("app", numbered(1, 40)...)
		return p, flb, collector, got
	}
	t.Run("is logged with its count", func(t *testing.T) {
		_, flb, _, _ := start(t, "", "")
		flb.Stop()
		wantLogged(t, flb, "lost at exit", "up to 40 results")
	})
	t.Run("stays in Fluent Bit's storage", func(t *testing.T) {
		p, flb, collector, got := start(t, "storage.path buffer", "")
		flb.Stop()
		wantEqual(t, "reports a loss", strings.Contains(flb.Log(), "lost at exit"), false)
		collector.Down.Store(false)
		flb = p.Start()
		Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
		flb.Stop()
		got.wantEachOnce(t, 40)
	})
	t.Run("is saved if it was still waiting", func(t *testing.T) {
		p, flb, collector, got := start(t, "", "store_file state\nend n ^[1-3]?[0-9]$\ntimeout 3s\nemitter_mem_buf_limit 1K")
		flb.AwaitLog(pausing, 1)
		time.Sleep(3 * time.Second) // record 40 times out behind the 39 in Fluent Bit's memory
		flb.Stop()
		wantLogged(t, flb, "up to 39 results")
		collector.Down.Store(false)
		p.Start()
		Eventually(t, "it arrives", func() bool { return got.distinct() == 1 })
	})
}

func TestLimitsCutResultsButLoseNothing(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		const keys = 50_000
		p, flb, client := startWith(t, f.section("transaction", "group_by k", "max_keys 1000", "max_records 100"))
		for first := 1; first <= 250+keys; first += 250 {
			var bodies []string
			for n := first; n < first+250; n++ {
				bodies = append(bodies, fmt.Sprintf(`{"n":%d,"k":%d}`, n, max(n, 250))) // the first 250 have one key
			}
			client.SendJSON("app", bodies...)
		}
		flb.Stop()
		got := newTally().add(f.results(t, p))
		got.wantEachOnce(t, 250+keys)
		wantEqual(t, "cut at max_records", got.reasons["max_records"], 2)
		wantEqual(t, "evicted", got.reasons["evicted"], 1+keys-1000)
	})
}

func TestAFrozenProcessPausesNoSenderWhenItWakes(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic("[SERVICE]\nflush 1\ngrace 30", ForwardInput,
		Filter("sampling", "interval 1", "add_prefix out", "emitter_mem_buf_limit 1K"), FileOutput).Start()
	client, sent := p.Dial(), 0
	send := func() {
		Must(t, client.Write("app", Chunk(time.Now(), numbered(sent+1, sent+100)...)))
		sent += 100
		time.Sleep(50 * time.Millisecond)
	}
	for len(p.Output()) == 0 {
		send()
	}
	send() // a backlog, just after a flush
	send()
	flb.Freeze()
	time.Sleep(3500 * time.Millisecond)
	flb.Signal(syscall.SIGCONT)
	for range 10 {
		send()
	}
	client.Send("app", Chunk(time.Now(), numbered(sent+1, sent+1)...))
	flb.Stop()
	newTally().add(p.Output()).wantEachOnce(t, sent+1)
	wantEqual(t, "paused", strings.Contains(flb.Log(), pausing), false)
}
