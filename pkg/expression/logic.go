package expression

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/operator"
)

func testOf(reads reads, holds func() bool) term {
	return term{reads: reads, holds: holds, eval: func() value { return boolOf(holds()) }}
}

// truthOf reads any term as true or false.
func (c *compiler) truthOf(t term) func() bool {
	if t.holds != nil {
		return t.holds
	}
	m := c.machine
	return func() bool {
		truth, _ := m.asTest(t.eval())
		return truth
	}
}

// condition compiles a whole expression as a test. A wrong type makes only that test false in which it occurs.
func (c *compiler) condition(node ast.Node) term {
	if isLogic(node) {
		return c.logic(node, c.condition)
	}
	t, m := c.side(node), c.machine
	if t.neverFails && t.holds != nil {
		return t
	} else if t.field == nil {
		return testOf(readsRecord, m.checked(node, "false", c.truthOf(t)))
	}
	notBoolean := t.field.NewError("not_a_boolean",
		fmt.Sprintf("is neither true nor false, and counts as false; to test that it is there, write %s != nil", t.field.Source))
	return testOf(readsRecord, func() bool {
		v := t.eval()
		truth, ok := m.asTest(v)
		if !ok && v.kind != missing {
			m.record.Note(notBoolean)
		}
		return truth
	})
}

// side compiles a part of the logic, and refuses one that can never be true or false, as in status == 500 || 503.
func (c *compiler) side(node ast.Node) term {
	t := c.term(node)
	if t.reads == 0 {
		_, isTest := t.eval().asBool()
		t.neverTest = t.neverTest || !isTest && t.eval().kind != missing && t.eval().kind != list
	}
	if t.neverTest {
		c.unclear = cmp.Or(c.unclear, fmt.Errorf("%s is not true or false; compare it with something. For one of several values %s, "+
			"and for a default write ??", node, listFix))
	}
	return t
}

func isLogic(node ast.Node) bool {
	if n, ok := node.(*ast.UnaryNode); ok {
		return n.Operator == "not" || n.Operator == "!"
	}
	n, ok := node.(*ast.BinaryNode)
	return ok && operator.IsBoolean(n.Operator)
}

// logic compiles not, and and or, with side for what they join.
func (c *compiler) logic(node ast.Node, side func(ast.Node) term) term {
	if n, ok := node.(*ast.UnaryNode); ok {
		return c.not(side(n.Node))
	}
	n := node.(*ast.BinaryNode)
	a, b := side(n.Left), side(n.Right)
	left, right := c.truthOf(a), c.truthOf(b)
	if n.Operator == "&&" || n.Operator == "and" {
		both := testOf(a.reads|b.reads, func() bool { return left() && right() })
		if both.guards = a.guards; a.guards == nil {
			both.guards = b.guards
		}
		return both
	}
	either := testOf(a.reads|b.reads, func() bool { return left() || right() })
	if a.guards != nil && b.guards != nil {
		either.guards = slices.Concat(a.guards, b.guards)
	}
	return either
}

func (c *compiler) not(t term) term {
	holds := c.truthOf(t)
	return testOf(t.reads, func() bool { return !holds() })
}
