package expression

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/pkg/expression/functions"
)

// scale says what a term's values, or their items, stand for. It is known when the term is compiled, so a severity
// can be its word, a date RFC 3339 text and a duration nanoseconds, in a list or a computed field as in a result.
type scale uint8

const (
	plain scale = iota
	durations
	dates
	zones
	severities
)

// scaleOfArithmetic is that of a sum, a difference or a product, by those of its operands. Any other is plain.
var scaleOfArithmetic = map[[2]scale]scale{
	{dates, durations}: dates, {durations, dates}: dates, {dates, dates}: durations,
	{durations, durations}: durations, {durations, plain}: durations, {plain, durations}: durations,
}

// shape is what is known of a term's values.
type shape struct {
	scale scale
	// words is the literals that it may be, and defaults those that a computed field in it may be.
	words, defaults []string
	// isPattern is true for a computed field that pattern() has a part in.
	isPattern bool
}

// or returns the shape of what may be either.
func (s shape) or(t shape) shape {
	return shape{scale: max(s.scale, t.scale), words: slices.Concat(s.words, t.words), defaults: slices.Concat(s.defaults, t.defaults)}
}

// scaleOf returns the scale on which two terms are compared, and refuses a word that is not on it.
// A test for equality may also have what the severity's side may be, as in (severity() ?? "none") == "none".
func (c *compiler) scaleOf(a, b shape, isOrder bool) scale {
	both := a.or(b)
	for _, sides := range [][2]shape{{a, b}, {b, a}} {
		own, opposite := sides[0], sides[1]
		for _, word := range own.words {
			isDefault := own.scale == severities || slices.Contains(opposite.words, word) || slices.Contains(opposite.defaults, word)
			if both.scale == severities && !functions.IsSeverityName(word) && (isOrder || !isDefault) {
				c.refuse(fmt.Errorf("%q is not a severity; write trace, debug, info, warn, error or fatal", word))
			}
		}
	}
	return both.scale
}

func (v value) asSeverity() functions.Severity {
	if v.kind != text {
		return functions.NoSeverity
	}
	return functions.ParseSeverity(v.bytes())
}

func (v value) asDate() (time.Time, bool) {
	date, err := time.Parse(time.RFC3339, v.data)
	return date, err == nil && v.kind == text
}

// place returns a value if it has a place on the scale, and else a missing one. On the plain scale, numbers have.
func (s scale) place(v value) value {
	if s != severities && s != dates {
		return numberIf(v.asNumber())
	} else if s == severities && v.asSeverity() != functions.NoSeverity {
		return v
	} else if _, isDate := v.asDate(); s == dates && isDate {
		return v
	}
	return value{}
}

func (s scale) has(v value) bool { return s.place(v).kind != missing }

// outcome is how two values compare. A comparison is a set of outcomes, and there is none for values without an order.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
)

// outcomeOf turns -1, 0 and 1 into less, equal and greater.
func outcomeOf(sign int) outcome { return less << (sign + 1) }

// compare is the one order, of comparisons as of sort and max.
func (s scale) compare(a, b value) outcome {
	switch {
	case a.kind == integer && b.kind == integer && s != severities:
		return outcomeOf(cmp.Compare(a.int(), b.int()))
	case s == severities:
		if x, y := a.asSeverity(), b.asSeverity(); min(x, y) != functions.NoSeverity {
			return outcomeOf(cmp.Compare(x, y))
		}
		return 0
	case s == dates && s.has(a) && s.has(b):
		x, _ := a.asDate()
		y, _ := b.asDate()
		return outcomeOf(x.Compare(y))
	case a.kind == boolean || b.kind == boolean:
		x, xOK := a.asBool()
		if y, yOK := b.asBool(); xOK && yOK && x == y {
			return equal
		}
		return 0
	}
	if x, ok := a.asNumber(); ok {
		if y, ok := b.asNumber(); ok {
			return outcomeOf(x.Compare(y))
		}
	}
	if a.kind == text && b.kind == text {
		return outcomeOf(strings.Compare(a.data, b.data))
	}
	return 0
}

// equal takes two texts letter by letter, since the ids "007" and "7" are not the same.
func (m *machine) equal(s scale, a, b value) bool {
	switch {
	case a.kind == text && b.kind == text:
		return a.data == b.data || s > durations && s.compare(a, b) == equal
	case a.isContainer() && b.isContainer():
		return a == b || a.kind == b.kind && a.length() == b.length() && m.identity(a) == m.identity(b)
	}
	return s.compare(a, b) == equal
}
