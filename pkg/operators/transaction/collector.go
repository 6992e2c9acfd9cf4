package transaction

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// progress is the state of an open transaction. Its entry's Data is the held records.
type progress struct {
	// records is 0 after a limit has cut the transaction, while it waits to continue.
	records          int
	earliest, latest int64                  // event times
	previous, next   *keyed.Entry[progress] // in its document, under use_document_marker
	extent           *extent                // not saved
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

// isNatural reports whether a session that has no end option may be over for this reason.
func (r reason) isNatural() bool { return r == timedOut || r == restarted || r == documentEnd }

type collector struct {
	*settings
	env       operator.Env
	open      *keyed.Table[progress]
	documents *keyed.Table[document] // by the tag of a transaction's first record
	result    *resultWriter
	key       []byte
}

func (s *settings) Build(env operator.Env) operator.Operator {
	return &collector{
		settings: s, env: env,
		open:      keyed.NewTable[progress](env.Budget),
		documents: newDocuments(),
		result:    newResultWriter(s, &env),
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
		out.Count(operator.MissingKey, 1)
		return operator.Unused
	}
	t := c.closeOverdue(now, c.open.Find(c.key), out)
	starts := c.start.matches(r)
	mayOpen := starts || !c.start.isSet()
	if t == nil && !mayOpen {
		return operator.Unused
	}
	if invalid := c.cannotHold(r); invalid != nil {
		r.Note(invalid)
		return operator.Unused
	}
	at := c.env.Clock.EventTime(r)
	if t != nil {
		t = c.closeBefore(now, t, at, starts, out)
	}
	if t == nil && !mayOpen {
		return operator.Unused
	}
	t = c.add(now, t, r, at, out)
	fate := operator.Held
	if c.keepInput {
		out.Keep()
		fate = operator.Passed
	}
	if c.end.matches(r) {
		c.close(t, ended, out)
	} else if t.Value.records >= c.maxRecords {
		c.cut(now, t, maxRecords, out)
	}
	return fate
}

func (c *collector) cannotHold(r *record.Record) *record.Error {
	if !c.fitsAlone(r) {
		return operator.ErrOverMaxSize
	}
	if c.result.lists.TooDeep(&r.Entry) {
		return operator.ErrTooDeepToWrap
	}
	return c.env.CannotWrap(r)
}

// closeOverdue does for one transaction, which may be nil, what Expire has had no room for.
// It returns what is left open.
func (c *collector) closeOverdue(now operator.Now, t *transaction, out operator.Emitter) *transaction {
	if t != nil && c.env.Clock.Overdue(t.Born, c.maxDuration) && (c.timeout == 0 || t.Born+c.maxDuration < c.open.QuietSince(t)+c.timeout) {
		t = c.cut(now, t, maxDuration, out)
	}
	if t != nil && c.env.Clock.Overdue(c.open.QuietSince(t), c.timeout) {
		c.close(t, timedOut, out)
		return nil
	}
	return t
}

// closeBefore closes the transaction if the key's next record does not belong
// to it, and returns what is left open.
func (c *collector) closeBefore(now operator.Now, t *transaction, at int64, starts bool, out operator.Emitter) *transaction {
	p := &t.Value
	quiet := c.timeout > 0 && c.env.Clock.WasQuiet(p.latest, at, c.timeout, c.end.isSet())
	// Live, a tick would have cut it before this record came. A replay has no ticks.
	if c.maxDuration > 0 && c.env.Clock.Exceeds(p.earliest, at, c.maxDuration) &&
		(!quiet || p.earliest+int64(c.maxDuration) < p.latest+int64(c.timeout)) {
		if c.cut(now, t, maxDuration, out) == nil {
			return nil
		}
	}
	switch {
	case quiet:
		c.close(t, timedOut, out)
	case starts:
		c.close(t, restarted, out)
	case c.maxDuration > 0 && p.records > 0 && c.env.Clock.Exceeds(at, p.latest, c.maxDuration):
		return c.cut(now, t, maxDuration, out)
	default:
		return t
	}
	return nil
}

// add puts the record in the key's transaction, which may be nil or have no room for it, and returns the one that has it.
func (c *collector) add(now operator.Now, t *transaction, r *record.Record, at int64, out operator.Emitter) *transaction {
	if t != nil && t.Value.records > 0 {
		if p := &t.Value; c.makeRoom(t, r) {
			p.records, p.earliest, p.latest = p.records+1, min(p.earliest, at), max(p.latest, at)
			c.open.Touch(t, now.Monotonic)
			c.holdLater(t, r)
			return t
		}
		t = c.cut(now, t, maxSize, out)
	}
	if t == nil {
		t = c.open.Insert(c.key, now.Monotonic)
	} else { // it continues after a cut
		c.leaveDocument(t)
		c.open.Renew(t, now.Monotonic)
		c.open.Touch(t, now.Monotonic)
	}
	t.Data, t.Value = t.Data[:0], progress{records: 1, earliest: at, latest: at}
	c.open.Hold(t, &r.Entry, at)
	c.joinDocument(t)
	return t
}

func (c *collector) close(t *transaction, why reason, out operator.Emitter) {
	c.report(t, why, out)
	c.leaveDocument(t)
	c.open.Remove(t)
}

// cut closes the transaction at a limit. If opening one takes a start, the
// entry stays and is returned, so that the key's later records need none.
func (c *collector) cut(now operator.Now, t *transaction, why reason, out operator.Emitter) *transaction {
	if !c.start.isSet() {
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
	return min(c.open.TimeoutAt(c.timeout), c.tooOldAt())
}

func (c *collector) tooOldAt() time.Duration {
	if c.maxDuration == 0 || c.open.Len() == 0 {
		return keyed.Never
	}
	return c.open.Oldest().Born + c.maxDuration + 1
}

func (c *collector) Expire(now operator.Now, out operator.Emitter) {
	if c.open.TimeoutAt(c.timeout) <= c.tooOldAt() {
		c.close(c.open.TimedOut(), timedOut, out)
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
			codec.Require(len(membersOf(t, nil)) == max(1, t.Value.records))
			c.joinDocument(t)
		}
	}
}
