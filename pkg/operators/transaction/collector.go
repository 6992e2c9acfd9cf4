package transaction

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// progress is the state of an open transaction. Its entry's Data is the first
// record, held whole, and then the bodies of the others.
type progress struct {
	// records is 0 after a limit has cut the transaction, while it waits to continue.
	records          int
	earliest, latest int64                  // event times
	previous, next   *keyed.Entry[progress] // in its document, under use_document_marker
}

type transaction = keyed.Entry[progress]

// reason is why a transaction closed.
type reason string

const (
	ended       reason = ""
	timedOut    reason = "timeout"
	restarted   reason = "restarted"
	documentEnd reason = "document"
	shutdown    reason = "shutdown"
	maxRecords  reason = "max_records"
	maxSize     reason = "max_size"
	maxDuration reason = "max_duration"
	evicted     reason = "evicted"
)

func (r reason) isLimit() bool {
	return r == maxRecords || r == maxSize || r == maxDuration || r == evicted
}

var errOverMaxSize = &record.Error{Code: operator.ErrTooLarge.Code,
	Message: "a record is too large to hold, at over max_size; it goes on unchanged"}

// contentsOf returns the transaction's first record, and the bodies of all its records, one after another.
func contentsOf(t *transaction) (first keyed.Held, bodies []byte) {
	first, others := t.First()
	return first, t.Data[len(t.Data)-len(others)-len(first.Body()):]
}

type collector struct {
	*settings
	env       operator.Env
	open      *keyed.Table[progress]
	documents *keyed.Table[document] // by the tag of a transaction's first record
	result    resultWriter
	key, text []byte
}

func (s *settings) Build(env operator.Env) operator.Operator {
	return &collector{
		settings: s, env: env,
		open:      keyed.NewTable[progress](env.Budget),
		documents: newDocuments(),
		result:    newResultWriter(s),
	}
}

func (c *collector) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	if c.IsMarker(r) {
		c.EndDocument(now, r.Tag, out)
		return operator.Unused
	}
	var missing int
	c.key, missing = c.AppendKey(record.Reuse(c.key), r, c.groupBy)
	if missing >= 0 {
		return operator.Unused
	}
	t := c.open.Find(c.key)
	starts := c.start.matches(r, &c.text)
	mayOpen := starts || len(c.start) == 0
	if t == nil && !mayOpen {
		return operator.Unused
	}
	if invalid := c.cannotHold(r); invalid != nil {
		r.Note(invalid)
		return operator.Unused
	}
	at := c.env.EventTime(r)
	if t != nil {
		t = c.closeBefore(now, t, at, starts, out)
	}
	if t != nil && !c.hasRoom(t, r) {
		t = c.cut(now, t, maxSize, out)
	}
	if t == nil && !mayOpen {
		return operator.Unused
	}
	if t == nil {
		t = c.open.Insert(c.key, now.Monotonic)
	}
	c.add(now, t, r, at)
	fate := operator.Held
	if c.keepInput {
		out.Keep()
		fate = operator.Passed
	}
	if c.end.matches(r, &c.text) {
		c.close(t, ended, out)
	} else if t.Value.records >= c.maxRecords {
		c.cut(now, t, maxRecords, out)
	}
	return fate
}

func (c *collector) cannotHold(r *record.Record) *record.Error {
	if len(r.Body()) > c.maxSize {
		return errOverMaxSize
	}
	return c.env.CannotWrap(r)
}

func (c *collector) hasRoom(t *transaction, r *record.Record) bool {
	room := c.maxSize - len(r.Body())
	if len(t.Data) <= room || t.Value.records == 0 {
		return true
	}
	_, bodies := contentsOf(t)
	return len(bodies) <= room
}

