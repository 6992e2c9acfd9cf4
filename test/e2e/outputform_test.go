package e2e

import (
	"fmt"
	"testing"

	. "weir/test/flbtest"
)

func TestALoopbackSinkNeedsNoWorkersOption(t *testing.T) {
	p := newPipeline(t)
	const records = 10_000
	results := FreePort(t)
	flb := p.Classic(Service, ForwardInput, fmt.Sprint("[INPUT]\nname forward\nlisten 127.0.0.1\nport ", results),
		Output("transaction", "match app", "group_by n", "end n .", "tag joined", fmt.Sprint("sink forward://127.0.0.1:", results)),
		Output("file", "match joined", "path out", "format msgpack")).Start()
	client := p.Dial()
	for n := 0; n < records; n += 500 {
		client.SendJSON("app", padded(n+1, n+500, 1, 4000)...)
	}
	Eventually(t, "all arrive", func() bool { return sizeOf(t, p.Path("out")) > records*4000 && len(p.Output()) >= records })
	flb.Stop()
	newTally().add(p.Output()).wantEachOnce(t, records)
}

func TestSeveralWorkersAreRefusedWhereOrderMatters(t *testing.T) {
	p := newPipeline(t)
	wantRefusal(t, configure(p, Output("transaction", "workers 4", "group_by k", "start n 1", "end n 2")).Launch(), "with Workers 4", "set Workers 1")
	configure(p, Output("numeric_counter", "workers 4", "count_key n", "pattern1 any 0")).Start().Stop()
}

func TestTheOutputFormRefusesAMisspeltOption(t *testing.T) {
	wantRefusal(t, configure(newPipeline(t), Output("sampling", "interval 2", "hash_kye k")).Launch(), "the nearest is hash_key")
}

func TestTheOutputFormReadsYAMLLists(t *testing.T) {
	p := newPipeline(t)
	flb := p.YAML(pipelineOf(listeningInput("forward"), "    - {name: count_window, match: app, size: 2, key_fields: [a, b], sink: 'file:sink.jsonl'}\n")).Start()
	p.Dial().SendJSON("app", `{"a":1,"b":1}`, `{"a":1,"b":2}`, `{"a":1,"b":2}`)
	flb.Stop()
	wantJSON(t, asOutput.results(t, p), `{"keys":{"a":1,"b":2},"size":2,"window":[{"a":1,"b":2},{"a":1,"b":2}]}`)
}
