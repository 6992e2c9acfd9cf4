package sampling

import (
	"time"

	"weir/pkg/keyed"
)

// bucket holds a unit to a limit of records or bytes. It is a token bucket that holds one
// minute's worth and refills in a minute, so no 60 seconds pass more than twice that.
type bucket struct {
	spent    float64 // tokens missing from a full bucket
	refilled time.Duration
	// The bucket's minutes run from when it was last full.
	minuteStart       time.Duration
	passed, mostSpent float64 // in this minute
	reached           bool    // a minute since then has passed the whole limit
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
	if now < b.refilled-2*time.Minute { // the wall clock was set back
		b.refilled, b.minuteStart, b.measuredFrom = now, now, now
	}
	if now > b.refilled {
		b.spent, b.refilled = max(0, b.spent-(now-b.refilled).Minutes()*perMinute), now
	}
	if b.spent > 0 && now-b.minuteStart < time.Minute {
		return
	}
	if b.spent == 0 {
		b.reached = false
	} else if b.passed > perMinute {
		// A load only a little over the limit would live on the bucket for many
		// minutes, so it loses the tokens that it did not need in this one.
		b.spent += max(0, perMinute*(1-strideBelow)-b.mostSpent)
	}
	b.minuteStart, b.passed, b.mostSpent = now, 0, b.spent
}

func (b *bucket) spend(cost, perMinute float64) {
	b.spent = min(b.spent+cost, max(perMinute, cost)) // a remainder that a limit passes early leaves no debt
	b.passed += cost
	b.mostSpent, b.reached = max(b.mostSpent, b.spent), b.reached || b.passed+cost > perMinute
}

// offer reports whether a record fits. One that is larger than the limit fits a bucket that is full, and leaves a debt.
func (b *bucket) offer(now time.Duration, cost, perMinute float64) bool {
	b.refill(now, perMinute)
	if elapsed := now - b.measuredFrom; elapsed >= loadPeriod || b.offered == 0 {
		b.stride = b.offered / (perMinute * max(elapsed, loadPeriod).Minutes())
		b.offered, b.measuredFrom = 0, now
	}
	b.offered += cost
	b.skipped++
	left := perMinute - b.spent
	return left >= min(cost, perMinute) && !(b.reached && left < perMinute*strideBelow && b.skipped < b.stride)
}

// admit spends the tokens of a record that fits.
func (b *bucket) admit(cost, perMinute float64) {
	b.spend(cost, perMinute)
	b.skipped = max(0, min(b.skipped-b.stride, 1))
}
