package sampling

import (
	"encoding/binary"
	"time"

	"weir/pkg/expression"
	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// appendKey appends what a record is under a grouping, and reports whether it lacked a field. A pattern of a field
// that the record lacks says nothing, and would make all such records repeats of one another, so their kind stands in.
func (s *sampler) appendKey(key []byte, g *grouping, r *record.Record) (_ []byte, lacked bool) {
	if g.byTag {
		key = record.AppendTagKey(key, r.Tag)
	}
	key, missing := r.AppendIdentifiers(key, g.fields)
	if missing < 0 {
		return key, false
	}
	for _, field := range g.fields[missing:] {
		if expression.IsPattern(field) && r.Get(field) == nil {
			return binary.LittleEndian.AppendUint64(key, s.kindReader.read(r).hash), false
		}
	}
	return key, true
}

// bounded is a table that keeps itself to max_keys and to its part of max_memory. Its entries are not the instance's keys.
type bounded[T any] struct {
	*keyed.Table[T]
	maxKeys, maxBytes int
	// data is the bytes in its entries' Data.
	data int
}

// newBounded leaves half of the memory to held records, where there can be any.
func newBounded[T any](s *sampler) bounded[T] {
	b := bounded[T]{Table: keyed.NewSideTable[T](s.env.Budget), maxKeys: s.env.Budget.MaxKeys, maxBytes: s.env.Budget.MaxBytes}
	tables := 0
	for _, count := range [...]struct {
		tables int
		used   bool
	}{{1, s.counts()}, {1, s.deduplicate > 0}, {1, s.limits()}, {2, s.budget > 0}} {
		if count.used {
			tables += count.tables
		}
	}
	if s.hold > 0 || s.keepsRemainders() && (s.deduplicate > 0 || s.limits() || s.budget > 0) {
		tables *= 2
	}
	b.maxBytes /= max(1, tables)
	return b
}

// isFull reports whether an entry must go before one with this key comes.
func (b *bounded[T]) isFull(key []byte) bool {
	return b.Len() > 0 && (b.Len() >= b.maxKeys || b.KeyBytes()+b.data+b.Cost(len(key)) > b.maxBytes)
}

// forget removes the least used entry, and reports whether there was one.
func (b *bounded[T]) forget() bool {
	e := b.LeastUsed()
	if e != nil {
		b.data -= cap(e.Data)
		b.Remove(e)
	}
	return e != nil
}

// forgetAfter is how long a unit must have been idle to give its place to a
// new one. Otherwise pods that are long gone would fill the table for ever.
const forgetAfter = 10 * time.Minute

// sharedKey stands for the shared unit. No real key is spelled so.
const sharedKey = "_overflow"

// units has a gate's state for each sample_unit.
type units[T any] struct {
	bounded[T]
	s      *sampler
	shared T // for the units that do not fit
	key    []byte
	// evicts is true if a unit can be forgotten at any time without loss, and sharing would hide a rare line behind a common one.
	evicts bool
}

// of returns the record's unit, and leaves its key in u.key. extra tells apart the counts of one unit.
func (u *units[T]) of(r *record.Record, extra uint64) (_ *T, lacked bool) {
	s := u.s
	// A chunk has one tag, so the last unit is nearly always the one.
	if e := u.LastUsed(); e != nil && len(s.unit.fields) == 0 && extra == 0 && (len(e.Key()) == 0 || record.IsTagKey(e.Key(), r.Tag)) {
		e.Touched, u.key = s.now.Monotonic, append(u.key[:0], e.Key()...)
		return &e.Value, false
	}
	if u.key, lacked = s.appendKey(record.Reuse(u.key), &s.unit, r); extra != 0 {
		u.key = binary.LittleEndian.AppendUint64(u.key, extra)
	}
	if e := u.Find(u.key); e != nil {
		u.Touch(e, s.now.Monotonic)
		return &e.Value, lacked
	}
	for u.isFull(u.key) && (u.evicts || u.QuietAt(forgetAfter) <= s.now.Monotonic) {
		if u.QuietAt(forgetAfter) > s.now.Monotonic {
			s.out.Evicted()
		}
		u.forget()
	}
	if u.isFull(u.key) || u.Cost(len(u.key)) > u.maxBytes {
		s.out.Warn("max_keys or max_memory is reached; new units share one count")
		u.key = append(u.key[:0], sharedKey...)
		return &u.shared, lacked
	}
	return &u.Insert(u.key, s.now.Monotonic).Value, lacked
}

// noteLacked counts a record that lacks a field to group by, once whatever the gates.
func (s *sampler) noteLacked(c *candidate, lacked bool) {
	if lacked && c.run == nil && !c.lacked {
		c.lacked = true
		s.out.Count(operator.MissingKey, 1)
	}
}
