package sampling

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// requests is tail sampling: a request's records wait until one of them is kept, or the request is quiet.
type requests struct {
	*sampler
	table *keyed.Table[request]
	// suspectUntil is how long the rest of a failed request may come, after a limit made the instance forget it.
	suspectUntil time.Duration
	leaving      candidate
}

// request is the state of one key. Its entry's Data is the held records.
type request struct {
	held int
	kept bool // a record was kept, so the rest pass
	// suspect is set if it may be the rest of a failed request that a limit made the instance forget.
	suspect bool
	// interval is the least of its records, or 0 for the option's. rule is the hash of the one that gave it, or kept the request.
	interval float64
	rule     int64
}

func (q *request) state(codec *keyed.Codec) {
	keyed.Int(codec, &q.held)
	keyed.Bool(codec, &q.kept)
	keyed.Bool(codec, &q.suspect)
	keyed.Float(codec, &q.interval)
	keyed.Int(codec, &q.rule)
}

// take leaves a request that is overdue as it is, since to wait longer drops nothing.
func (t *requests) take(c *candidate, id []byte, kept bool) operator.Fate {
	e := t.table.Find(id)
	if e == nil {
		e = t.table.Insert(id, t.now.Monotonic)
		e.Value.suspect = t.now.Monotonic < t.suspectUntil
		t.audit(id)
	}
	t.table.Touch(e, t.now.Monotonic)
	q := &e.Value
	if !q.kept && (kept || q.interval == 0 || c.interval < q.interval) {
		q.kept, q.interval, q.rule = kept, c.interval, int64(c.mark.rule())
	}
	if q.kept {
		t.release(e, byKeep, passes)
		c.rule = t.rules.byHash[uint32(q.rule)]
		return t.leave(c, passes)
	}
	if c.size > t.env.MaxRecord {
		c.r.Note(operator.ErrTooLarge)
		c.why = byLimit
		return t.leave(c, passes)
	}
	t.hasher.upstream.observe(id, c.weight, c.interval)
	t.table.Hold(e, &c.r.Entry, int64(c.mark))
	if q.held++; q.held >= t.maxRecords {
		t.out.Warn("max_records is reached; a request's held records pass undecided")
		t.release(e, byLimit, passes)
	}
	return operator.Held
}

// decide passes or drops the records of a quiet request, and forgets it.
func (t *requests) decide(e *keyed.Entry[request]) {
	q := &e.Value
	if q.interval == 0 {
		q.interval = max(1, t.interval.fixed)
	}
	chosen := randomnessOf(e.Key()).passesAt(q.interval)
	t.hasher.audit.decided(q.held, chosen)
	switch {
	case q.kept:
	case q.suspect:
		t.release(e, byLimit, passes)
	case chosen:
		t.release(e, byHash, passes)
	default:
		t.release(e, byHash, drops)
	}
	t.table.Remove(e)
}

// evict makes room. A budget holds for a backlog too, in which a request that is least used has long ended.
func (t *requests) evict(e *keyed.Entry[request]) {
	if t.budgeter != nil && e.Value.held > 0 && time.Duration(t.now.Wall-t.budgeter.endOf(e.Data)) > t.hold+time.Minute {
		t.decide(e)
	} else {
		t.giveUp(e)
	}
}

// giveUp passes a request's records undecided, and forgets it.
func (t *requests) giveUp(e *keyed.Entry[request]) {
	if e.Value.kept {
		t.suspectUntil = max(t.suspectUntil, e.Touched+t.hold+1)
	}
	t.release(e, byLimit, passes)
	t.table.Remove(e)
}

// release sends the request's records on. Only the hash makes them stand for more than they did, and leaves them to the budget.
func (t *requests) release(e *keyed.Entry[request], why reason, v verdict) {
	q, c := &e.Value, &t.leaving
	if q.held == 0 {
		return
	}
	*c = candidate{run: e.Data, records: q.held, why: why, interval: q.interval, byHash: why == byHash, rule: t.rules.byHash[uint32(q.rule)]}
	if v == passes && t.rateKey != nil {
		c.weight = t.weightOfRun(c)
	}
	if v == passes && why == byHash && t.budgeter != nil {
		v = t.budgeter.takeRequest(c)
	}
	t.leave(c, v)
	e.Data, q.held = e.Data[:0], 0
	t.table.Shrink(e)
}
