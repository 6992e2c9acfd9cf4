package operatortest

import (
	"bytes"
	"encoding/json"
	"os"
	"strconv"
	"testing"

	"weir/pkg/operator"
)

// FluentdCases feeds each of the operator's cases in testdata/fluentd.jsonl to
// an instance, and calls check with what the Fluentd plugin gave.
func FluentdCases(t *testing.T, definition operator.Definition, check func(t *testing.T, in *Instance, want []Output)) {
	data, err := os.ReadFile("../../testdata/fluentd.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	line, ran := 0, 0
	for text := range bytes.Lines(data) {
		var recorded fluentdCase
		if line++; json.Unmarshal(text, &recorded) != nil {
			t.Fatalf("line %d is not a case", line)
		}
		if recorded.Plugin == definition.Name {
			ran++
			t.Run("line "+strconv.Itoa(line), func(t *testing.T) { check(t, recorded.feed(t, definition), recorded.outputs()) })
		}
	}
	if ran == 0 {
		t.Fatal("there are no cases")
	}
}

type fluentdCase struct {
	Plugin  string
	Options map[string]string
	Input   []struct {
		Tag     string
		Records []json.RawMessage
	}
	Want []struct {
		Tag    string
		Record json.RawMessage
	}
}

func (c *fluentdCase) feed(t *testing.T, definition operator.Definition) *Instance {
	var options Options
	for name, value := range c.Options {
		options.Set(name, value)
	}
	in := Start(t, definition, options.text)
	for _, chunk := range c.Input {
		var bodies []string
		for _, body := range chunk.Records {
			bodies = append(bodies, string(body))
		}
		in.Feed(chunk.Tag, bodies...)
	}
	return in
}

func (c *fluentdCase) outputs() (outputs []Output) {
	for _, want := range c.Want {
		outputs = append(outputs, Output{Tag: want.Tag, JSON: string(want.Record)})
	}
	return outputs
}
