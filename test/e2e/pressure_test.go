package e2e

import (
	"fmt"
	"io/fs"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// These tests show that results count against the limits of the input that fed them, and that only
// the host pauses it. test/soak compares many more cases with a Fluent Bit that has no Weir.

// use is a plugin and its options, each as "name: value".
type use []string

var (
	joining   = use{"transaction", "group_by: n", "end: n .", "tag: joined"}
	prefixing = use{"sampling", "interval: 1", "add_prefix: out"}
)

func (u use) with(options ...string) use { return append(u[:len(u):len(u)], options...) }

func (u use) asFilter() string {
	return "  filters:\n    - name: " + u[0] + "\n      match: '*'\n      " + strings.Join(u[1:], "\n      ") + "\n"
}

func (u use) asProcessor() string { return "      processors:\n" + logProcessor(u[0], u[1:]...) }

// yamlInput is an item of inputs:, with options as "name: value".
func yamlInput(name string, options ...string) string {
	return "    - name: " + name + "\n      " + strings.Join(options, "\n      ") + "\n"
}

func tailInput(file string, options ...string) string {
	return yamlInput("tail", append(options, "path: "+file, "parser: json", "read_from_head: on", "tag: "+file)...)
}

func listeningInput(name string, options ...string) string {
	return yamlInput(name, append(options, "listen: 127.0.0.1", "port: ${PORT}")...)
}

func httpOutput(c *Collector, match string) string {
	return fmt.Sprintf("    - {name: http, match: '%s', host: 127.0.0.1, port: %d, format: msgpack, header_tag: Tag, retry_limit: no_limits}\n", match, c.Port())
}

// pipelineOf is a YAML configuration. service is further lines for that section, as "name: value".
func pipelineOf(inputs, outputs string, service ...string) string {
	return "service:\n  " + strings.Join(append(service, "flush: 0.2", "scheduler.base: 1", "scheduler.cap: 2"), "\n  ") +
		"\nparsers:\n  - {name: json, format: json}\npipeline:\n  inputs:\n" + inputs + "  outputs:\n" + outputs
}

const lineSize = 500

func jsonLines(first, last int) string {
	return strings.Join(padded(first, last, 1, lineSize), "\n") + "\n"
}

func downCollector(t *testing.T) (*Collector, *tally) {
	got := newTally()
	collector := NewCollector(t, got.take)
	collector.Down.Store(true)
	return collector, got
}

// awaitRetries waits until the outage has lasted long enough for an input to run away, if it can.
func awaitRetries(t *testing.T, flb *Process, collector *Collector) {
	flb.AwaitLog("paused (", 1)
	refused, since := collector.Refused.Load(), time.Now()
	Eventually(t, "the output has tried again", func() bool { return collector.Refused.Load() > refused && time.Since(since) > 2500*time.Millisecond })
}

func TestAnOutageStopsTailAtItsOwnLimit(t *testing.T) {
	t.Parallel()
	const records, limit = 40_000, 1_000_000
	counted := func(u use) use { return u.with("id: w", "stats_dir: stats") }
	second := strings.TrimPrefix(joining.asFilter(), "  filters:\n")
	for name, c := range map[string]struct{ threaded, weir string }{
		"transaction":           {"false", counted(joining).with("store_file: state").asFilter()},
		"prefix":                {"false", counted(prefixing).asFilter()},
		"threaded":              {"true", counted(prefixing).asFilter()},
		"threaded, two filters": {"true", counted(prefixing).asFilter() + second},
		"processor":             {"false", counted(joining).asProcessor()},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			collector, got := downCollector(t)
			p.Write("in.log", jsonLines(1, records))
			input := tailInput("in.log", "db: tail.db", fmt.Sprint("mem_buf_limit: ", limit), "threaded: "+c.threaded)
			flb := p.YAML(pipelineOf(input+c.weir, httpOutput(collector, "*"), "storage.path: buffer")).Start()
			awaitRetries(t, flb, collector)
			if read := columnSum(t, p, "w.IN") * lineSize; read == 0 || read > 3*limit {
				t.Errorf("%d bytes were read past a limit of %d", read, limit)
			}
			if onDisk := sizeOf(t, p.Path("buffer")); onDisk > 5*limit {
				t.Errorf("an input in memory left %d bytes on disk", onDisk)
			}
			collector.Down.Store(false)
			Eventually(t, "all arrive", func() bool { return got.distinct() == records })
			flb.Stop()
			got.wantEachOnce(t, records)
		})
	}
}

func sizeOf(t *testing.T, folder string) (size int64) {
	Must(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil // a file may go meanwhile
	}))
	return size
}

func TestAPausedInputHoldsUpNoOther(t *testing.T) {
	p := newPipeline(t)
	dead, _ := downCollector(t)
	healthy, got := downCollector(t)
	healthy.Down.Store(false)
	p.Write("in.log", jsonLines(1, 5000))
	flb := p.YAML(pipelineOf(tailInput("in.log", "mem_buf_limit: 100K")+listeningInput("forward")+prefixing.asFilter(),
		httpOutput(dead, "out.in.log")+httpOutput(healthy, "out.app"))).Start()
	flb.AwaitLog("pausing tail.0", 1)
	p.Dial().SendJSON("app", numbered(1, 100)...)
	Eventually(t, "the other input's results arrive", func() bool { return got.distinct() == 100 })
}

