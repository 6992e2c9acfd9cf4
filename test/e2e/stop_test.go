package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func TestWhatAnOutputDoesNotTakeByTheStop(t *testing.T) {
	t.Parallel()
	holding := use{"transaction", "group_by: n", "tag: joined"}
	start := func(t *testing.T, collector *Collector, weir string, service ...string) (*Pipeline, *Process) {
		p := newPipeline(t)
		flb := p.YAML(pipelineOf(listeningInput("forward")+weir, httpOutput(collector, "*"), append(service, "grace: 2")...)).Start()
		p.Dial().SendJSON("app", numbered(1, 40)...)
		return p, flb
	}
	t.Run("is logged with its count", func(t *testing.T) {
		collector, _ := downCollector(t)
		_, flb := start(t, collector, holding.asFilter())
		flb.Stop()
		wantLogged(t, flb, "lost at exit", ": 40 results")
	})
	t.Run("is not called lost if the output is only slow", func(t *testing.T) {
		_, flb := start(t, NewCollector(t, func(string, []byte) { time.Sleep(3 * time.Second) }), holding.asFilter())
		flb.Stop()
		wantEqual(t, "reports a loss", strings.Contains(flb.Log(), "lost at exit"), false)
	})
	for name, weir := range map[string]string{"filter": holding.asFilter(), "processor": holding.asProcessor()} {
		t.Run("of a "+name+" stays on disk, though the input is in memory", func(t *testing.T) {
			collector, got := downCollector(t)
			p, flb := start(t, collector, weir, "storage.path: buffer")
			flb.Stop()
			wantEqual(t, "reports a loss", strings.Contains(flb.Log(), "lost at exit"), false)
			collector.Down.Store(false)
			flb = p.Start()
			Eventually(t, "all arrive", func() bool { return got.distinct() == 40 })
			flb.Stop()
			got.wantEachOnce(t, 40)
		})
	}
}

func TestAStopDeliversPastAnInputThatIsPaused(t *testing.T) {
	p := newPipeline(t)
	dead, _ := downCollector(t)
	got := newTally()
	healthy := NewCollector(t, got.take)
	flb := p.YAML(pipelineOf(listeningInput("forward", "mem_buf_limit: 10K")+use{"transaction", "group_by: n", "timeout: 1h", "tag: joined"}.asFilter(),
		httpOutput(dead, "app")+httpOutput(healthy, "joined"), "grace: 2")).Start()
	client := p.Dial()
	client.SendJSON("app", numbered(1, 40)...)
	Must(t, client.Write("app", Chunk(time.Now(), fmt.Sprintf(`{"pad":"%020000d"}`, 0))))
	flb.AwaitLog("paused (", 1)
	flb.Stop()
	got.wantEachOnce(t, 40)
}

// sendTags sends one numbered record under each of many tags.
func sendTags(t *testing.T, p *Pipeline, tags int) {
	client := p.Dial()
	for n := 1; n < tags; n++ {
		Must(t, client.Write(fmt.Sprint("app.", n), Chunk(time.Now(), numbered(n, n)...)))
	}
	client.SendJSON("app.0", numbered(tags, tags)...)
}

// oneFile is a file output for tests with more tags than a folder should have files.
const oneFile = FileOutput + "file all\n"

func TestAStopWithManyTags(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tags    int
		service string
	}{"in memory": {50_000, ""}, "on disk": {400, "storage.path buffer"}} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			flb := p.Classic("[SERVICE]\nflush 0.2\n"+c.service, ForwardInput, Filter("transaction", "group_by n", "timeout 1h"), oneFile).Start()
			sendTags(t, p, c.tags)
			flb.Stop()
			newTally().add(p.Output()).wantEachOnce(t, c.tags)
			wantEqual(t, "logs an error", strings.Contains(flb.Log(), "[error]"), false)
		})
	}
}

func TestAReportOfManyTags(t *testing.T) {
	const tags = 20_000
	p := newPipeline(t)
	flb := p.Classic(Service, ForwardInput,
		Filter("numeric_counter", "count_key n", "pattern1 any 0", "count_interval 3s", "output_per_tag true", "tag_prefix counts", "keep_input false"), oneFile).Start()
	sendTags(t, p, tags)
	Eventually(t, "all are reported", func() bool {
		time.Sleep(time.Second)
		return p.Output().Sum("any_count") == tags
	})
	flb.Stop()
}

func TestASlidingWindowMakesItsResultsAsTheHostTakesThem(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic(Service, ForwardInput, Filter("count_window", "size 1000", "purge_size 1", "id w", "stats_dir stats"), Output("null")).Start()
	p.Dial().SendJSON("app", padded(1, 5000, 1, 180)...)
	Eventually(t, "all have left", func() bool { return columnSum(t, p, "w.OUT") == 5000+4001 })
	if peak := flb.Status("VmHWM") >> 10; peak > 250 {
		t.Errorf("the process took %d MB", peak)
	}
}
