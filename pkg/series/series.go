// Package series is a metric that an operator has made from records, and its
// two encodings: Fluent Bit's own, and Prometheus text.
package series

import (
	"math"
	"slices"
)

// Kind is the type of a metric.
type Kind uint8

// The kinds of metric.
const (
	Counter Kind = iota
	Gauge
	Histogram
	ExponentialHistogram
)

// Limits of Fluent Bit's decoder, which discards a whole metric that passes one.
const (
	MaxSeries   = 65535
	MaxTextSize = 1024 // of a name, a help text or a label's value
)

// OverflowLabel marks the series that stands for those past the limits. A metric has it only while there is one.
const OverflowLabel = "overflow"

// Metric is all the series of one name at one moment. It shares no memory with the operator.
type Metric struct {
	Name, Help string
	Kind       Kind
	Labels     []string
	Bounds     []float64 // the upper bounds of a Histogram's buckets, without +Inf
	At         int64     // Unix nanoseconds
	Series     []Series
}

// Series is the cumulative values of one set of labels.
type Series struct {
	// Labels has a value for each of the metric's labels. An empty one is absent.
	Labels []string
	Start  int64   // Unix nanoseconds
	Value  float64 // of a histogram, the sum
	// Buckets is a Histogram's counts. Each includes those before it, and the last is that of +Inf.
	Buckets     []uint64
	Exponential *Exponential
	IsNew       bool
}

// Resolution is the nanoseconds in which Prometheus takes one sample of a series.
const Resolution = 1_000_000

// Zeroed returns a copy, from just before, in which the new series are zero, with or without the others.
// It is nil if none is new.
func (m *Metric) Zeroed(withOthers bool) *Metric {
	if !slices.ContainsFunc(m.Series, func(s Series) bool { return s.IsNew }) {
		return nil
	}
	zeroed := *m
	zeroed.At, zeroed.Series = m.At-Resolution, nil
	for _, s := range m.Series {
		if s.IsNew {
			if s.Value, s.Buckets = 0, make([]uint64, len(s.Buckets)); s.Exponential != nil {
				s.Exponential = &Exponential{Scale: s.Exponential.Scale}
			}
		}
		if s.IsNew || withOthers {
			s.Labels = slices.Clone(s.Labels)
			zeroed.Series = append(zeroed.Series, s)
		}
	}
	return &zeroed
}

// Exponential is the buckets of an OpenTelemetry exponential histogram. The bucket
// of index i holds the magnitudes above base^i and up to base^(i+1), where base is 2^(2^-Scale).
type Exponential struct {
	Scale              int
	Zero               uint64
	Positive, Negative Span
}

// Span is consecutive buckets, of which the first has the index Offset.
type Span struct {
	Offset int
	Counts []uint64
}

func (e *Exponential) count() uint64 {
	total := e.Zero
	for _, span := range []Span{e.Negative, e.Positive} {
		for _, count := range span.Counts {
			total += count
		}
	}
	return total
}

// classic returns the same buckets as bounds and cumulative counts, with +Inf's count last.
func (e *Exponential) classic() (bounds []float64, counts []uint64) {
	var total uint64
	add := func(bound float64, count uint64) {
		total += count
		if !math.IsInf(bound, 0) {
			bounds, counts = append(bounds, bound), append(counts, total)
		}
	}
	lower := func(index int) float64 { return math.Exp2(math.Ldexp(float64(index), -e.Scale)) }
	for i := len(e.Negative.Counts) - 1; i >= 0; i-- {
		add(-lower(e.Negative.Offset+i), e.Negative.Counts[i])
	}
	add(0, e.Zero)
	for i, count := range e.Positive.Counts {
		add(lower(e.Positive.Offset+i+1), count)
	}
	return bounds, append(counts, total)
}