// stream sends numbered records for some seconds without acknowledgements, so a pause would lose some.
func stream(t *testing.T, p *Pipeline, input string) (sent int) {
	client := p.Dial()
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", p.Port))
	Must(t, err)
	t.Cleanup(func() { conn.Close() })
	for range 80 {
		if input == "forward" {
			err = client.Write("app", Chunk(time.Now(), padded(sent+1, sent+50, 1, lineSize)...))
		} else {
			_, err = conn.Write([]byte(jsonLines(sent+1, sent+50)))
		}
		Must(t, err)
		sent += 50
		time.Sleep(50 * time.Millisecond)
	}
	return sent
}

func TestAnInputWithoutALimitIsNeverPaused(t *testing.T) {
	t.Parallel()
	for _, input := range []string{"tcp", "forward"} {
		for _, other := range []string{"dead", "slow"} {
			t.Run(input+" beside a "+other+" output", func(t *testing.T) {
				p, got := newPipeline(t), newTally()
				healthy, second := NewCollector(t, got.take), NewCollector(t, func(string, []byte) { time.Sleep(500 * time.Millisecond) })
				second.Down.Store(other == "dead")
				flb := p.YAML(pipelineOf(listeningInput(input)+joining.with("emitter_mem_buf_limit: 10K").asFilter(),
					httpOutput(healthy, "*")+httpOutput(second, "*"))).Start()
				sent := stream(t, p, input)
				Eventually(t, "all arrive", func() bool { return got.distinct() == sent })
				got.wantEachOnce(t, sent)
				wantEqual(t, "paused", strings.Contains(flb.Log(), "pausing"), false)
			})
		}
	}
}

func TestABurstPausesNoInputWhoseOutputIsHealthy(t *testing.T) {
	p, got := newPipeline(t), newTally()
	collector := NewCollector(t, got.take)
	// One marker closes eight times what the input may buffer.
	flb := p.YAML(pipelineOf(listeningInput("forward", "mem_buf_limit: 1M")+use{"transaction", "group_by: n", "timeout: document", "tag: joined"}.asFilter(),
		httpOutput(collector, "joined"))).Start()
	const records = 16_000
	client := p.Dial()
	for n := 0; n < records; n += 100 {
		client.SendJSON("app", padded(n+1, n+100, 1, lineSize)...)
	}
	client.SendJSON("app", `{"_end_of_document":true}`)
	Eventually(t, "all arrive", func() bool { return got.distinct() == records })
	wantEqual(t, "paused", strings.Contains(flb.Log(), "pausing"), false)
}

func TestResultsCountTowardTheRateGate(t *testing.T) {
	p := newPipeline(t)
	needVersion(t, p, "5.1")
	const records = 6000
	collector, got := downCollector(t)
	p.Write("in.log", jsonLines(1, records))
	input := tailInput("in.log", "rate_gate: on", "rate_gate.max_records: 2500", "rate_gate.backpressure: off")
	flb := p.YAML(pipelineOf(input+prefixing.with("emitter_mem_buf_limit: 10K").asFilter(), httpOutput(collector, "*"))).Start()
	awaitRetries(t, flb, collector)
	collector.Down.Store(false)
	Eventually(t, "all arrive", func() bool { return got.distinct() == records })
	got.wantEachOnce(t, records)
}

func needVersion(t *testing.T, p *Pipeline, least string) {
	if p.Version() < least {
		t.Skip("SKIPPED: this needs Fluent Bit " + least)
	}
}
func TestLargeResultsPauseNoInputWhoseOutputIsHealthy(t *testing.T) {
	t.Parallel()
	const limit = "mem_buf_limit: 600K" // the stream takes 100 KB between flushes
	for name, weir := range map[string]use{
		"one result over the limit": {"count_window", "size: 2000", "keep_input: false"},
		"four that end one after another": {"transaction", "field1: part int((n - 1) / 2000) * 4 + n % 4", "group_by: part",
			"end_when: n % 2000 in [1801, 1852, 1903, 1954]", "timeout: 2s"},
	} {
		for _, threaded := range []string{"false", "true"} {
			t.Run(name+", threaded "+threaded, func(t *testing.T) {
				p := newPipeline(t)
				flb := p.YAML(pipelineOf(listeningInput("tcp", limit, "tag: app", "threaded: "+threaded)+weir.asFilter(),
					"    - {name: file, match: '*', path: out, format: msgpack}\n")).Start()
				sent := stream(t, p, "tcp")
				Eventually(t, "the last result arrives", func() bool { return newTally().add(p.Output()).distinct() == sent })
				wantEqual(t, "paused", strings.Contains(flb.Log(), "paused ("), false)
			})
		}
	}
}