// closeBefore closes the transaction if the key's next record does not belong
// to it, and returns what is left open.
func (c *collector) closeBefore(now operator.Now, t *transaction, at int64, starts bool, out operator.Emitter) *transaction {
	p := &t.Value
	// Live, a tick would have cut it before this record came. A replay has no ticks.
	if deadline := p.earliest + int64(c.maxDuration); c.maxDuration > 0 && at > deadline &&
		(c.timeout == 0 || deadline < p.latest+int64(c.timeout)) {
		if c.cut(now, t, maxDuration, out) == nil {
			return nil
		}
	}
	switch {
	case c.timeout > 0 && at-p.latest > int64(c.timeout):
		c.close(t, timedOut, out)
	case starts:
		c.close(t, restarted, out)
	case c.maxDuration > 0 && p.records > 0 && p.latest-at > int64(c.maxDuration):
		return c.cut(now, t, maxDuration, out)
	default:
		return t
	}
	return nil
}

func (c *collector) add(now operator.Now, t *transaction, r *record.Record, at int64) {
	p := &t.Value
	c.open.Touch(t, now.Monotonic)
	p.records++
	if p.records > 1 {
		c.open.Append(t, r.Body())
		p.earliest, p.latest = min(p.earliest, at), max(p.latest, at)
		return
	}
	if len(t.Data) > 0 { // it continues after a cut
		c.leaveDocument(t)
		c.open.Renew(t, now.Monotonic)
	}
	t.Data, p.earliest, p.latest = t.Data[:0], at, at
	c.open.Hold(t, &r.Entry, at, false)
	c.joinDocument(t)
}

func (c *collector) close(t *transaction, why reason, out operator.Emitter) {
	c.report(t, why, out)
	c.leaveDocument(t)
	c.open.Remove(t)
}

// cut closes the transaction at a limit. If opening one takes a start, the
// entry stays and is returned, so that the key's later records need none.
func (c *collector) cut(now operator.Now, t *transaction, why reason, out operator.Emitter) *transaction {
	if len(c.start) == 0 {
		c.close(t, why, out)
		return nil
	}
	c.report(t, why, out)
	_, others := t.First()
	t.Data, t.Value.records = t.Data[:len(t.Data)-len(others)], 0
	c.open.Shrink(t)
	c.open.Renew(t, now.Monotonic)
	return t
}

func (c *collector) report(t *transaction, why reason, out operator.Emitter) {
	if t.Value.records == 0 {
		return
	}
	c.result.write(t, why, out)
	if !c.keepInput {
		out.Settle(operator.Absorbed, t.Value.records)
	}
}

func (c *collector) Due(operator.Now) time.Duration {
	return min(c.open.QuietAt(c.timeout), c.tooOldAt())
}

func (c *collector) tooOldAt() time.Duration {
	if c.maxDuration == 0 || c.open.Len() == 0 {
		return keyed.Never
	}
	return c.open.Oldest().Born + c.maxDuration + 1
}

func (c *collector) Expire(now operator.Now, out operator.Emitter) {
	if c.open.QuietAt(c.timeout) <= c.tooOldAt() {
		c.close(c.open.LeastUsed(), timedOut, out)
	} else {
		c.cut(now, c.open.Oldest(), maxDuration, out)
	}
}

func (c *collector) Evict(_ operator.Now, out operator.Emitter) bool {
	t := c.open.LeastUsed()
	if t != nil {
		c.close(t, evicted, out)
		out.Evicted()
	}
	return t != nil
}

func (c *collector) Drain(_ operator.Now, out operator.Emitter) bool {
	t := c.open.Oldest()
	if t != nil {
		c.close(t, shutdown, out)
	}
	return t != nil
}

func (c *collector) State(_ operator.Now, codec *keyed.Codec) {
	c.open.State(codec, func(t *transaction) {
		keyed.Int(codec, &t.Value.records)
		keyed.Int(codec, &t.Value.earliest)
		keyed.Int(codec, &t.Value.latest)
	})
	if codec.Restoring() {
		for t := range c.open.All() {
			c.joinDocument(t)
		}
	}
}
