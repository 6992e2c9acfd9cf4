package e2e

import (
	"os/exec"
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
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
	sampling := logProcessor("sampling", "interval: 2", "pick: last", "rate_key: w")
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

// inAllPlaces runs a test with the processors on a plain and a threaded input, each alone and before another input.
func inAllPlaces(t *testing.T, processors string, test func(t *testing.T, p *Pipeline)) {
	t.Parallel()
	for _, threaded := range []string{"false", "true"} {
		for name, other := range map[string]string{"alone": "", "first": "    - {name: tail, path: none.log}\n"} {
			t.Run("threaded "+threaded+" "+name, func(t *testing.T) {
				test(t, newPipeline(t).YAML(strings.Replace(yamlWithProcessors(threaded, processors), "  outputs:", other+"  outputs:", 1)))
			})
		}
	}
}

func nextProcessor(name string, options ...string) string {
	return strings.TrimPrefix(logProcessor(name, options...), "        logs:\n")
}

func TestAProcessorsResultsContinueAtTheNextProcessor(t *testing.T) {
	processors := logProcessor("grep", "regex: level .") + nextProcessor("transaction", "group_by: level", "timeout: 200ms") +
		nextProcessor("record_modifier", "record: seen once")
	inAllPlaces(t, processors, func(t *testing.T, p *Pipeline) {
		flb := p.Start()
		p.Dial().SendJSON("app", `{"level":"info"}`, `{"other":1}`)
		p.Await("app", 1)
		flb.Stop()
		wantJSON(t, p.Output(), `{"complete":true,"duration":0,"recs":[{"level":"info"}],"seen":"once"}`)
	})
}

func TestAllFourProcessorsDeliverAtAReloadAndAStop(t *testing.T) {
	processors := logProcessor("sampling", "interval: 1000000", "hash_key: n", "keep: n < 0", "hold: 1h") +
		nextProcessor("count_window", "size: 3", "keep_input: false") +
		nextProcessor("transaction", "group_by: n", "tag: joined") +
		nextProcessor("numeric_counter", "count_key: duration", "pattern1: any 0", "count_interval: 3650d")
	inAllPlaces(t, processors, func(t *testing.T, p *Pipeline) {
		flb := p.YAML(strings.Replace(string(read(t, p.Path("fluent-bit.yaml"))), "service:\n", "service:\n  hot_reload: on\n", 1)).Start()
		p.Dial().SendJSON("app", numbered(1, 2)...)
		flb.Reload()
		p.Dial().SendJSON("app", numbered(3, 4)...)
		flb.Stop()
		newTally().add(p.Output().Tagged("joined")).wantEachOnce(t, 4)
		wantEqual(t, "counted", p.Output().Sum("joined_any_count"), 4)
	})
}

func TestAProcessorKeepsARequestInOrder(t *testing.T) {
	inAllPlaces(t, logProcessor("sampling", "interval: 1000000", "hash_key: k", "keep: n == 3", "hold: 1h"), func(t *testing.T, p *Pipeline) {
		if strings.Contains(t.Name(), "threaded_true") && p.Version() < "5.0.5" {
			t.Skip("SKIPPED: before Fluent Bit 5.0.5, results cannot go back to a threaded input, so they may be overtaken")
		}
		p.Start()
		client, lines := p.Dial(), ot.Numbered(`{"k":"a","n":%d}`, 1, 5)
		for _, line := range lines {
			client.SendJSON("app", line)
		}
		wantJSON(t, p.Await("app", 5), lines...)
	})
}

func TestARefusedProcessorEndsTheStartCleanly(t *testing.T) {
	inAllPlaces(t, logProcessor("transaction", "group_by: n")+nextProcessor("count_window", "size: 1"), func(t *testing.T, p *Pipeline) {
		wantRefusal(t, p.Launch(), `option size "1"`)
	})
}

func TestWhatHoldsOrRetagsIsRefusedAsAnOutputsProcessor(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]string{
		"counter":     {"numeric_counter", "count_key: n", "pattern1: a 0"},
		"transaction": {"transaction", "group_by: n"},
		"window":      {"count_window", "size: 2"},
		"prefix":      {"sampling", "interval: 2", "add_prefix: a"},
		"hold":        {"sampling", "interval: 2", "hash_key: n", "keep: n > 1", "hold: 1s"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t).YAML("pipeline:\n  inputs:\n    - {name: tail, path: none.log}\n" +
				yamlFileOutput + "      processors:\n" + logProcessor(options[0], options[1:]...))
			wantRefusal(t, p.Launch(), "cannot run under an output's processors:", "move it to filters:")
		})
	}
}
