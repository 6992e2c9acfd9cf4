package operatortest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strconv"
	"testing"

	"weir/pkg/operator"
)

// recorded is random cases, each with what fluent-plugin-numeric-counter or
// fluent-plugin-sampling-filter gave on Fluentd 1.16.
//
//go:embed testdata/fluentd.jsonl
var recorded []byte

// RecordedCases returns the cases of both Fluentd plugins.
func RecordedCases(t *testing.T) (cases []FluentdCase) {
	for text := range bytes.Lines(recorded) {
		var c FluentdCase
		if err := json.Unmarshal(text, &c); err != nil {
			t.Fatalf("line %d: %v", len(cases)+1, err)
		}
		if c.Plugin == "sampling" {
			c.Options["pick"] = "last" // as the manual tells Fluentd's users
		}
		cases = append(cases, c)
	}
	return cases
}

// FluentdCases feeds each of the operator's recorded cases to an instance, and
// calls check with what the Fluentd plugin gave.
func FluentdCases(t *testing.T, definition operator.Definition, check func(t *testing.T, in *Instance, want []Output)) {
	ran := 0
	for i, c := range RecordedCases(t) {
		if c.Plugin == definition.Name {
			ran++
			t.Run("line "+strconv.Itoa(i+1), func(t *testing.T) { check(t, c.feed(t, definition), c.outputs()) })
		}
	}
	if ran == 0 {
		t.Fatal("there are no cases")
	}
}

// FluentdCase is a configuration, its input, and what the Fluentd plugin gave.
type FluentdCase struct {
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

func (c *FluentdCase) feed(t *testing.T, definition operator.Definition) *Instance {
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

func (c *FluentdCase) outputs() (outputs []Output) {
	for _, want := range c.Want {
		outputs = append(outputs, Output{Tag: want.Tag, JSON: string(want.Record)})
	}
	return outputs
}
