package expression

import (
	"iter"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// A field may be one value in one record and a list in the next, as it is after combined_output.
// So a test of a list is a test of its items, and one value serves as a list of one.
// A key and a function of one value apply to each item too; see record.Field.IntoLists and call.onEachItem.

// items yields the items of a list, or else the value itself.
func (m *machine) items(v value) iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.kind != list {
			yield(v)
			return
		}
		for item := range v.bytes().Items() {
			m.spend(len(item))
			if !yield(valueOf(item)) {
				return
			}
		}
	}
}

// leaves calls visit with a value or, for a list, with its items and those of the lists in it. It skips nulls.
func (m *machine) leaves(v value, visit func(value)) {
	for item := range m.items(v) {
		if item.kind == list {
			m.leaves(item, visit)
		} else if item.kind != missing {
			visit(item)
		}
	}
}

func (v value) length() int {
	if v.kind != list {
		return 1
	}
	return v.bytes().Len()
}

// item counts from the end if the index is negative.
func (m *machine) item(from value, index int) value {
	if index < 0 {
		index += from.length()
	}
	for item := range m.items(from) {
		if index == 0 {
			return item
		}
		index--
	}
	return value{}
}

// listBuilder makes a list. One that is started while another is unfinished must be finished first.
type listBuilder struct {
	*machine
	start, count int
}

func (m *machine) newList() listBuilder { return listBuilder{m, len(m.pending), 0} }

func (l *listBuilder) add(item value) {
	l.spend(len(item.data))
	l.need(len(item.data))
	l.pending = item.appendTo(l.pending)
	l.count++
}

func (l *listBuilder) finish() value {
	return l.finishAfter(msgp.AppendArrayHeader(l.room, uint32(l.count)))
}

func (l *listBuilder) finishAfter(header []byte) value {
	whole := append(header, l.pending[l.start:]...)
	l.pending = l.pending[:l.start]
	return valueOf(l.claim(whole))
}

func (m *machine) listOf(items ...value) value {
	l := m.newList()
	for _, item := range items {
		l.add(item)
	}
	return l.finish()
}

// members yields the keys of a map, and their values that are not null.
func (m *machine) members(v value) iter.Seq2[record.Value, value] {
	return func(yield func(record.Value, value) bool) {
		for key, member := range v.bytes().Pairs() {
			m.spend(len(key) + len(member))
			if member.Kind() != record.Missing && !yield(key, valueOf(member)) {
				return
			}
		}
	}
}

var errUnpaired = &record.Error{Code: "expression_failed", Message: "an expression cannot pair the items of two lists of different " +
	"lengths; reduce each to one value, as with max(a) or last(a), or test whole records, as with any(recs, .a > .b)"}

// mostPaired is the most arguments that a function of single values can have.
const mostPaired = 4

// pair walks through the lists among some values side by side, and through the lists in those. For each set
// of items it puts those in place of their lists, and calls visit. It fails if two lists differ in length.
func (m *machine) pair(values []value, visit func()) (ok bool) {
	var given [mostPaired]value
	var rests [mostPaired][]byte
	length := -1
	for i, v := range values {
		if given[i] = v; v.kind != list {
			continue
		} else if length >= 0 && length != v.length() {
			m.failed, m.cause = true, errUnpaired
			return false
		}
		length, rests[i] = v.length(), v.bytes().RawItems()
	}
	for ok = true; ok && length > 0; length-- {
		nested := false
		for i := range values {
			if item, rest := record.Cut(rests[i]); item != nil {
				m.spend(len(item))
				values[i], rests[i], nested = valueOf(item), rest, nested || item.Kind() == record.Array
			}
		}
		if nested {
			ok = m.pair(values, visit)
		} else {
			visit()
		}
	}
	copy(values, given[:])
	return ok
}
