package sampling

import (
	"math"
	"math/bits"

	"weir/pkg/keyed"
)

// memory is the seconds in which a demand fades to 1/e.
const memory = 20

var fading = func() (after [8 * memory]float64) {
	for seconds := range after {
		after[seconds] = math.Exp(-float64(seconds) / memory)
	}
	return after
}()

func faded(seconds int64) float64 {
	if uint64(seconds) >= uint64(len(fading)) {
		return 0
	}
	return fading[seconds]
}

// share is what the budget knows of a kind or a tenant.
type share struct {
	// demand is the bytes that it has offered, faded to second. used is those that have passed in that second's minute.
	demand, used float64
	second       int64
	passedAt     int64 // a second, or 0
}

func (k *share) state(codec *keyed.Codec) {
	keyed.Float(codec, &k.demand)
	keyed.Float(codec, &k.used)
	keyed.Int(codec, &k.second)
	keyed.Int(codec, &k.passedAt)
}

func (k *share) moveTo(second int64) {
	if k.second/60 != second/60 {
		k.used = 0
	}
	k.demand, k.second = k.demand*faded(second-k.second), second
}

// loudness is a kind's demand for its weight. One that has not passed lately counts as quieter.
func (k *share) loudness(weight float64) float64 {
	return k.demand / weight / (1 + min(max(0, float64(k.second-k.passedAt))/30, 9))
}

type tenant struct {
	share
	weight float64
	born   int64 // a second
	// newKinds is the lines that were never seen. What it and their other groups have used is only what was beyond the allowance.
	newKinds share
	// What it has offered and in which seconds, in this minute and in the last.
	offered, lastOffered float64
	seconds, lastSeconds int64

	lag lag
	// kinds is learnt again after a restart.
	kinds spectrum
}

func (t *tenant) state(codec *keyed.Codec) {
	t.share.state(codec)
	t.newKinds.state(codec)
	for _, f := range [...]*float64{&t.weight, &t.offered, &t.lastOffered} {
		keyed.Float(codec, f)
	}
	for _, i := range [...]*int64{&t.born, &t.seconds, &t.lastSeconds, &t.lag.most, &t.lag.latest, (*int64)(&t.lag.since)} {
		keyed.Int(codec, i)
	}
}

func (t *tenant) moveTo(second int64) {
	if second == t.second {
		return
	}
	if minutes := second/60 - t.second/60; minutes != 0 {
		if minutes != 1 {
			t.offered, t.seconds = 0, 0
		}
		t.lastOffered, t.lastSeconds, t.offered, t.seconds = t.offered, t.seconds, 0, 0
	}
	t.kinds.fade(faded(second - t.second))
	t.share.moveTo(second)
	t.newKinds.moveTo(second)
}

// offer takes a record that was written in the given second.
func (t *tenant) offer(size float64, written int64) {
	written = min(max(written, t.second/60*60), t.second)
	if t.demand == 0 || written < t.born {
		t.born = written
	}
	t.demand, t.offered, t.seconds = t.demand+size*faded(t.second-written), t.offered+size, t.seconds|1<<(written%60)
}

// toCome returns the bytes that a tenant can be expected to offer in the part of the minute that is left.
func (t *tenant) toCome(left float64) float64 {
	again, isAsBefore := t.burstsToCome()
	if isAsBefore {
		return again
	}
	elapsed := 60 * (1 - left)
	rate := t.demand / max(1, (memory-0.5)*(1-faded(t.second-t.born))+elapsed-float64(t.second%60))
	if elapsed > 6 && t.lastOffered > 0 && 3*t.offered/elapsed < rate && countOf(t.lastSeconds) > mostBursts {
		rate = t.offered / elapsed // a storm has ended
	}
	return max(again, rate*(60*left+1))
}

// mostBursts is the most seconds of a minute in which a tenant writes in bursts, as a cron job does.
const mostBursts = 15

func countOf(seconds int64) int { return bits.OnesCount64(uint64(seconds)) }

// burstsToCome returns what is left of the last minute's bursts, and whether this minute has gone as that one did so far.
func (t *tenant) burstsToCome() (bytes float64, isAsBefore bool) {
	const leeway = 5 // seconds
	if t.lastSeconds == 0 || countOf(t.lastSeconds) > mostBursts || t.lastSeconds>>max(0, t.second%60-leeway) == 0 {
		return 0, false
	}
	near := t.lastSeconds
	for range leeway {
		near |= near<<1 | near>>1
	}
	return max(t.lastOffered-t.offered, 0.03*t.lastOffered), t.seconds&^near == 0 && t.offered <= 1.2*t.lastOffered
}

// isRegular reports whether a tenant has shown that it goes on writing, steadily or in the same bursts.
func (t *tenant) isRegular() bool {
	const quarter, leastSeconds = 1<<15 - 1, 3
	first, last := int64(bits.TrailingZeros64(uint64(t.seconds))), int64(bits.Len64(uint64(t.seconds)))-1
	isYoung := t.born/60 >= t.second/60-1
	if isYoung && countOf(t.seconds) >= leastSeconds && t.second%60-last <= (last-first)/2+1 {
		return true
	}
	quarters := 0
	for seconds := t.lastSeconds; seconds != 0; seconds >>= 15 {
		if seconds&quarter != 0 {
			quarters++
		}
	}
	_, isAsBefore := t.burstsToCome()
	return quarters >= 3 || isAsBefore && !isYoung
}

// spectrum is a tenant's demand, sorted by how loud the kind of each record was. A record passes with the
// probability level/loudness, so this tells what any level lets through, however many kinds there are.
type spectrum struct {
	// Each band is four times as loud as the one before.
	bands [12]struct{ bytes, perLevel float32 }
	total float32
}

func (s *spectrum) add(size, loudness float64) {
	band := &s.bands[min(bits.Len64(uint64(loudness)>>4)/2, len(s.bands)-1)]
	band.bytes, band.perLevel, s.total = band.bytes+float32(size), band.perLevel+float32(size/loudness), s.total+float32(size)
}

func (s *spectrum) fade(by float64) {
	s.total = 0
	for i := range s.bands {
		band := &s.bands[i]
		band.bytes, band.perLevel = band.bytes*float32(by), band.perLevel*float32(by)
		s.total += band.bytes
	}
}

// passing returns the part of the demand that a level lets through.
func (s *spectrum) passing(level float64) float64 {
	var bytes float32
	for _, band := range s.bands {
		bytes += min(band.bytes, float32(level)*band.perLevel)
	}
	return float64(bytes / s.total)
}
