package expression

import (
	"fmt"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// The limits of one expression on one record. Both grow with the record, so that reading it a few times always fits.
const (
	maxSteps      = 20_000_000
	maxBytes      = 16 << 20
	perRecordByte = 4
	// A step is one call, comparison or item of a list, or this many bytes of what those read.
	bytesPerStep = 64
	// What slower work counts as, in such bytes: to take apart or to match one byte, to make one Go value, and to load a time zone.
	lineCost, regexCost, goCost, zoneCost = 8, 32, 16 * bytesPerStep, 1000 * bytesPerStep
)

// limit is what a machine panics with, to leave any depth of loops at once.
type limit string

var workLimit, memoryLimit = limit(fmt.Sprint(maxSteps/1_000_000, " million steps of work")), limit(fmt.Sprint(maxBytes>>20, " MB of memory"))

// machine is the state of one expression while it is evaluated.
type machine struct {
	source ast.Node
	record *record.Record
	run    int // counts the evaluations
	// steps and bytes are what is left of the limits. The bytes in room and pending are not yet taken off.
	steps, bytes int
	// room has the values that were made, one after another, and pending the lists that are being made, one inside another.
	room, pending []byte
	// pinned counts the values in room that outlive the item for which they were made.
	pinned int
	// failed says that a value had the wrong type, and cause may say more.
	failed bool
	cause  *record.Error
}

// evaluate runs a compiled expression. It is false if that reaches a limit, or if another has on this record.
func (m *machine) evaluate(r *record.Record, compiled func() bool) (result bool) {
	if r.OverLimit {
		return false
	}
	m.record, m.run = r, m.run+1
	m.steps, m.bytes = maxSteps+perRecordByte*len(r.Raw), maxBytes+perRecordByte*len(r.Raw)
	finished := false
	defer func() {
		if !finished {
			m.giveUp(recover())
		}
	}()
	if result, finished = compiled(), true; len(m.room) > 0 {
		m.room, m.pending = record.Reuse(m.room), record.Reuse(m.pending)
	}
	return result
}

func (m *machine) giveUp(cause any) {
	if m.room, m.pending, m.failed, m.cause = nil, nil, false, nil; !is[limit](cause) {
		panic(cause)
	}
	m.record.OverLimit, m.record.Err = true, &record.Error{Code: "expression_limit",
		Message: fmt.Sprintf("the expression %q is over its limit of %s for one record; the record passes", m.source, cause)}
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// checked makes a part of an expression false, and notes an error, if it meets a value of the wrong type.
func (m *machine) checked(node ast.Node, countsAs string, part func() bool) func() bool {
	failure := &record.Error{Code: "expression_failed",
		Message: fmt.Sprintf("the expression %q met a value of the wrong type; it counts as %s", node, countsAs)}
	return func() bool {
		result := part()
		if !m.failed {
			return result
		}
		m.record.Note(m.cause)
		m.record.Note(failure)
		m.failed, m.cause = false, nil
		return false
	}
}

// unless returns a function's result, unless an argument had the wrong type.
func (m *machine) unless(wrong bool, result value) value {
	if m.failed = m.failed || wrong; wrong {
		return value{}
	}
	return result
}

// spend counts a step that reads so many bytes.
func (m *machine) spend(bytes int) {
	m.steps -= 1 + int(uint(bytes)/bytesPerStep)
	if m.steps < 0 {
		panic(workLimit)
	}
}

// need checks that so many more bytes would fit.
func (m *machine) need(bytes int) {
	if bytes > m.bytes-len(m.room)-len(m.pending) {
		panic(memoryLimit)
	}
}

// claim takes room with one more thing at its end, and returns that.
func (m *machine) claim(room []byte) []byte {
	made := room[len(m.room):]
	m.room = room
	m.spend(len(made))
	m.need(0)
	return made
}

// text takes room with a text at its end.
func (m *machine) text(room []byte) value { return textOf(record.View(m.claim(room))) }

// encoded returns a value as msgpack.
func (m *machine) encoded(v value) record.Value {
	if v.isContainer() {
		return v.bytes()
	}
	return m.claim(v.appendTo(m.room))
}

// asText gives numbers their text as keys, so a rule works whether or not a parser typed them.
func (m *machine) asText(v value) (_ value, ok bool) {
	if v.isNumber() {
		v = m.digits(v)
	}
	return v, v.kind == text
}

func (m *machine) digits(number value) value {
	if number.kind == integer {
		return m.text(strconv.AppendInt(m.room, int64(number.bits), 10))
	}
	encoded := m.encoded(number)
	return m.text(encoded.AppendText(m.room))
}

// asTest reads a value that stands alone as a test. A list is true if any item is, and ok if any is true or false.
func (m *machine) asTest(v value) (truth, ok bool) {
	if v.kind != list {
		return v.asBool()
	}
	m.leaves(v, func(item value) {
		itemTruth, itemOK := item.asBool()
		truth, ok = truth || itemTruth, ok || itemOK
	})
	return truth, ok
}
