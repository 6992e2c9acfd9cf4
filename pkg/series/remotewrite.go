package series

import (
	"slices"
	"strconv"
	"strings"
)

// Fluent Bit's remote write sends labels in the order that it is given, with a histogram's le last. It takes series
// for one if their values are the same when joined, and for each series it searches all that came before.

// PieceSize is how many series make that search cheap.
const PieceSize = 100

// SortLabels puts the labels in order of name, as remote write demands.
func (m *Metric) SortLabels() {
	names := m.Labels
	m.Labels = slices.Sorted(slices.Values(names))
	values := make([]string, len(names))
	for _, s := range m.Series {
		copy(values, s.Labels)
		for i, name := range m.Labels {
			s.Labels[i] = values[slices.Index(names, name)]
		}
	}
}

// Flat returns a histogram as the three metrics that Prometheus stores, so that le can take its place among the labels.
func (m *Metric) Flat() []*Metric {
	part := func(suffix string, labels []string) *Metric {
		return &Metric{Name: m.Name + suffix, Help: m.Help, Kind: Gauge, Labels: labels, At: m.At}
	}
	buckets, sum, count := part("_bucket", append(slices.Clip(m.Labels), "le")), part("_sum", m.Labels), part("_count", m.Labels)
	texts := boundTexts(m.Bounds)
	for _, s := range m.Series {
		counts := s.Buckets
		if s.Exponential != nil {
			var bounds []float64
			bounds, counts = s.Exponential.classic()
			texts = boundTexts(bounds)
		}
		for i, below := range counts {
			buckets.Series = append(buckets.Series, Series{Labels: append(slices.Clip(s.Labels), texts[i]), Value: float64(below)})
		}
		sum.Series = append(sum.Series, Series{Labels: slices.Clone(s.Labels), Value: s.Value})
		count.Series = append(count.Series, Series{Labels: slices.Clone(s.Labels), Value: float64(counts[len(counts)-1])})
	}
	return []*Metric{buckets, sum, count}
}

// boundTexts spells bounds as Fluent Bit's remote write does, so that they are the same series either way.
func boundTexts(bounds []float64) (texts []string) {
	for _, bound := range bounds {
		texts = append(texts, strconv.FormatFloat(bound, 'g', 17, 64))
	}
	return append(texts, "+Inf")
}

// Pieces divides the series into small metrics in which none has an absent label, and no two would be taken for one.
func (m *Metric) Pieces() (pieces []*Metric) {
	type kind struct {
		labels string
		round  int // how many series that look alike came before
	}
	open, alike := map[kind]*Metric{}, map[string]int{}
	var names []string
	for _, s := range m.Series {
		names = names[:0]
		for i, value := range s.Labels {
			if value != "" {
				names = append(names, m.Labels[i])
			}
		}
		s.Labels = slices.DeleteFunc(s.Labels, func(value string) bool { return value == "" })
		joined := strings.Join(s.Labels, "")
		k := kind{strings.Join(names, ","), alike[joined]}
		alike[joined]++
		if open[k] == nil || len(open[k].Series) == PieceSize {
			open[k] = &Metric{Name: m.Name, Help: m.Help, Kind: m.Kind, Labels: slices.Clone(names), Bounds: m.Bounds, At: m.At}
			pieces = append(pieces, open[k])
		}
		open[k].Series = append(open[k].Series, s)
	}
	return pieces
}

// HasAlike reports whether remote write would take two of the series for one.
func (m *Metric) HasAlike(dialect Dialect) bool {
	seen := map[string]bool{}
	for _, s := range m.Series {
		var joined strings.Builder
		for _, value := range s.Labels {
			if joined.WriteString(value); value == "" && dialect.NullLabels {
				joined.WriteByte(0)
			}
		}
		seen[joined.String()] = true
	}
	return len(seen) < len(m.Series)
}
