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
	clock       eventClock
}

func (u *unit) state(codec *keyed.Codec) {
	keyed.Int(codec, &u.position)
	keyed.Float(codec, &u.pending)
	keyed.Int(codec, &u.minuteStart)
	keyed.Int(codec, &u.inMinute)
	u.bucket.state(codec)
	u.clock.state(codec)
}

// forgetAfter is how long a unit must have been idle to give its place to a
// new one. Otherwise pods that are long gone would fill the table for ever.
const forgetAfter = 10 * time.Minute

// sharedKey stands for the shared unit. No real key is spelled so.
const sharedKey = "_overflow"

func (s *sampler) count(now operator.Now, r *record.Record, weight float64, out operator.Emitter) operator.Fate {
	u := s.unitOf(now, r, out)
	unitTime := s.timeOf(u, now, r)
	var waiting *keyed.Entry[spare]
	if s.spares.Len() > 0 {
		waiting = s.waitingSpare(unitTime, out)
	}
	u.pending += weight
	u.position++
	isNth := u.position >= s.interval
	if isNth {
		u.position = 0
	}
	why := operator.PassedByCount
	switch {
	case s.minimumRate > 0 && u.underMinimum(unitTime, s.minimumRate):
	case !isNth:
		return operator.Dropped
	case s.maxRate == 0 || u.bucket.admit(unitTime, s.bucketRate()):
	case !s.keepsSpares():
		return operator.Dropped
	case len(r.Raw) <= s.env.MaxRecord:
		s.holdSpare(now, r, spare{u.pending, unitTime}, waiting, out)
		return operator.Held
	case waiting != nil:
		waiting.Value.weight = u.pending
		return operator.Dropped
	default: // nothing could carry its weight
		r.Note(operator.ErrTooLarge)
		why = operator.PassedByLimit
	}
	if waiting != nil {
		s.dropSpare(waiting, out)
	}
	weight, u.pending = u.pending, 0
	return s.pass(r, weight, why, out)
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
	if len(s.unitFields) == 0 && s.maxRate == 0 {
		if e := s.units.LastUsed(); e != nil && (!s.unitIsTag || record.IsTagKey(e.Key(), r.Tag)) {
			e.Touched = now.Monotonic
			return &e.Value
		}
	}
	s.key = record.Reuse(s.key)
	if s.unitIsTag {
		s.key = record.AppendTagKey(s.key, r.Tag)
	}
	var missing int
	s.key, missing = r.AppendIdentifiers(s.key, s.unitFields)
	if missing >= 0 && s.hashKey == nil { // one that lacks hash_key is counted already
		out.Count(operator.MissingKey, 1)
	}
	if e := s.units.Find(s.key); e != nil {
		s.units.Touch(e, now.Monotonic)
		return &e.Value
	}
	if !s.makeRoomForUnit(now, out) {
		out.Warn("max_keys or max_memory is reached; new units share one count")
		s.key = append(s.key[:0], sharedKey...)
		return &s.shared
	}
	return &s.units.Insert(s.key, now.Monotonic).Value
}

// countsExactly reports whether every record's weight leaves with a record of its own unit. Such a
// unit can be forgotten at any time, and sharing would hide a rare line behind a common one.
func (s *sampler) countsExactly() bool { return s.interval == 1 && s.keepsSpares() }

// limitUnits leaves half of max_memory to held records, where there can be any. Requests
// get half of max_keys too, while a spare belongs to its unit and is no key of its own.
func (s *sampler) limitUnits() {
	budget := s.env.Budget
	s.maxUnits, s.maxUnitBytes = budget.MaxKeys, budget.MaxBytes
	switch {
	case s.hold > 0:
		s.maxUnits, s.maxUnitBytes = (budget.MaxKeys+1)/2, budget.MaxBytes/2
	case s.keepsSpares():
		budget.MaxKeys, s.maxUnitBytes = 2*budget.MaxKeys+1, budget.MaxBytes/2
	}
}

func (s *sampler) makeRoomForUnit(now operator.Now, out operator.Emitter) bool {
	room := s.maxUnitBytes - s.units.Cost(len(s.key))
	for room >= 0 && (s.units.Len() >= s.maxUnits || s.units.KeyBytes() > room) {
		if s.units.QuietAt(forgetAfter) > now.Monotonic {
			if !s.countsExactly() {
				return false
			}
			out.Evicted()
		}
		e := s.units.LeastUsed()
		if waiting := s.spares.Find(e.Key()); waiting != nil {
			s.passSpare(waiting, operator.PassedByLimit, out)
		}
		s.units.Remove(e)
	}
	return room >= 0
}
