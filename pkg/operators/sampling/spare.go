package sampling

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// spare is the last record that a unit's budget refused. If no other follows,
// it passes with the weight of those dropped before it, which would otherwise
// be lost whenever a burst ends in silence.
type spare struct {
	weight  float64
	refused time.Duration // by its unit's time
}

func (p *spare) state(codec *keyed.Codec) {
	keyed.Float(codec, &p.weight)
	keyed.Int(codec, &p.refused)
}

func (s *sampler) keepsSpares() bool { return s.maxRate > 0 && s.rateKey != nil && !s.env.InPlace }

// spareWait is how long a token takes to come.
func (s *sampler) spareWait() time.Duration {
	if s.maxRate == 0 {
		return 0
	}
	return time.Duration(float64(time.Minute) / s.bucketRate())
}

// waitingSpare returns the spare of the unit in s.key, after passing it if it is due.
func (s *sampler) waitingSpare(unitTime time.Duration, out operator.Emitter) *keyed.Entry[spare] {
	e := s.spares.Find(s.key)
	if e != nil && unitTime-e.Value.refused > s.spareWait() {
		s.passSpare(e, operator.PassedByCount, out)
		return nil
	}
	return e
}

// holdSpare makes the record the spare of the unit in s.key, in place of e, which may be nil.
func (s *sampler) holdSpare(now operator.Now, r *record.Record, value spare, e *keyed.Entry[spare], out operator.Emitter) {
	if e == nil {
		e = s.spares.Insert(s.key, now.Monotonic)
	} else {
		s.settle(operator.Dropped, 1, out)
		s.spares.Touch(e, now.Monotonic)
	}
	e.Data, e.Value = e.Data[:0], value
	s.spares.Hold(e, &r.Entry, s.mark)
}

func (s *sampler) passSpare(e *keyed.Entry[spare], why operator.Reason, out operator.Emitter) {
	u := &s.shared
	if owner := s.units.Find(e.Key()); owner != nil {
		u = &owner.Value
	}
	u.pending = max(0, u.pending-e.Value.weight)
	u.bucket.refill(e.Value.refused+s.spareWait(), s.bucketRate())
	u.bucket.spend(s.bucketRate())
	held, _ := e.First()
	s.emit(&held, e.Value.weight, out)
	s.settle(operator.Passed, 1, out)
	out.Count(why, 1)
	s.spares.Remove(e)
}

// dropSpare leaves its weight with the unit, for the record that passes in its place.
func (s *sampler) dropSpare(e *keyed.Entry[spare], out operator.Emitter) {
	s.settle(operator.Dropped, 1, out)
	s.spares.Remove(e)
}
