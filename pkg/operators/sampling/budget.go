package sampling

import (
	"time"

	"weir/pkg/keyed"
)

// bucket holds a unit to its budget. It is a token bucket that holds one
// minute's budget and refills in a minute, so no 60 seconds pass more than twice that.
type bucket struct {
	spent    float64 // tokens missing from a full bucket
	refilled time.Duration
	// The bucket's minutes run from when it was last full.
	minuteStart       time.Duration
	passed, mostSpent float64 // in this minute
	reached           bool    // a minute since then has passed the whole budget
	// The stride spreads the last tokens evenly over the load. Without it they
	// would all go to the first records of each chunk.
	stride, skipped float64
	offered         float64
	measuredFrom    time.Duration
}

const (
	// loadPeriod is how long the load is measured for the next stride.
	loadPeriod = 10 * time.Second
	// strideBelow is the part of the bucket that is left when the stride starts to apply.
	strideBelow = 1.0 / 8
)

func (b *bucket) state(codec *keyed.Codec) {
	keyed.Int(codec, &b.refilled)
	keyed.Int(codec, &b.minuteStart)
	keyed.Bool(codec, &b.reached)
	keyed.Int(codec, &b.measuredFrom)
	for _, f := range [...]*float64{&b.spent, &b.passed, &b.mostSpent, &b.stride, &b.skipped, &b.offered} {
		keyed.Float(codec, f)
	}
}

func (b *bucket) refill(now time.Duration, perMinute float64) {
	if now > b.refilled {
		b.spent, b.refilled = max(0, b.spent-(now-b.refilled).Minutes()*perMinute), now
	}
	if b.spent > 0 && now-b.minuteStart < time.Minute {
		return
	}
	if b.spent == 0 {
		b.reached = false
	} else if b.passed > perMinute {
		// A load only a little over the budget would live on the bucket for many
		// minutes, so it loses the tokens that it did not need in this one.
		b.spent += max(0, perMinute*(1-strideBelow)-b.mostSpent)
	}
	b.minuteStart, b.passed, b.mostSpent = now, 0, b.spent
}

func (b *bucket) spend(perMinute float64) {
	b.spent = min(b.spent+1, perMinute) // a spare that a limit passes early leaves no debt
	b.passed++
	b.mostSpent, b.reached = max(b.mostSpent, b.spent), b.reached || b.passed >= perMinute
}

// admit reports whether a record fits the budget, and if so spends a token.
func (b *bucket) admit(now time.Duration, perMinute float64) bool {
	b.refill(now, perMinute)
	if elapsed := now - b.measuredFrom; elapsed >= loadPeriod || b.offered == 0 {
		b.stride = b.offered / (perMinute * max(elapsed, loadPeriod).Minutes())
		b.offered, b.measuredFrom = 0, now
	}
	b.offered++
	b.skipped++
	if left := perMinute - b.spent; left < 1 || b.reached && left < perMinute*strideBelow && b.skipped < b.stride {
		return false
	}
	b.spend(perMinute)
	b.skipped = max(0, min(b.skipped-b.stride, 1))
	return true
}

// bucketRate is the budget that is left after the records which always pass.
func (s *settings) bucketRate() float64 { return float64(s.maxRate - s.minimumRate) }
