package soak

import (
	"math/bits"
	"math/rand/v2"
	"testing"
)

// factorSet has a bit for each of some factors.
type factorSet uint

// everySetOf returns all the sets of that many factors.
func everySetOf(size int) (sets []factorSet) {
	for set := range factorSet(1 << factorCount) {
		if bits.OnesCount(uint(set)) == size {
			sets = append(sets, set)
		}
	}
	return sets
}

// combination names the values that a case has for a set of factors.
func (c matrixCase) combination(set factorSet) (key uint64) {
	for f, value := range c {
		if set&(1<<f) != 0 {
			key |= uint64(value+1) << (4 * f)
		}
	}
	return key
}

// cover returns few cases in which each set of factors takes every combination of values that it can.
// It is greedy: from many random cases, it takes those first that add the most. The result is always the same.
func cover(sets []factorSet) (chosen []matrixCase) {
	type candidate struct {
		matrixCase
		addsAtMost int
	}
	random, covered := rand.New(rand.NewPCG(1, 2)), map[uint64]bool{}
	var candidates []candidate
	for len(candidates) < 30_000 {
		if c := randomCase(random); c.possible() {
			candidates = append(candidates, candidate{c, len(sets)})
		}
	}
	for wanted := len(sets); wanted > 0; wanted-- {
		for i := range candidates {
			c := &candidates[i]
			if c.addsAtMost < wanted {
				continue
			}
			c.addsAtMost = 0
			for _, set := range sets {
				if !covered[c.combination(set)] {
					c.addsAtMost++
				}
			}
			if c.addsAtMost == wanted {
				chosen = append(chosen, c.matrixCase)
				for _, set := range sets {
					covered[c.combination(set)] = true
				}
			}
		}
	}
	return chosen
}

func randomCase(random *rand.Rand) (c matrixCase) {
	for f := range c {
		c[f] = random.IntN(len(factors[f]))
	}
	return c
}

func TestTheMatrixLeavesOutNoPair(t *testing.T) {
	pairs, covered, random := everySetOf(2), map[uint64]bool{}, rand.New(rand.NewPCG(3, 4))
	for _, c := range cover(pairs) {
		for _, pair := range pairs {
			covered[c.combination(pair)] = true
		}
	}
	for range 10_000 {
		c := randomCase(random)
		for _, pair := range pairs {
			if c.possible() && !covered[c.combination(pair)] {
				t.Fatalf("no case has the factors %b of %v", pair, c)
			}
		}
	}
}
