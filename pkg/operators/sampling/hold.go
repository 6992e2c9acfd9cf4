package sampling

import (
	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// request is the state of tail sampling for one key. Its entry's Data is the held records.
type request struct {
	held   int
	kept   bool  // a record met keep, so the rest pass
	latest int64 // event time
}

func (q *request) state(codec *keyed.Codec) {
	keyed.Int(codec, &q.held)
	keyed.Bool(codec, &q.kept)
	keyed.Int(codec, &q.latest)
}

// mostHeld is the number of records at which the hash decides without waiting for quiet.
const mostHeld = 1000

func (s *sampler) holdBack(now operator.Now, r *record.Record, id []byte, kept bool, weight float64, out operator.Emitter) operator.Fate {
	at := s.env.EventTime(r)
	e := s.requests.Find(id)
	if e != nil && at-e.Value.latest > int64(s.hold) {
		s.decideByHash(e, out)
		e = nil
	}
	if e == nil {
		e = s.requests.Insert(id, now.Monotonic)
	}
	s.requests.Touch(e, now.Monotonic)
	q := &e.Value
	q.latest = max(q.latest, at)
	if kept && !q.kept {
		q.kept = true
		s.passUndecided(e, out)
	}
	if q.kept {
		return s.pass(r, weight, out)
	}
	if invalid := s.env.CannotWrap(r); invalid != nil {
		r.Note(invalid)
		return s.pass(r, weight, out)
	}
	s.requests.Hold(e, &r.Entry, at, false)
	q.held++
	if q.held >= mostHeld {
		s.decideByHash(e, out)
	}
	return operator.Held
}

// decideByHash passes or drops the request's records, and forgets it.
func (s *sampler) decideByHash(e *keyed.Entry[request], out operator.Emitter) {
	if hashPasses(e.Key(), s.interval) {
		s.release(e, float64(s.interval), out)
	} else {
		s.settle(operator.Dropped, e.Value.held, out)
	}
	s.requests.Remove(e)
}

// passUndecided passes the request's records, each standing for no more than it did.
func (s *sampler) passUndecided(e *keyed.Entry[request], out operator.Emitter) {
	s.release(e, 0, out)
	e.Data, e.Value.held = e.Data[:0], 0
	s.requests.Shrink(e)
}

func (s *sampler) release(e *keyed.Entry[request], leastWeight float64, out operator.Emitter) {
	for held := range e.Records() {
		weight := 1.0
		if s.rateKey != nil {
			weight, _ = s.rateKey.Lookup(held.Body()).Weight()
		}
		s.emit(&held.Entry, max(weight, leastWeight), out)
	}
	s.settle(operator.Passed, e.Value.held, out)
}
