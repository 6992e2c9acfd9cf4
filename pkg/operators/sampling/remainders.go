package sampling

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// remainders has, for each unit of a gate, the weight that it has dropped since a record last passed, and one of those
// records. The next to pass takes the weight along. If none does, the held one passes with it, so that weights add up exactly.
type remainders struct {
	s     *sampler
	table *keyed.Table[remainder]
	why   reason
	next  int // the gate after its own
	wait  time.Duration
	// most bounds their number, and largest the size of a record that may carry a weight.
	most, largest int
	// atRandom holds a record that is chosen by weight, and otherwise it holds the last. The wait runs from the first that could
	// be chosen. With renewAfter, the choice begins again that often, so that a weight stays with a unit that goes on.
	atRandom   bool
	renewAfter time.Duration
	// charge is the gate's say on one that is to leave, early or in time.
	charge func(e *keyed.Entry[remainder], c *candidate, early bool) verdict

	reader   *record.Reader
	leaving  candidate
	bySerial map[int64]*keyed.Entry[remainder] // under keep_before
}

type remainder struct {
	weight  float64
	refused int64 // by its unit's time
	// These are not saved. earlier is the weight from before the choice last began.
	serial  int64
	earlier float64
}

func newRemainders(s *sampler, why reason, wait time.Duration, charge func(*keyed.Entry[remainder], *candidate, bool) verdict) *remainders {
	m := &remainders{
		s: s, table: keyed.NewSideTable[remainder](s.env.Budget), why: why, next: len(s.gates) + 1, wait: wait, charge: charge,
		most: s.env.Budget.MaxKeys, largest: s.env.MaxRecord, reader: record.NewReader(s.fields), bySerial: map[int64]*keyed.Entry[remainder]{},
	}
	s.remainders = append(s.remainders, m)
	return m
}

// keepsRemainders is false under an output's processors, where a weight can only wait for its unit's next record.
func (s *sampler) keepsRemainders() bool { return s.rateKey != nil && !s.env.InPlace }

func (m *remainders) state(codec *keyed.Codec) {
	m.table.State(codec, func(e *keyed.Entry[remainder]) {
		keyed.Float(codec, &e.Value.weight)
		keyed.Int(codec, &e.Value.refused)
	})
}

func (m *remainders) first() *keyed.Entry[remainder] { return m.table.LeastUsed() }

func (m *remainders) due() time.Duration {
	if m.s.env.InPlace {
		return keyed.Never
	}
	return m.table.QuietAt(m.wait)
}

// lookUp returns a unit's remainder, or nil.
func (m *remainders) lookUp(key []byte) *keyed.Entry[remainder] {
	if m.table.Len() == 0 {
		return nil
	}
	return m.table.Find(key)
}

// find is lookUp, but first releases a remainder that is due by its unit's time, as a tick would have in a live log.
func (m *remainders) find(key []byte, at moment) *keyed.Entry[remainder] {
	e := m.lookUp(key)
	if e != nil && len(e.Data) > 0 && !at.behind && time.Duration(at.present-e.Value.refused) > m.wait {
		m.release(e, false)
		return nil
	}
	return e
}

// admit lets a candidate pass with the weight that waits, if any does.
func (m *remainders) admit(c *candidate, waiting *keyed.Entry[remainder]) verdict {
	if c.why = m.why; waiting != nil {
		c.weight += waiting.Value.weight
		m.dropHeld(waiting)
		m.table.Remove(waiting)
	}
	return passes
}

// refuse adds a candidate's weight to its unit's remainder, which may be nil so far.
func (m *remainders) refuse(c *candidate, key []byte, e *keyed.Entry[remainder], at int64) verdict {
	s := m.s
	if c.why = m.why; s.rateKey == nil {
		return drops
	}
	canHold, hasCarrier := s.keepsRemainders() && c.size <= m.largest, e != nil && len(e.Data) > 0
	if !hasCarrier && !m.atRandom && s.keepsRemainders() && (!canHold || c.isContext) {
		// Nothing else could carry its weight.
		m.admit(c, e)
		if c.why = byContext; !canHold {
			c.why = byLimit
			c.r.Note(operator.ErrTooLarge)
		}
		return passes
	}
	if e == nil {
		if m.table.Len() >= m.most {
			m.release(m.first(), true)
			s.out.Evicted()
		}
		e = m.table.Insert(key, s.now.Monotonic)
	}
	if !m.atRandom || m.renewAfter > 0 && s.now.Monotonic-e.Touched > m.renewAfter && canHold && !c.isContext {
		m.table.Touch(e, s.now.Monotonic)
		e.Value.earlier = e.Value.weight
	}
	e.Value.weight += c.weight
	if !canHold || hasCarrier && (c.isContext || m.atRandom && s.random()*(e.Value.weight-e.Value.earlier) > c.weight) {
		return drops
	}
	m.dropHeld(e)
	e.Value.refused, e.Value.serial = at, c.serial
	if c.run != nil {
		m.table.Append(e, c.run)
	} else {
		m.table.Hold(e, &c.r.Entry, int64(c.mark))
	}
	if c.serial != 0 {
		m.bySerial[c.serial] = e
	}
	return holds
}

// held returns a remainder's records as a candidate.
func (m *remainders) held(e *keyed.Entry[remainder]) candidate {
	c := candidate{run: e.Data, weight: e.Value.weight, why: m.why, interval: 1, serial: e.Value.serial}
	for held := range keyed.HeldIn(e.Data) {
		c.records, c.size = c.records+1, c.size+len(held.Raw)
	}
	if c.serial != 0 {
		delete(m.bySerial, c.serial)
	}
	return c
}

func (m *remainders) dropHeld(e *keyed.Entry[remainder]) {
	if len(e.Data) > 0 {
		c := m.held(e)
		m.s.leave(&c, drops)
		e.Data = e.Data[:0]
	}
}

// release sends a remainder on through the later gates. One that has no record is forgotten.
func (m *remainders) release(e *keyed.Entry[remainder], early bool) {
	defer m.table.Remove(e)
	if len(e.Data) == 0 {
		return
	}
	m.leaving = m.held(e)
	c := &m.leaving
	if first, _ := e.First(); m.next < len(m.s.gates) {
		c.r = open(m.reader, &first)
	}
	v := m.charge(e, c, early)
	if v == passes {
		v = m.s.through(c, min(m.next, len(m.s.gates)))
	}
	if v == passes {
		m.s.context.leftAfterAll(c)
		if early && c.why != byBudget {
			c.why = byLimit
		}
	}
	m.s.leave(c, v)
}

// open reads a held record. It is valid until the reader is used again.
func open(reader *record.Reader, held *keyed.Held) *record.Record {
	reader.Reset(held.Tag, held.Raw)
	reader.Read()
	r := reader.Record(0)
	r.Group = held.Group
	return r
}
