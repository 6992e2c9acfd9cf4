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

func (s *counting) addPattern(words []string) error {
	if len(words) < 2 || len(words) > 3 {
		return errors.New("must be NAME LOW HIGH, or NAME LOW for the last")
	}
	last := len(s.patterns) - 1
	if last >= 0 && math.IsInf(s.patterns[last].high, 1) {
		if s.patterns[last].lacksName() {
			return errors.New("follows a pattern that has no NAME; write each as NAME LOW HIGH, such as fast 0 100")
		}
		return fmt.Errorf("follows %q, which has no HIGH; only the last pattern may omit it", s.patterns[last].name)
	}
	bounds := []float64{0, math.Inf(1)}
	for i, word := range words[1:] {
		var ok bool
		bounds[i], ok = parseBound(word)
		if !ok {
			return fmt.Errorf("%q is not a bound; write a number such as 100, -0.5 or 1.5k", word)
		}
	}
	added := pattern{words[0], bounds[0], bounds[1]}
	switch {
	case added.low >= added.high:
		return errors.New("LOW must be less than HIGH, which is not part of the range; for the one value 404, write 404 405")
	case added.name == "" || strings.EqualFold(added.name, unmatched):
		return fmt.Errorf("%q cannot name a pattern; choose another name", added.name)
	case slices.ContainsFunc(s.patterns, func(p pattern) bool { return p.name == added.name }):
		return fmt.Errorf("an earlier pattern is called %q; choose another name", added.name)
	}
	s.patterns, s.patternBounds = append(s.patterns, added), append(s.patternBounds, words[1:]...)
	return nil
}

// parseBound reads a number that may have a suffix such as k, or be infinite.
func parseBound(word string) (float64, bool) {
	switch strings.ToLower(word) {
	case "inf", "+inf":
		return math.Inf(1), true
	case "-inf":
		return math.Inf(-1), true
	}
	return config.ParseScaled(word)
}

const megaOrMinutes = "m is 1024 × 1024 here, and not minutes or thousandths; write a number in the unit of count_key, such as 60, or 1M for a size"

// mayBeMinutes reports whether a bound ends in m, and no other shows that they are sizes.
func mayBeMinutes(bounds []string) bool {
	endsIn := func(letters string) bool {
		return slices.ContainsFunc(bounds, func(bound string) bool {
			bound = strings.TrimRight(bound, "]")
			return bound != "" && strings.Contains(letters, bound[len(bound)-1:])
		})
	}
	return endsIn("m") && !endsIn("kKMgGtT")
}

// lacksName reports whether the pattern reads like LOW HIGH, though it was taken as NAME LOW.
func (p pattern) lacksName() bool {
	low, isNumber := parseBound(p.name)
	return isNumber && low < p.low && math.IsInf(p.high, 1)
}

// warnOfPatterns names the patterns that are valid, but probably do not mean what their author did.
func (s *counting) warnOfPatterns(given *config.Given) {
	if mayBeMinutes(s.patternBounds) {
		given.Warnings = append(given.Warnings, "a bound of a pattern ends in m; "+megaOrMinutes)
	}
	for i, p := range s.patterns {
		option := fmt.Sprint("pattern", i+1)
		if !given.Has(option) {
			option = "patternZ"
		}
		earlier := s.patterns[:i]
		within := slices.IndexFunc(earlier, func(e pattern) bool { return e.low == p.low || e.high == p.high })
		switch {
		case p.lacksName():
			given.Warnf(option, "is a range called %q that takes %v and more; if you meant LOW and HIGH, put a NAME before them", p.name, p.low)
		case covers(earlier, p):
			given.Warnf(option, "never counts, because the first match wins and earlier patterns take its whole range; put it before them")
		case within >= 0:
			given.Warnf(option, "leaves out the values that %q takes, because a record counts only in its first match; "+
				"give them separate ranges, or use metric_name and buckets for cumulative buckets as in Prometheus", earlier[within].name)
		}
	}
}

// covers reports whether every number of p is in one of the patterns.
func covers(patterns []pattern, p pattern) bool {
	for from := p.low; from < p.high; {
		at := match(patterns, from)
		if at == len(patterns) {
			return false
		}
		from = patterns[at].high
	}
	return true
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

// rangeOf returns the index of the sample's pattern, or len(patterns) if it is unmatched.
func (s *counting) rangeOf(sample sample) int {
	if !sample.isNumber {
		return len(s.patterns)
	}
	return match(s.patterns, sample.value)
}

func (s *counting) patternName(i int) string {
	if i == len(s.patterns) {
		return unmatched
	}
	return s.patterns[i].name
}
