package numericcounter

import (
	"math"
	"slices"

	"weir/pkg/operator"
	"weir/pkg/series"
)

// Metric returns a copy of every series.
func (m *meter) Metric(now operator.Now) *series.Metric {
	metric := m.metric.template
	metric.At = now.Wall
	metric.Series = make([]series.Series, 0, m.groups.Len()*m.seriesInGroup())
	// Fluent Bit gives all series the same label names, so this one is added only while it is needed.
	overflows := false
	for g := range m.groups.View() {
		overflows = overflows || string(g.Key()) == overflowKey
	}
	if overflows {
		metric.Labels = append(slices.Clip(metric.Labels), overflowField)
	}
	for g := range m.groups.View() {
		keyLabels := m.labelsOf(g.Key())
		for i := range m.seriesInGroup() {
			s := m.seriesOf(&g.Value, i)
			s.Labels = make([]string, len(metric.Labels))
			copy(s.Labels, keyLabels)
			if len(m.patterns) > 0 {
				s.Labels[len(keyLabels)] = m.patternName(i)
			}
			if overflows && string(g.Key()) == overflowKey {
				s.Labels[len(s.Labels)-1] = "true"
			}
			metric.Series = append(metric.Series, s)
		}
	}
	return &metric
}

// seriesOf returns the values of a group's histogram, or of the counter of one of its ranges.
func (m *meter) seriesOf(t *totals, rangeIndex int) series.Series {
	s := series.Series{Start: t.start, Value: t.sum}
	switch {
	case m.metric.exponential:
		s.Exponential = t.exponential.export()
	case len(m.metric.bounds) > 0:
		s.Buckets = make([]uint64, len(t.counts))
		total := 0.0
		for i, count := range t.counts {
			total += count
			s.Buckets[i] = wholeCount(total)
		}
	default:
		s.Value = t.counts[rangeIndex]
	}
	return s
}

// wholeCount rounds a sum of weights, since a histogram's counts are integers.
func wholeCount(weight float64) uint64 { return uint64(math.Round(min(weight, 1<<62))) }
