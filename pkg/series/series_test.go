package series

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

func TestExponentialBucketsBecomeClassicOnesInText(t *testing.T) {
	m := Metric{Name: "m", Help: "two\nlines", Kind: ExponentialHistogram, Labels: []string{"a", "b"}, Series: []Series{{
		Labels: []string{"", "x"}, Value: 1e300,
		Exponential: &Exponential{Zero: 4, Negative: Span{1, []uint64{2, 1}}, Positive: Span{-1, []uint64{8, 0, 16}}},
	}}}
	const want = `# HELP m two\nlines
# TYPE m histogram
m_bucket{b="x",le="-4"} 1
m_bucket{b="x",le="-2"} 3
m_bucket{b="x",le="0"} 7
m_bucket{b="x",le="1"} 15
m_bucket{b="x",le="2"} 15
m_bucket{b="x",le="4"} 31
m_bucket{b="x",le="+Inf"} 31
m_sum{b="x"} 1e+300
m_count{b="x"} 31
`
	if got := string(m.AppendPrometheus(nil)); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

// test/metrics has the real decoder. This tests that every kind is one whole value, with only what its dialect allows.
func TestOlderHostsGetNoStartTimesOrNullLabels(t *testing.T) {
	for _, kind := range []Kind{Counter, Gauge, Histogram, ExponentialHistogram} {
		m := Metric{Name: "m", Kind: kind, Labels: []string{"a"}, Bounds: []float64{1}, At: 9, Series: []Series{
			{Labels: []string{""}, Start: 7, Buckets: []uint64{1, 2}, Exponential: &Exponential{Positive: Span{3, []uint64{2}}}},
		}}
		for dialect, labels := range map[Dialect]string{{}: `"labels":[""]`, {StartTimes: true, NullLabels: true}: `"labels":[null]`} {
			encoded := m.AppendCMetrics(nil, dialect)
			if rest, err := msgp.Skip(encoded); err != nil || len(rest) > 0 {
				t.Fatalf("kind %d: %d bytes follow the value (%v)", kind, len(rest), err)
			}
			var text bytes.Buffer
			_, err := msgp.UnmarshalAsJSON(&text, encoded)
			if err != nil || !strings.Contains(text.String(), labels) || strings.Contains(text.String(), `"start_ts":7`) != dialect.StartTimes {
				t.Errorf("kind %d, %+v: got %s (%v)", kind, dialect, &text, err)
			}
		}
	}
}
