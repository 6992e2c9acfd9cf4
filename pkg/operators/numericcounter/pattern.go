package numericcounter

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"weir/pkg/config"
)

// unmatched names the records that no pattern takes.
const unmatched = "unmatched"

// pattern takes the numbers from low up to, but not including, high.
type pattern struct {
	name      string
	low, high float64
}

func (s *settings) addPattern(words []string) error {
	if len(words) < 2 || len(words) > 3 {
		return errors.New("must be NAME LOW HIGH, or NAME LOW for the last")
	}
	if last := len(s.patterns) - 1; last >= 0 && math.IsInf(s.patterns[last].high, 1) {
		return fmt.Errorf("follows %q, which has no HIGH; only the last pattern may omit it", s.patterns[last].name)
	}
	bounds := []float64{0, math.Inf(1)}
	for i, word := range words[1:] {
		var ok bool
		bounds[i], ok = config.ParseScaled(word)
		if !ok {
			return fmt.Errorf("%q is not a bound; write a number such as 100, -0.5 or 1.5k", word)
		}
	}
	added := pattern{words[0], bounds[0], bounds[1]}
	switch {
	case added.low >= added.high:
		return errors.New("LOW must be less than HIGH")
	case added.name == "" || strings.EqualFold(added.name, unmatched):
		return fmt.Errorf("%q cannot name a pattern; choose another name", added.name)
	case slices.ContainsFunc(s.patterns, func(p pattern) bool { return p.name == added.name }):
		return fmt.Errorf("an earlier pattern is called %q; choose another name", added.name)
	}
	s.patterns = append(s.patterns, added)
	return nil
}

// match returns the index of the first pattern that takes n, or len(patterns).
func match(patterns []pattern, n float64) int {
	for i := range patterns {
		if patterns[i].low <= n && n < patterns[i].high {
			return i
		}
	}
	return len(patterns)
}
