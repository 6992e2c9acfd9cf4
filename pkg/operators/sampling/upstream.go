package sampling

import (
	"math"

	"weir/pkg/keyed"
)

// upstream works out what the hash must multiply a weight by. That depends on
// whether the weight came from a hash of the same key: such a tier of M has
// already dropped what this tier of N would, so the factor is N/M and not N.
//
// Records carry only a number, but their ids tell. After a tier of M, every id
// passes at M. After any other sampling, half of the ids fail at 2.
type upstream struct {
	// unhashed has bit w%256 set once a record of weight w had an id that fails at w.
	unhashed [4]int64
	// interval is M: the largest at which the ids of all such records passed, or 0 before the first.
	interval int64
	// What passed of those records. Where they come from several kinds of tier at once, only this is right.
	trials
	weight, passedWeight float64
	sawWeights           bool
}

func (u *upstream) state(codec *keyed.Codec) {
	for i := range u.unhashed {
		keyed.Int(codec, &u.unhashed[i])
	}
	keyed.Int(codec, &u.interval)
	for _, f := range [...]*float64{&u.ids, &u.passed, &u.weight, &u.passedWeight} {
		keyed.Float(codec, f)
	}
}

func (u *upstream) bit(weight float64) (word *int64, mask int64) {
	place := uint64(weight) % uint64(64*len(u.unhashed))
	return &u.unhashed[place/64], 1 << (place % 64)
}

// onlyHashed reports whether all records of this weight may have it from a hash of the same key alone.
func (u *upstream) onlyHashed(weight float64) bool {
	word, mask := u.bit(weight)
	return *word&mask == 0
}

// observe takes a record that the hash is to decide.
func (u *upstream) observe(id []byte, weight, interval float64) {
	if weight <= 1 {
		return
	}
	u.sawWeights = true
	largest := randomnessOf(id).largestInterval()
	if word, mask := u.bit(weight); float64(largest) < weight {
		*word |= mask
	}
	if u.onlyHashed(weight) {
		return
	}
	if u.interval == 0 || largest < u.interval {
		u.interval = largest
	}
	if u.enough(interval) { // so that a change in the earlier tiers is followed
		u.ids, u.passed, u.weight, u.passedWeight = u.ids/2, u.passed/2, u.weight/2, u.passedWeight/2
	}
	chosen := randomnessOf(id).passesAt(interval)
	u.add(id, chosen)
	u.weight += weight
	if chosen {
		u.passedWeight += weight
	}
}

// weigh returns the weight of a record that the hash has passed.
func (u *upstream) weigh(weight, n float64) float64 {
	switch {
	case weight <= 1:
		return weight * n
	case u.onlyHashed(weight):
		return max(weight, n)
	}
	earlier := min(float64(u.interval), weight, n)
	if u.passedWeight > 0 && u.contradict(earlier/n) {
		return math.Round(weight * u.weight / u.passedWeight)
	}
	return weight * n / earlier
}
