package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// relation is a test of two values, of which neither is a list unless it is compared whole.
type relation func(a, b value) bool

// orderings has the outcomes for which each of these operators is true, and textTests the operators on two texts, but for matches.
var (
	orderings = map[string]outcome{"<": less, "<=": less | equal, ">": greater, ">=": greater | equal}
	textTests = map[string]func(a, b string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}
)

func compares(operator string) bool {
	return operator == "==" || operator == "!=" || operator == "matches" || orderings[operator] != 0 || textTests[operator] != nil
}

// ofTexts takes numbers as their text. cost is that of one byte of the first, beside reading it.
func (m *machine) ofTexts(test func(a, b string) bool, cost int) relation {
	return func(a, b value) bool {
		a, _ = m.asText(a)
		b, _ = m.asText(b)
		m.spend(cost * len(a.data))
		return a.kind == text && b.kind == text && test(a.data, b.data)
	}
}

// matcher returns the test of matches. What is not written out is compiled anew only when it differs from the last.
func (c *compiler) matcher(right ast.Node) func(subject, regex string) bool {
	if literal, ok := right.(*ast.StringNode); ok {
		fits, err := record.CompilePattern(c.regexOf(literal))
		c.refuse(err)
		return func(subject, _ string) bool { return fits(textOf(subject).bytes()) }
	}
	m, last, fits := c.machine, "", record.Pattern(nil)
	return func(subject, regex string) bool {
		if fits == nil || regex != last {
			m.spend(256 * goCost * (1 + len(regex))) // a few letters may stand for a thousand
			last = strings.Clone(regex)
			fits, _ = record.CompilePattern(last)
		}
		m.failed = m.failed || fits == nil
		return fits != nil && fits(textOf(subject).bytes())
	}
}

func (c *compiler) comparison(n *ast.BinaryNode) term {
	if n.Operator == "!=" && (is[*ast.ArrayNode](n.Left) || is[*ast.ArrayNode](n.Right)) {
		// Any value differs from some item of such a list, so a test of each item would always be true.
		return c.not(c.comparison(&ast.BinaryNode{Operator: "==", Left: n.Left, Right: n.Right}))
	}
	m, left, right := c.machine, c.term(n.Left), c.term(n.Right)
	wanted, wantsEqual, onTexts, s := orderings[n.Operator], n.Operator == "==", textTests[n.Operator], plain
	if n.Operator != "matches" && onTexts == nil {
		s = c.scaleOf(left.shape, right.shape, wanted != 0)
		noteCompared(left, right)
		noteCompared(right, left)
	}
	holds := func(a, b value) bool { return m.equal(s, a, b) == wantsEqual }
	switch {
	case wanted != 0:
		c.warnOfUnit(n.Left)
		c.warnOfUnit(n.Right)
		holds = func(a, b value) bool { return s.compare(a, b)&wanted != 0 }
	case n.Operator == "matches":
		onTexts = c.matcher(n.Right)
		holds = m.ofTexts(onTexts, regexCost)
	case onTexts != nil:
		mayLackQuotes(n.Right, right)
		holds = m.ofTexts(onTexts, 0)
	case is[*ast.NilNode](n.Left) || is[*ast.NilNode](n.Right):
		holds = func(a, b value) bool { return (a.kind == missing && b.kind == missing) == wantsEqual }
	default:
		if mayLackQuotes(n.Right, right); wantsEqual && s == plain {
			onTexts = func(a, b string) bool { return a == b }
		}
	}
	first, second, b := left.eval, right.eval, value{}
	if right.reads == 0 {
		second, b = nil, second()
	}
	test := testOf(left.reads|right.reads, func() bool {
		a, b := first(), b
		if second != nil {
			b = second()
		}
		if a.kind == list || b.kind == list {
			return m.relateLists(n.Operator, a, b, holds)
		}
		m.spend(len(a.data) + len(b.data))
		return holds(a, b)
	})
	test.neverFails = left.field != nil && second == nil && b.kind != list && (n.Operator != "matches" || is[*ast.StringNode](n.Right))
	if test.neverFails && wantsEqual {
		test.guards = guardsOfEquality(left.field, s, b)
	}
	if test.neverFails && onTexts != nil && b.kind == text {
		if !wantsEqual {
			test.guards = []guard{{field: left.field, test: onTexts, with: b.data}}
			if n.Operator != "matches" {
				test.guards[0].needs = pairsOf(b.data)
			}
		}
		return c.directly(test, left.field, onTexts, b.data)
	}
	return test
}

// directly gives a test of a field a short way for a text, whose one reading needs no limits.
func (c *compiler) directly(t term, field *record.Field, test func(a, b string) bool, with string) term {
	m, general := c.machine, t.holds
	t.direct = func(r *record.Record, otherwise Condition) bool {
		found := r.Get(field)
		if letters, ok := found.Text(); ok {
			return test(record.View(letters), with)
		}
		return found != nil && otherwise(r)
	}
	otherwise := func(*record.Record) bool { return general() }
	t.holds = func() bool { return t.direct(m.record, otherwise) }
	return t
}

// mayLackQuotes marks a field that stands where text usually does, as in level == error.
func mayLackQuotes(node ast.Node, t term) {
	if is[*ast.IdentifierNode](node) && t.field != nil {
		t.field.Use = record.Unquoted
	}
}

