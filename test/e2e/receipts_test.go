package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// These tests show that a result stays in the journal for as long as Fluent Bit may yet lose it.

var holdingAll = use{"transaction", "group_by: n", "timeout: 1h"}

// givingUp is an output with Fluent Bit's default of one retry.
func givingUp(c *Collector, match string) string {
	return strings.Replace(httpOutput(c, match), ", retry_limit: no_limits", "", 1)
}

func wantNoJournal(t *testing.T, p *Pipeline) {
	t.Helper()
	if _, err := os.Stat(p.Path("buffer/.weir")); err == nil {
		t.Error("the stop left a journal")
	}
}

func TestWhatAnOutputGivesUpOnAtAStopIsSentAgain(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{
		"filter":          listeningInput("forward", "storage.type: filesystem") + holdingAll.asFilter(),
		"input in memory": listeningInput("forward") + holdingAll.asFilter(),
		"threaded":        listeningInput("forward", "storage.type: filesystem", "threaded: true") + holdingAll.asFilter(),
		"processor":       listeningInput("forward", "storage.type: filesystem") + holdingAll.asProcessor(),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			collector, got := downCollector(t)
			flb := p.YAML(pipelineOf(input, givingUp(collector, "*"), "storage.path: buffer")).Start()
			p.Dial().SendJSON("app", numbered(1, 40)...)
			awaitHeld(t, journalOf(p, "transaction_0"), 40)
			flb.Stop()
			wantLogged(t, flb, "cannot be retried", "an output may not have taken 40 results")
			collector.Down.Store(false)
			flb = p.Start()
			Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
			flb.Stop()
			got.wantEachOnce(t, 40)
			wantNoJournal(t, p)
		})
	}
}

func TestAStopInAnOutageKeepsEachRecordOfAChainOnce(t *testing.T) {
	t.Parallel()
	then := func(later use) string { return strings.TrimPrefix(later.asFilter(), "  filters:\n") }
	holding := use{"sampling", "interval: 1", "hash_key: n", "keep: n < 0", "hold: 1h"}.asFilter()
	retagging := holding + then(use{"rewrite_tag", "rule: $text .* other false"})
	for name, c := range map[string]struct {
		filters string
		output  func(*Collector, string) string
		stops   int
	}{
		"a window that the release fills":    {holding + then(use{"count_window", "size: 7", "keep_input: false"}), givingUp, 1},
		"a counter that the release passes":  {holding + then(use{"numeric_counter", "having: false"}), givingUp, 1},
		"rewrite_tag":                        {strings.ReplaceAll(retagging, "'*'", "app"), givingUp, 1},
		"rewrite_tag, and retries for ever":  {strings.ReplaceAll(retagging, "'*'", "app"), httpOutput, 1},
		"one filter, and a second stop soon": {holding, givingUp, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			collector, got := downCollector(t)
			// The retry of a pipeline that runs is to come only after the second stop.
			config := pipelineOf(listeningInput("forward", "storage.type: filesystem")+c.filters, c.output(collector, "*"), "storage.path: buffer", "grace: 4")
			flb := p.YAML(strings.NewReplacer("base: 1", "base: 60", "cap: 2", "cap: 120").Replace(config)).Start()
			p.Dial().SendJSON("app", ot.Numbered(`{"n":%d,"text":"x"}`, 1, 40)...)
			flb.Stop()
			for range c.stops - 1 {
				flb = p.Start()
				flb.AwaitLog("retry in", 1)
				flb.Stop()
			}
			collector.Down.Store(false)
			flb = p.Start() // a chunk that the stop left on Fluent Bit's disk is not read at once
			Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
			flb.Stop()
			got.wantEachOnce(t, 40)
			wantNoJournal(t, p)
		})
	}
}

func TestAnotherTagsOutageRepeatsNoResult(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"memory", "filesystem"} {
		t.Run(storage, func(t *testing.T) {
			p, got := newPipeline(t), newTally()
			dead, _ := downCollector(t)
			copying := use{"count_window", "size: 4", "tag: windows"}
			flb := p.YAML(pipelineOf(listeningInput("forward", "storage.type: "+storage)+copying.asFilter(),
				httpOutput(NewCollector(t, got.take), "windows")+httpOutput(dead, "app"), "storage.path: buffer", "grace: 2")).Start()
			p.Dial().SendJSON("app", numbered(1, 40)...)
			flb.AwaitLog("retry in", 1)
			flb.Stop()
			got.wantEachOnce(t, 40)
			wantNoJournal(t, p)
		})
	}
}

