package expression

import "weir/pkg/record"

// errUnpaired is noted ahead of the general failure, which would not name the cause.
var errUnpaired = &record.Error{Code: "expression_failed", Message: "an expression cannot pair the items of two lists of different " +
	"lengths; reduce each to one value, as with max(a) or last(a), or test whole records, as with any(recs, .a > .b)"}

// pairing walks through the lists among some operands side by side, and through the lists in those.
// An operand that is no list goes with every item. It is not safe for concurrent use.
type pairing struct {
	levels []*pairingLevel // by depth, and kept so that a walk allocates nothing
}

type pairingLevel struct {
	items    []operand
	rest     [][]byte // of each list, the items that are still to come
	operands []*operand
}

// walk calls visit with each set of operands that has no list. It returns false if two lists differ in length.
func (p *pairing) walk(operands []*operand, depth int, visit func([]*operand)) bool {
	length, ok := commonLength(operands)
	if !ok {
		return false
	}
	if length < 0 {
		visit(operands)
		return true
	}
	level := p.enter(operands, depth)
	for range length {
		level.advance()
		if !p.walk(level.operands, depth+1, visit) {
			return false
		}
	}
	return true
}

// commonLength returns the length of the lists among the operands, or -1 if there is none.
func commonLength(operands []*operand) (length int, ok bool) {
	length = -1
	for _, o := range operands {
		if !o.isList() {
			continue
		}
		if length >= 0 && length != o.encoded.Len() {
			return 0, false
		}
		length = o.encoded.Len()
	}
	return length, true
}

func (p *pairing) enter(operands []*operand, depth int) *pairingLevel {
	if depth == len(p.levels) {
		n := len(operands)
		p.levels = append(p.levels, &pairingLevel{make([]operand, n), make([][]byte, n), make([]*operand, n)})
	}
	level := p.levels[depth]
	for i, o := range operands {
		level.operands[i], level.rest[i] = o, nil
		if o.isList() {
			level.operands[i], level.rest[i] = &level.items[i], o.encoded.RawItems()
		}
	}
	return level
}

func (l *pairingLevel) advance() {
	for i, rest := range l.rest {
		if len(rest) > 0 {
			var value record.Value
			value, l.rest[i] = record.Cut(rest)
			l.items[i].setValue(value)
		}
	}
}

// itemMapper applies a function of single values to each item of a list.
type itemMapper struct {
	pairing
	one operand
}

// apply gives one flat list, or a missing value if no item has a result. An item of the wrong type
// is a failure only then, so that one bad record does not hide the others of its transaction.
func (m *itemMapper) apply(function body, r *record.Record, arguments []*operand, result *operand) bool {
	var list record.ListWriter
	result.room = list.Start(result.emptyRoom())
	found, failed := false, false
	paired := m.walk(arguments, 0, func(items []*operand) {
		m.one.setMissing()
		if !anyMissing(items) && !function(r, items, &m.one) {
			m.one.setMissing()
			failed = true
		}
		found = found || m.one.kind != missing
		result.room = appendFlat(result.room, &m.one, &list)
	})
	if !paired {
		r.Note(errUnpaired)
		return false
	}
	if found {
		result.setValue(list.Finish(result.room))
	}
	return found || !failed
}

// appendFlat adds a value, or the items of a list, to a list. A missing value keeps its place.
func appendFlat(dst []byte, o *operand, list *record.ListWriter) []byte {
	if !o.isList() {
		list.Added()
		return o.appendEncoded(dst)
	}
	for range o.encoded.Len() {
		list.Added()
	}
	return append(dst, o.encoded.RawItems()...)
}

func anyMissing(operands []*operand) bool {
	for _, o := range operands {
		if o.kind == missing {
			return true
		}
	}
	return false
}
