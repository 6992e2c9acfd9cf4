package numericcounter

import (
	"math"
	"slices"
	"sort"

	"weir/pkg/keyed"
	"weir/pkg/series"
)

// exponential is the buckets of an OpenTelemetry exponential histogram. The index
// of a bin is its bucket's plus indexOffset, negated for negative values, and 0 for zero.
type exponential struct {
	halvings int // how often the resolution has been halved
	bins     keyed.Bins
}

const (
	// finestScale makes a bucket 4.4% wide, so any estimate inside it is within 5%.
	finestScale = 4
	// mostHalvings leads to OpenTelemetry's lowest scale, -10.
	mostHalvings = 14
	// widestSpan lets values differ by a factor of 2^64 before the resolution is halved.
	widestSpan = 64 << finestScale
	// smallestExponential is always charged, and is more than the lowest scale can need.
	smallestExponential = 512
)

// fractionBounds is the lower bounds of the buckets from 0.5 up to 1.
var fractionBounds = func() (bounds [1 << finestScale]float64) {
	for i := range bounds {
		bounds[i] = math.Exp2(float64(i)/float64(len(bounds))) / 2
	}
	return bounds
}()

// bucketOf returns the bucket of a positive value at finestScale. A power of two is exactly an upper bound.
func bucketOf(value float64) int32 {
	fraction, exponent := math.Frexp(value)
	below, _ := slices.BinarySearch(fractionBounds[:], fraction)
	return int32((exponent-1)<<finestScale + below - 1)
}

// add reports whether the value needed a new bin.
func (e *exponential) add(value, weight float64) bool {
	var index int32
	switch {
	case value > 0:
		index = bucketOf(value)>>e.halvings + indexOffset
	case value < 0:
		index = -(bucketOf(-value)>>e.halvings + indexOffset)
	}
	before := e.bins.Len()
	e.bins.Add(index, weight)
	return e.bins.Len() > before
}

// coarsen merges each pair of neighbouring buckets.
func (e *exponential) coarsen() {
	var merged keyed.Bins
	for index, weight := range e.bins.All() {
		switch {
		case index > 0:
			index = (index-indexOffset)>>1 + indexOffset
		case index < 0:
			index = -((-index-indexOffset)>>1 + indexOffset)
		}
		merged.Add(index, weight)
	}
	e.halvings, e.bins = e.halvings+1, merged
}

// places returns where the bins of negative values end, and where those of positive values begin. Zero's may lie between.
func (e *exponential) places() (negativeEnd, positiveStart int) {
	firstFrom := func(least int32) int {
		return sort.Search(e.bins.Len(), func(place int) bool {
			index, _ := e.bins.At(place)
			return index >= least
		})
	}
	return firstFrom(0), firstFrom(1)
}

// extent returns the lowest bucket of some bins of one sign, and how many buckets they reach over.
func (e *exponential) extent(from, to int) (offset, width int) {
	if from == to {
		return 0, 0
	}
	first, _ := e.bins.At(from)
	last, _ := e.bins.At(to - 1)
	return min(bucketOfBin(first), bucketOfBin(last)), int(last) - int(first) + 1
}

func bucketOfBin(index int32) int { return int(max(index, -index)) - indexOffset }

// width returns how many buckets are sent, the empty ones between those in use included.
func (e *exponential) width() int {
	negativeEnd, positiveStart := e.places()
	_, negative := e.extent(0, negativeEnd)
	_, positive := e.extent(positiveStart, e.bins.Len())
	return negative + positive
}

func (e *exponential) size() int { return max(smallestExponential, e.bins.Size()+8*e.width()) }

func (e *exponential) export() *series.Exponential {
	negativeEnd, positiveStart := e.places()
	exported := &series.Exponential{
		Scale: finestScale - e.halvings, Negative: e.span(0, negativeEnd), Positive: e.span(positiveStart, e.bins.Len()),
	}
	if negativeEnd < positiveStart {
		_, zero := e.bins.At(negativeEnd)
		exported.Zero = wholeCount(zero)
	}
	return exported
}

// span returns some bins of one sign as consecutive buckets.
func (e *exponential) span(from, to int) series.Span {
	offset, width := e.extent(from, to)
	span := series.Span{Offset: offset, Counts: make([]uint64, width)}
	for place := from; place < to; place++ {
		index, weight := e.bins.At(place)
		span.Counts[bucketOfBin(index)-offset] = wholeCount(weight)
	}
	return span
}

func (e *exponential) state(codec *keyed.Codec) {
	keyed.Int(codec, &e.halvings)
	e.bins.State(codec)
	if codec.Restoring() {
		codec.Require(e.halvings >= 0 && e.halvings <= mostHalvings && e.width() <= widestSpan)
	}
}
