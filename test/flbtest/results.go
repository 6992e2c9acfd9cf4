package flbtest

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// Result is a record that left Fluent Bit.
type Result struct {
	Tag  string
	Time time.Time
	// JSON is the body, with its keys in order.
	JSON string
	// Entry is the bytes, where the output kept them.
	Entry record.Entry
}

// Fields returns the body decoded. Numbers are float64.
func (r Result) Fields() (fields map[string]any) {
	_ = json.Unmarshal([]byte(r.JSON), &fields) // a body that is no map has none
	return fields
}

// Results is records in the order in which they were written, within each tag.
type Results []Result

// Tagged returns the results with a tag that fits the pattern.
func (rs Results) Tagged(pattern string) (tagged Results) {
	for _, r := range rs {
		if record.TagMatches(pattern, r.Tag) {
			tagged = append(tagged, r)
		}
	}
	return tagged
}

// JSON returns each result's body.
func (rs Results) JSON() (bodies []string) {
	for _, r := range rs {
		bodies = append(bodies, r.JSON)
	}
	return bodies
}

// Sum adds a numeric field over the results.
func (rs Results) Sum(field string) (sum float64) {
	for _, r := range rs {
		n, _ := r.Fields()[field].(float64)
		sum += n
	}
	return sum
}

// Decode returns the entries of a chunk, but for one that is cut short because it is still being written.
func Decode(tag string, chunk []byte) (results Results) {
	var encoder jsonl.Encoder
	record.NewReader(nil).Records([]byte(tag), chunk, func(r *record.Record) {
		if r.BodyAt > 0 {
			line := encoder.AppendChunk(nil, r.Tag, r.Raw)
			results = append(results, Result{tag, time.Unix(0, r.Timestamp()), strings.TrimSpace(string(line)), r.Entry})
		}
	})
	return results
}

// Chunks returns what FileOutput has written, by tag.
func (p *Pipeline) Chunks() map[string][]byte {
	p.t.Helper()
	files, err := os.ReadDir(p.Path("out"))
	Must(p.t, err)
	chunks := map[string][]byte{}
	for _, file := range files {
		chunks[file.Name()], err = os.ReadFile(p.Path("out/" + file.Name()))
		Must(p.t, err)
	}
	return chunks
}

// Output returns the records that FileOutput has written.
func (p *Pipeline) Output() (results Results) {
	p.t.Helper()
	for tag, chunk := range p.Chunks() {
		results = append(results, Decode(tag, chunk)...)
	}
	return results
}

// Await waits until FileOutput has written at least count records with a tag that fits the pattern, and returns those.
func (p *Pipeline) Await(pattern string, count int) (results Results) {
	p.t.Helper()
	Eventually(p.t, "the results arrive", func() bool {
		results = p.Output().Tagged(pattern)
		return len(results) >= count
	})
	return results
}

// ParseLines reads the JSON Lines of the output form and of weir run -T, but for a last line that is not whole.
func ParseLines(t testing.TB, text []byte) (results Results) {
	t.Helper()
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var envelope struct {
			Tag    string
			Time   json.Number
			Record json.RawMessage
		}
		Must(t, json.Unmarshal(line, &envelope))
		sinceEpoch, err := time.ParseDuration(string(envelope.Time) + "s")
		Must(t, err)
		results = append(results, Result{Tag: envelope.Tag, Time: time.Unix(0, int64(sinceEpoch)), JSON: string(envelope.Record)})
	}
	return results
}

// Sorted returns the results in the order of their bodies, for where their own order is not promised.
func (rs Results) Sorted() Results {
	return slices.SortedFunc(slices.Values(rs), func(a, b Result) int { return strings.Compare(a.JSON, b.JSON) })
}
