package numericcounter

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/pkg/keyed"
	"weir/pkg/record"
)

type quantile struct {
	name string
	rank float64
}

func (s *reportSettings) setQuantiles(words []string) error {
	for _, word := range words {
		rank, ok := parseRank(word)
		if !ok || rank < 0 || rank > 1 {
			return fmt.Errorf("%q is not a quantile; write numbers from 0 to 1, such as 0.5 0.99, or percentiles, such as p50 p99", word)
		}
		percent := strings.TrimRight(strings.TrimRight(strconv.FormatFloat(rank*100, 'f', 8, 64), "0"), ".")
		added := quantile{"p" + strings.ReplaceAll(percent, ".", "_"), rank}
		if slices.ContainsFunc(s.quantiles, func(q quantile) bool { return q.name == added.name }) {
			return fmt.Errorf("%s is asked for twice; remove one", added.name)
		}
		s.quantiles = append(s.quantiles, added)
	}
	return nil
}

// parseRank reads 0.99, p99 or 99%.
func parseRank(word string) (float64, bool) {
	number := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(word), "p"), "%")
	isPercent := len(number) < len(word)
	if isPercent {
		number = strings.Replace(number, "_", ".", 1)
	}
	n, ok := record.ParseNumber([]byte(number))
	if isPercent {
		return n.Float / 100, ok
	}
	return n.Float, ok
}

// The bins of quantiles are those of a DDSketch (Masson, Rim and Lee, 2019). Their width
// grows with the value, so each value is known to within a fixed relative error.
const (
	// relativeError leaves a margin under the promised 1% for rounding.
	relativeError = 0.009
	growth        = (1 + relativeError) / (1 - relativeError)
	// indexOffset keeps the index of every positive float above 0, which is zero's.
	indexOffset = 1 << 16
)

var logGrowth = math.Log(growth)

// binOf numbers the bins in the order of their values. These numbers are saved in store_file.
func binOf(value float64) int32 {
	switch {
	case value > 0:
		return int32(math.Ceil(math.Log(value)/logGrowth)) + indexOffset
	case value < 0:
		return -binOf(-value)
	}
	return 0
}

func valueOf(index int32) float64 {
	switch {
	case index > 0:
		return math.Exp(float64(index-indexOffset-1)*logGrowth) * (1 + relativeError)
	case index < 0:
		return -valueOf(-index)
	}
	return 0
}

// quantileOf returns the least value that has rank of the total weight at or below it.
func quantileOf(sketch *keyed.Bins, rank, total float64) float64 {
	// 0.07 × 100 is a little over 7 in floats, which must not select the eighth value.
	wanted := rank * total * (1 - 1e-12)
	var index int32
	for place := range sketch.Len() {
		var weight float64
		index, weight = sketch.At(place)
		wanted -= weight
		if wanted <= 0 {
			break
		}
	}
	return valueOf(index)
}