func TestAReloadInAnOutageLosesNothingThatWasHeld(t *testing.T) {
	p := newPipeline(t)
	collector, got := downCollector(t)
	flb := p.YAML(pipelineOf(listeningInput("forward", "storage.type: filesystem")+holdingAll.asFilter(), givingUp(collector, "*"),
		"storage.path: buffer", "hot_reload: on")).Start()
	p.Dial().SendJSON("app", numbered(1, 40)...)
	flb.Signal(syscall.SIGHUP)
	flb.AwaitLog("cannot be retried", 1)
	collector.Down.Store(false)
	Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
	got.wantEachOnce(t, 40)
}

func TestAStopRepeatsNothingThatTheOutputsTook(t *testing.T) {
	t.Parallel()
	input := listeningInput("forward", "storage.type: filesystem")
	t.Run("at the second try", func(t *testing.T) {
		p := newPipeline(t)
		collector, got := downCollector(t)
		flb := p.YAML(pipelineOf(input+holdingAll.asFilter(), httpOutput(collector, "*"), "storage.path: buffer", "grace: 30")).Start()
		p.Dial().SendJSON("app", numbered(1, 40)...)
		flb.Signal(syscall.SIGTERM)
		flb.AwaitLog("retry in", 1)
		collector.Down.Store(false)
		flb.Wait()
		got.wantEachOnce(t, 40)
		wantNoJournal(t, p)
	})
	t.Run("while another input's output gives up", func(t *testing.T) {
		p, got := newPipeline(t), newTally()
		dead, _ := downCollector(t)
		flb := p.YAML(pipelineOf(input+yamlInput("dummy", "tag: other", "rate: 20")+holdingAll.asFilter(),
			httpOutput(NewCollector(t, got.take), "app")+givingUp(dead, "other"), "storage.path: buffer")).Start()
		p.Dial().SendJSON("app", numbered(1, 40)...)
		flb.AwaitLog("retry in", 1)
		flb.Stop()
		wantLogged(t, flb, "cannot be retried")
		got.wantEachOnce(t, 40)
		wantNoJournal(t, p)
	})
}

func TestAKillLosesNoResultThatWaitsInMemory(t *testing.T) {
	t.Parallel()
	ending := use{"transaction", "group_by: k", "end_when: n == 40"}
	for name, input := range map[string]string{
		"after a timeout": listeningInput("forward") + use{"transaction", "group_by: n", "timeout: 200ms"}.asFilter(),
		"after its end":   listeningInput("forward") + ending.asFilter(),
		"threaded":        listeningInput("forward", "threaded: true") + ending.asFilter(),
		"processor":       listeningInput("forward") + ending.asProcessor(),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			collector, got := downCollector(t)
			flb := p.YAML(pipelineOf(input, httpOutput(collector, "*"), "storage.path: buffer")).Start()
			client, lines := p.Dial(), padded(1, 40, 1, 10)
			client.SendJSON("app", lines[:39]...)
			client.SendJSON("app", lines[39])
			Eventually(t, "the output has tried twice", func() bool { return collector.Refused.Load() > 1 })
			flb.Kill()
			collector.Down.Store(false)
			flb = p.Start()
			Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
			flb.Stop()
			got.wantEachOnce(t, 40)
		})
	}
}

func TestAResultLeavesTheJournalOnceTheOutputsHaveIt(t *testing.T) {
	p, got := newPipeline(t), newTally()
	flb := p.YAML(pipelineOf(listeningInput("forward")+use{"transaction", "group_by: n", "timeout: 200ms"}.asFilter(),
		httpOutput(NewCollector(t, got.take), "*"), "storage.path: buffer")).Start()
	p.Dial().SendJSON("app", numbered(1, 40)...)
	Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
	awaitHeld(t, journalOf(p, "transaction_0"), 0)
	flb.Kill()
	p.Start().Stop()
	got.wantEachOnce(t, 40)
}
