package sampling

import (
	"bytes"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// request is the state of tail sampling for one key. Its entry's Data is the held records.
type request struct {
	held int
	kept bool // a record met keep, so the rest pass
	// suspect is set if it may be the rest of a failed request that a limit made the instance forget.
	suspect bool
}

func (q *request) state(codec *keyed.Codec) {
	keyed.Int(codec, &q.held)
	keyed.Bool(codec, &q.kept)
	keyed.Bool(codec, &q.suspect)
}

// holdBack leaves a request that is overdue as it is, since to wait longer drops nothing.
func (s *sampler) holdBack(now operator.Now, r *record.Record, id []byte, kept bool, weight float64, out operator.Emitter) operator.Fate {
	e := s.requestOf(now, id)
	s.requests.Touch(e, now.Monotonic)
	q := &e.Value
	q.kept = q.kept || kept
	if q.kept {
		s.release(e, operator.PassedByKeep, out)
		return s.pass(r, weight, operator.PassedByKeep, out)
	}
	if len(r.Raw) > s.env.MaxRecord {
		r.Note(operator.ErrTooLarge)
		return s.pass(r, weight, operator.PassedByLimit, out)
	}
	s.upstream.observe(id, weight, s.interval)
	s.requests.Hold(e, &r.Entry, s.mark)
	q.held++
	if q.held >= s.maxRecords {
		out.Warn("max_records is reached; a request's held records pass undecided")
		s.release(e, operator.PassedByLimit, out)
	}
	return operator.Held
}

func (s *sampler) requestOf(now operator.Now, id []byte) *keyed.Entry[request] {
	e := s.requests.Find(id) // nearly every id is spelled as its key is
	if e != nil {
		return e
	}
	s.key = appendRequestKey(record.Reuse(s.key), id)
	if !bytes.Equal(s.key, id) {
		e = s.requests.Find(s.key)
	}
	if e == nil {
		e = s.requests.Insert(s.key, now.Monotonic)
		e.Value.suspect = now.Monotonic < s.suspectUntil
		s.auditID(id)
	}
	return e
}

// decideByHash passes or drops the records of a quiet request, and forgets it.
func (s *sampler) decideByHash(e *keyed.Entry[request], out operator.Emitter) {
	passes := s.hashPasses(e.Key())
	s.audit.decided(e.Value.held, passes)
	switch {
	case e.Value.kept:
		s.release(e, operator.PassedByKeep, out)
	case e.Value.suspect:
		s.release(e, operator.PassedByLimit, out)
	case passes:
		s.release(e, operator.PassedByHash, out)
	default:
		s.settle(operator.Dropped, e.Value.held, out)
	}
	s.requests.Remove(e)
}

// giveUp passes a request's records undecided, and forgets it.
func (s *sampler) giveUp(e *keyed.Entry[request], out operator.Emitter) {
	if e.Value.kept {
		s.suspectUntil = max(s.suspectUntil, e.Touched+s.hold+1)
	}
	s.release(e, operator.PassedByLimit, out)
	s.requests.Remove(e)
}

// release passes the request's records. Only the hash makes them stand for more than they did.
func (s *sampler) release(e *keyed.Entry[request], why operator.Reason, out operator.Emitter) {
	for held := range e.Records() {
		weight := s.weightOf(&held)
		if why == operator.PassedByHash {
			weight = s.upstream.weigh(weight, s.interval)
		}
		s.emit(&held, weight, out)
	}
	s.settle(operator.Passed, e.Value.held, out)
	out.Count(why, e.Value.held)
	e.Data, e.Value.held = e.Data[:0], 0
	s.requests.Shrink(e)
}

// Remembers is true while a failed request that was given up may have more lines to come.
func (s *sampler) Remembers(now operator.Now) bool {
	return s.interval > 1 && now.Monotonic < s.suspectUntil
}
