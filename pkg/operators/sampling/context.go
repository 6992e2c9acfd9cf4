package sampling

import (
	"slices"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// context passes the records of a tag around one that meets keep. What it has was given up already, so it is not saved.
type context struct {
	*sampler
	tags    *keyed.Table[neighbours]
	serial  int64
	reader  *record.Reader
	leaving candidate
}

// neighbours is the end of a tag's records. Its entry's Data is copies of those among them that have not passed.
type neighbours struct {
	// after is how many more records follow one that met keep.
	after int
	// seen counts the tag's records, and copies[head:] says which the Data has.
	seen   int
	copies []copied
	head   int
}

type copied struct {
	place  int
	serial int64 // or 0 once it has left
}

func newContext(s *sampler) context {
	return context{sampler: s, tags: keyed.NewSideTable[neighbours](s.env.Budget), reader: record.NewReader(s.fields)}
}

func (x *context) of(tag []byte) *keyed.Entry[neighbours] {
	e := x.tags.Find(tag)
	if e == nil {
		for x.tags.Len() >= x.env.Budget.MaxKeys || x.tags.QuietAt(forgetAfter) <= x.now.Monotonic {
			x.forget()
		}
		e = x.tags.Insert(tag, x.now.Monotonic)
	}
	x.tags.Touch(e, x.now.Monotonic)
	return e
}

func (x *context) forget() bool {
	e := x.tags.LeastUsed()
	if e != nil {
		x.tags.Remove(e)
	}
	return e != nil
}

// follows takes the current record, and reports whether it is among those after one that met keep.
func (x *context) follows(c *candidate) bool {
	if x.keepBefore == 0 && x.keepAfter == 0 {
		return false
	}
	n := &x.of(c.r.Tag).Value
	if n.after > 0 {
		n.after--
		return true
	}
	if x.keepBefore > 0 {
		x.serial++
		c.serial = x.serial
	}
	return false
}

// mayPass makes context of a record that was to be dropped, if the budget has room for it.
func (x *context) mayPass(c *candidate) bool {
	if x.budgeter != nil && !x.budgeter.admitsContext(c) {
		return false
	}
	c.why, c.weight = byContext, 0
	return true
}

// note takes the verdict on the current record.
func (x *context) note(c *candidate, v verdict) {
	if c.serial == 0 {
		return
	}
	e := x.of(c.r.Tag)
	n := &e.Value
	n.seen++
	if v != passes && c.size <= x.env.MaxRecord {
		x.tags.Hold(e, &c.r.Entry, int64(c.mark))
		n.copies = append(n.copies, copied{n.seen, c.serial})
	}
	for n.head < len(n.copies) && n.copies[n.head].place <= n.seen-x.keepBefore {
		_, size := keyed.PeekHeld(e.Data)
		x.tags.DropFront(e, size)
		n.head++
	}
	if n.head > len(n.copies)/2 {
		n.copies, n.head = slices.Delete(n.copies, 0, n.head), 0
	}
	x.tags.Charge(e, 16*cap(n.copies))
}

// leftAfterAll takes note of a remainder that has passed, so that its copy does not.
func (x *context) leftAfterAll(c *candidate) {
	if c.serial == 0 {
		return
	}
	first, _ := keyed.CutHeld(c.run)
	if e := x.tags.Find(first.Tag); e != nil {
		if i := slices.IndexFunc(e.Value.copies, func(other copied) bool { return other.serial == c.serial }); i >= 0 {
			e.Value.copies[i].serial = 0
		}
	}
}

// surround passes the records before one that meets keep, and has those after it pass too.
func (x *context) surround(tag []byte) {
	if x.keepBefore == 0 && x.keepAfter == 0 {
		return
	}
	e := x.of(tag)
	n, i := &e.Value, e.Value.head
	for held := range e.Records() {
		if serial := n.copies[i].serial; serial != 0 {
			x.passEarlier(&held, serial)
		}
		i++
	}
	e.Data, n.copies, n.head, n.after = e.Data[:0], n.copies[:0], 0, x.keepAfter
}

func (x *context) passEarlier(held *keyed.Held, serial int64) {
	c := &x.leaving
	*c = candidate{records: 1, size: len(held.Raw), mark: mark(held.EventTime), lacked: true}
	if x.budgeter != nil {
		c.r = open(x.reader, held)
	}
	if !x.mayPass(c) {
		return
	}
	for _, m := range x.remainders {
		if e := m.bySerial[serial]; e != nil { // it was not dropped yet, and leaves with the weight that it holds
			*c = m.held(e)
			c.why = byContext
			x.leave(c, passes)
			m.table.Remove(e)
			return
		}
	}
	x.stats.leave(c.mark, c.size, passes)
	if tag, entry := x.dress(&held.Entry, c.mark, 0, c, passes); entry != nil {
		x.out.Count(operator.PassedAsContext, 1)
		x.out.Origin(held.Tag)
		x.out.EmitUntested(tag, held.Group, entry)
	}
}