// noteCompared leaves on a field the constant that it is compared with, so that types which never match can be warned of.
func noteCompared(subject, with term) {
	if subject.field != nil && with.reads == 0 && with.eval().kind != missing {
		subject.field.ComparedWith = with.eval().appendTo(nil)
	}
}

// relateLists tests two values, of which one or both are lists. A list is compared whole with nil.
func (m *machine) relateLists(operator string, a, b value, holds relation) (result bool) {
	switch {
	case a.kind == missing || b.kind == missing:
		return holds(a, b)
	case b.kind != list:
		return m.some(a, func(item value) bool { m.spend(len(b.data)); return holds(item, b) })
	case a.kind != list:
		return m.some(b, func(item value) bool { m.spend(len(a.data)); return holds(a, item) })
	case operator == "==":
		return m.isOrHas(a, b, holds) || m.isOrHas(b, a, holds)
	case operator == "!=":
		return holds(a, b)
	}
	sides := [...]value{a, b}
	m.pair(sides[:], func() { result = result || holds(sides[0], sides[1]) })
	return result
}

// some reports whether a test is true of a value or, for a list with items, of any of them.
func (m *machine) some(v value, holds func(value) bool) bool {
	if v.kind != list || v.length() == 0 {
		return holds(v)
	}
	for item := range m.items(v) {
		if m.some(item, holds) {
			return true
		}
	}
	return false
}

// isOrHas reports whether a value, or a list at any depth inside it, or an item of one, has a relation to another.
func (m *machine) isOrHas(whole, wanted value, holds relation) bool {
	if whole.kind == list {
		for item := range m.items(whole) {
			if m.isOrHas(item, wanted, holds) {
				return true
			}
		}
	}
	return holds(whole, wanted)
}

// membership compiles "in". The value, or any item of it, is looked for in a range, among a list's items or among a map's keys.
func (c *compiler) membership(n *ast.BinaryNode) term {
	m, subject := c.machine, c.term(n.Left)
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return c.between(subject, c.term(span.Left), c.term(span.Right))
	}
	right, findsMissing := n.Right, false
	if written, ok := right.(*ast.ArrayNode); ok {
		right = &ast.BuiltinNode{Name: "in […]", Arguments: written.Nodes}
		findsMissing = slices.ContainsFunc(written.Nodes, func(item ast.Node) bool { return is[*ast.NilNode](item) })
	} else if is[*ast.StringNode](right) {
		c.warn(fmt.Errorf("in takes %s as one value, and matches only that whole text; %s", right, listFix))
	}
	collection := c.term(right)
	s := c.scaleOf(subject.shape, collection.shape, false)
	noteCompared(subject, collection)
	var members []value // of the usual list, which is decoded only once
	if is[*ast.ArrayNode](n.Right) && collection.reads == 0 {
		for item := range collection.eval().bytes().Items() {
			members = append(members, valueOf(item))
		}
	}
	isAmong := func(sought, collection value) bool { return m.isAmong(s, sought, collection, members) }
	test := testOf(subject.reads|collection.reads, func() bool {
		sought := subject.eval()
		return m.isOrHas(sought, collection.eval(), isAmong) || findsMissing && sought.kind == missing
	})
	test.neverFails, test.guards = subject.field != nil && members != nil, guardsOfEquality(subject.field, s, members...)
	if test.neverFails && s == plain && !slices.ContainsFunc(members, func(member value) bool { return member.kind != text }) {
		return c.directly(test, subject.field, func(a, _ string) bool { return slices.Contains(members, textOf(a)) }, "")
	}
	return test
}

// isAmong looks in a collection, whose items may be at hand as members.
func (m *machine) isAmong(s scale, sought, collection value, members []value) bool {
	has := func(item value) bool {
		m.spend(len(sought.data))
		return m.equal(s, sought, item) || item.isContainer() && m.isAmong(s, sought, item, nil)
	}
	if members != nil {
		return slices.ContainsFunc(members, has)
	}
	if collection.kind == object {
		for key := range m.members(collection) {
			if has(valueOf(key)) {
				return true
			}
		}
		return false
	}
	for item := range m.items(collection) {
		if has(item) {
			return true
		}
	}
	return false
}

// between is "in low..high", which takes the fractions between them too.
func (c *compiler) between(subject, low, high term) term {
	m, s := c.machine, c.scaleOf(subject.shape, low.or(high.shape), true)
	noteCompared(subject, low)
	var from, to value
	isWithin := func(item value) bool {
		if m.spend(len(item.data) + len(from.data) + len(to.data)); item.kind != integer || s != plain {
			item = s.place(item)
		}
		return s.compare(item, from)&^less != 0 && s.compare(item, to)&^greater != 0
	}
	isFixed := low.reads|high.reads == 0
	if isFixed {
		from, to = low.eval(), high.eval()
	}
	test := testOf(subject.reads|low.reads|high.reads, func() bool {
		v := subject.eval()
		if !isFixed {
			from, to = low.eval(), high.eval()
		}
		return m.some(v, isWithin)
	})
	test.neverFails = subject.field != nil && isFixed
	return test
}
