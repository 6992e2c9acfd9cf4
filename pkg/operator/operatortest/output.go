package operatortest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// Output is a record or a result that left an instance. Its times are since Epoch.
type Output struct {
	Left, Stamp time.Duration
	Tag, JSON   string
	// Raw is the entry, and Group the marker of its OpenTelemetry group.
	Raw, Group string
}

func (o Output) String() string {
	return fmt.Sprintf("at %v, stamped %v: %s %s", o.Left, o.Stamp, o.Tag, o.JSON)
}

// Fields decodes the body.
func (o Output) Fields() (fields map[string]any) {
	if err := json.Unmarshal([]byte(o.JSON), &fields); err != nil {
		panic(err)
	}
	return fields
}

func appendOutputs(outputs []Output, now time.Duration, tag string, chunk []byte) []Output {
	var encoder jsonl.Encoder
	record.NewReader(nil).Records(nil, chunk, func(r *record.Record) {
		output := Output{Left: now, Tag: tag, Raw: string(r.Raw), Group: string(r.Group)}
		if r.BodyAt > 0 {
			output.Stamp = time.Unix(0, r.Timestamp()).Sub(Epoch)
			output.JSON = strings.TrimSpace(string(encoder.AppendChunk(nil, nil, r.Raw)))
		}
		outputs = append(outputs, output)
	})
	return outputs
}

// Lines returns each output as "tag JSON".
func Lines(outputs []Output) (lines []string) {
	for _, o := range outputs {
		lines = append(lines, o.Tag+" "+o.JSON)
	}
	return lines
}

// Describe returns the outputs with their times, one to a line.
func Describe(outputs []Output) string {
	var text strings.Builder
	for _, o := range outputs {
		fmt.Fprintln(&text, o)
	}
	return text.String()
}

// asSet describes the outputs without regard to their order, or to when they left.
func asSet(outputs []Output) string {
	outputs = slices.Clone(outputs)
	for i := range outputs {
		outputs[i].Left = 0
	}
	return strings.Join(slices.Sorted(strings.Lines(Describe(outputs))), "")
}
