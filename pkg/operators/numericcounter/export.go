package numericcounter

import (
	"cmp"
	"math"
	"slices"
	"time"

	"weir/pkg/operator"
	"weir/pkg/series"
)

func (m *meter) Metric(now operator.Now, newFor time.Duration) *series.Metric {
	metric := m.template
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
		t, keyLabels := &g.Value, m.labelsOf(g.Key())
		if t.isNew {
			t.shownAt = cmp.Or(t.shownAt, now.Uptime+1)
			t.isNew = now.Uptime+1-t.shownAt < newFor
		}
		for i := range m.seriesInGroup() {
			s := m.seriesOf(t, i)
			if m.distinctKey != nil { // the larger, so that it does not fall as each interval begins
				present, before := m.distinctOf(now, g)
				s.Value = max(present, before)
			}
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
	s := series.Series{Start: t.start, Value: t.sum, IsNew: t.isNew}
	switch {
	case m.exponential:
		s.Exponential = t.exponential.export()
	case len(m.bounds) > 0:
		s.Buckets = make([]uint64, len(t.counts))
		total := 0.0
		for i, count := range t.counts {
			total += count
			s.Buckets[i] = wholeCount(total)
		}
	case !m.isGauge():
		s.Value = t.counts[rangeIndex]
	}
	return s
}

// wholeCount rounds a sum of weights, since a histogram's counts are integers.
func wholeCount(weight float64) uint64 { return uint64(math.Round(min(weight, 1<<62))) }
