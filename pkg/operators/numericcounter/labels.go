package numericcounter

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
	"weir/pkg/series"
)

// labelEnd follows each label in a meter's key. Groups are told apart by their
// labels' text, since two series with the same labels would be one to Prometheus.
const labelEnd = "\x00"

// appendLabels appends the record's tag and group_by values. complete is false if it lacks one.
func (s *metricSettings) appendLabels(key []byte, r *record.Record, appendOne func(key, text []byte) []byte) (_ []byte, complete bool) {
	complete = true
	for _, field := range s.groupBy {
		value := r.Get(field)
		complete = complete && value != nil
		text, isText := value.Text()
		switch {
		case isText:
			key = appendOne(key, text)
		case value.IsContainer() || value.Kind() == record.Extension:
			var json bytes.Buffer
			_, _ = msgp.UnmarshalAsJSON(&json, value) // what has been written up to an error still tells values apart
			key = appendOne(key, json.Bytes())
		default:
			key = append(value.AppendText(key), labelEnd...)
		}
	}
	if s.byTag {
		key = appendOne(key, record.TrimTagPrefix(r.Tag, s.removePrefix))
	}
	return key, complete
}

func appendLabel(key, text []byte) []byte { return append(append(key, text...), labelEnd...) }

// appendCleanLabel appends text that Fluent Bit and Prometheus accept. One label that they do not would cost every series.
func appendCleanLabel(key, text []byte) []byte {
	end := len(key) + series.MaxTextSize
	for _, char := range record.View(text) {
		if char == 0 {
			char = utf8.RuneError
		}
		if len(key)+utf8.RuneLen(char) > end {
			break
		}
		key = utf8.AppendRune(key, char)
	}
	return append(key, labelEnd...)
}

// keyLabels returns how many labels a group's key has.
func (s *metricSettings) keyLabels() int {
	if s.byTag {
		return len(s.groupBy) + 1
	}
	return len(s.groupBy)
}

func (s *metricSettings) isLabels(key []byte) bool {
	return string(key) == overflowKey || bytes.Count(key, []byte(labelEnd)) == s.keyLabels()
}

// labelsOf returns the values in a group's key, which for the overflow are all absent.
func (s *metricSettings) labelsOf(key []byte) []string {
	if string(key) == overflowKey {
		return make([]string, s.keyLabels())
	}
	return strings.Split(string(key), labelEnd)[:s.keyLabels()]
}
