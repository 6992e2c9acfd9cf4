package numericcounter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/pkg/record"
)

type quantile struct {
	name string
	rank float64
}

func (s *settings) setQuantiles(words []string) error {
	for _, word := range words {
		n, ok := record.ParseNumber([]byte(word))
		if !ok || n.Float < 0 || n.Float > 1 {
			return fmt.Errorf("%q is not a quantile; write numbers from 0 to 1, such as 0.5 0.99", word)
		}
		percent := strings.TrimRight(strings.TrimRight(strconv.FormatFloat(n.Float*100, 'f', 8, 64), "0"), ".")
		added := quantile{"p" + strings.ReplaceAll(percent, ".", "_"), n.Float}
		if slices.ContainsFunc(s.quantiles, func(q quantile) bool { return q.name == added.name }) {
			return fmt.Errorf("%s is asked for twice; remove one", added.name)
		}
		s.quantiles = append(s.quantiles, added)
	}
	return nil
}

// sketch is a DDSketch (Masson, Rim and Lee, 2019): bins whose width grows with
// the value, so each value is known to within a fixed relative error. Only the
// bins in use are stored, in order, so its size can be charged exactly.
type sketch []bin

type bin struct {
	index  int64
	weight float64
}

const (
	binSize = 16
	// relativeError leaves a margin under the promised 1% for rounding.
	relativeError = 0.009
	growth        = (1 + relativeError) / (1 - relativeError)
	// indexOffset keeps the index of every positive float above 0, which is zero's.
	indexOffset = 1 << 16
)

var logGrowth = math.Log(growth)

// binOf numbers the bins in the order of their values. These numbers are saved in store_file.
func binOf(value float64) int64 {
	switch {
	case value > 0:
		return int64(math.Ceil(math.Log(value)/logGrowth)) + indexOffset
	case value < 0:
		return -binOf(-value)
	}
	return 0
}

func valueOf(index int64) float64 {
	switch {
	case index > 0:
		return math.Exp(float64(index-indexOffset-1)*logGrowth) * (1 + relativeError)
	case index < 0:
		return -valueOf(-index)
	}
	return 0
}

func (s *sketch) add(value, weight float64) {
	index := binOf(value)
	at, found := slices.BinarySearchFunc(*s, index, func(b bin, index int64) int { return cmp.Compare(b.index, index) })
	if !found {
		*s = slices.Insert(*s, at, bin{index: index})
	}
	(*s)[at].weight += weight
}

// quantile returns the least value that has rank of the total weight at or below it.
func (s sketch) quantile(rank, total float64) float64 {
	// 0.07 × 100 is a little over 7 in floats, which must not select the eighth value.
	wanted := rank * total * (1 - 1e-12)
	for _, b := range s {
		wanted -= b.weight
		if wanted <= 0 {
			return valueOf(b.index)
		}
	}
	return valueOf(s[len(s)-1].index)
}
