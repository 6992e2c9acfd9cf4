package e2e

import (
	"os/exec"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

func yamlWithProcessors(threaded, processors string) string {
	return "service:\n  flush: 0.2\npipeline:\n  inputs:\n    - name: forward\n      listen: 127.0.0.1\n      port: ${PORT}\n" +
		"      threaded: " + threaded + "\n      processors:\n" + processors + yamlFileOutput
}

func logProcessor(name string, options ...string) string {
	return "        logs:\n          - name: " + name + "\n            " + strings.Join(options, "\n            ") + "\n"
}

func TestSamplingWorksAsAProcessor(t *testing.T) {
	t.Parallel()
	sampling := logProcessor("sampling", "interval: 2", "rate_key: w")
	for name, config := range map[string]string{
		"of an input":         yamlWithProcessors("false", sampling),
		"of a threaded input": yamlWithProcessors("true", sampling),
		"of an output": "service:\n  flush: 0.2\npipeline:\n  inputs:\n    - {name: forward, listen: 127.0.0.1, port: \"${PORT}\"}\n" +
			yamlFileOutput + "      workers: 2\n      processors:\n" + sampling,
		"beside an inactive one": yamlWithProcessors("false", sampling+"          - name: sampling\n            interval: 9\n            active: false\n"),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			flb := p.YAML(config).Start()
			p.Dial().SendJSON("app", numbered(1, 5)...)
			wantJSON(t, p.Await("app", 2), `{"n":2,"w":2}`, `{"n":4,"w":2}`)
			flb.Stop()
		})
	}
}

func TestFluentBitsOwnSamplingOfTracesWorksBesideOurs(t *testing.T) {
	p := newPipeline(t)
	help, err := exec.Command(p.Binary, "--help").Output()
	Must(t, err)
	if !strings.Contains(string(help), "  sampling ") {
		t.Skip("SKIPPED: this Fluent Bit has no sampling processor of its own")
	}
	flb := p.YAML(yamlWithProcessors("false", logProcessor("sampling", "interval: 2")+
		"        traces:\n          - name: sampling\n            type: probabilistic\n            sampling_settings:\n              sampling_percentage: 50\n")).Start()
	p.Dial().SendJSON("app", numbered(1, 2)...)
	wantJSON(t, p.Await("app", 1), `{"n":2}`)
	wantEqual(t, "Weir instances", strings.Count(flb.Log(), "] Weir "), 1)
}

func TestWhatHoldsOrRetagsIsRefusedAsAProcessor(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]string{
		"counter":     {"numeric_counter", "count_key: n", "pattern1: a 0"},
		"transaction": {"transaction", "group_by: n"},
		"window":      {"count_window", "size: 2"},
		"prefix":      {"sampling", "interval: 2", "add_prefix: a"},
		"hold":        {"sampling", "interval: 2", "hash_key: n", "keep: n > 1", "hold: 1s"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t).YAML(yamlWithProcessors("false", logProcessor(options[0], options[1:]...)))
			wantRefusal(t, p.Launch(), "cannot run under processors:", "move it to filters:")
		})
	}
}
