package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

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
