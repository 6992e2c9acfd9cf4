package sampling

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// unit is the state of sampling by count.
type unit struct {
	position int     // records since the last Nth
	pending  float64 // the weight of the records since the last that passed
	// The unit's minute, and how many records the minimum rate has passed in it.
	minuteStart time.Duration
	inMinute    int
	bucket      bucket
}

func (u *unit) state(codec *keyed.Codec) {
	keyed.Int(codec, &u.position)
	keyed.Float(codec, &u.pending)
	keyed.Int(codec, &u.minuteStart)
	keyed.Int(codec, &u.inMinute)
	u.bucket.state(codec)
}

// forgetAfter is how long a unit must have been idle to give its place to a
// new one. Otherwise pods that are long gone would fill the table for ever.
const forgetAfter = 10 * time.Minute

// sharedKey stands for the shared unit. No real key is spelled so.
const sharedKey = "_overflow"

func (s *sampler) count(now operator.Now, r *record.Record, weight float64, out operator.Emitter) operator.Fate {
	u := s.unitOf(now, r, out)
	var waiting *keyed.Entry[spare]
	if s.spares.Len() > 0 {
		waiting = s.waitingSpare(now, out)
	}
	u.pending += weight
	u.position++
	isNth := u.position >= s.interval
	if isNth {
		u.position = 0
	}
	switch {
	case s.minimumRate > 0 && u.underMinimum(now.Monotonic, s.minimumRate):
	case !isNth:
		return operator.Dropped
	case s.maxRate > 0 && !u.bucket.admit(now.Monotonic, s.bucketRate()):
		return s.holdSpare(now, r, u, waiting, out)
	}
	if waiting != nil {
		s.dropSpare(waiting, out)
	}
	weight, u.pending = u.pending, 0
	return s.pass(r, weight, out)
}

func (u *unit) underMinimum(now time.Duration, minimum int) bool {
	if u.inMinute == 0 || now-u.minuteStart >= time.Minute {
		u.minuteStart, u.inMinute = now, 0
	}
	if u.inMinute == minimum {
		return false
	}
	u.inMinute++
	return true
}

// unitOf returns the record's unit, and under a budget leaves its key in s.key.
func (s *sampler) unitOf(now operator.Now, r *record.Record, out operator.Emitter) *unit {
	// A chunk has one tag, so the last unit is nearly always the one. Only a budget needs the key.
	if e := s.units.LastUsed(); e != nil && s.unitField == nil && s.maxRate == 0 && (!s.unitIsTag || record.IsTagKey(e.Key(), r.Tag)) {
		e.Touched = now.Monotonic
		return &e.Value
	}
	s.key = record.Reuse(s.key)
	if s.unitIsTag {
		s.key = record.AppendTagKey(s.key, r.Tag)
	} else if s.unitField != nil {
		s.key = r.Get(s.unitField).AppendKey(s.key)
	}
	e := s.units.Find(s.key)
	if e != nil {
		s.units.Touch(e, now.Monotonic)
		return &e.Value
	}
	for !s.hasRoomForUnit() {
		if s.units.QuietAt(forgetAfter) > now.Monotonic {
			out.Warn("max_keys or max_memory is reached; new units share one count")
			s.key = append(s.key[:0], sharedKey...)
			return &s.shared
		}
		s.units.Remove(s.units.LeastUsed())
	}
	return &s.units.Insert(s.key, now.Monotonic).Value
}

// hasRoomForUnit leaves half of the limits to held records, where there can be any.
func (s *sampler) hasRoomForUnit() bool {
	maxKeys, maxBytes := s.env.Budget.MaxKeys, s.env.Budget.MaxBytes
	if s.hold > 0 || s.keepsSpares() {
		maxKeys, maxBytes = (maxKeys+1)/2, maxBytes/2
	}
	return s.units.Len() < maxKeys && s.units.KeyBytes()+s.units.Cost(len(s.key)) <= maxBytes
}
