package expression

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/config"
	"weir/pkg/record"
)

// compiler turns one expression into closures that run on its machine.
type compiler struct {
	machine *machine
	fields  *record.Fields
	source  string
	// variables is what let has named so far, and loop what # stands for, or nil.
	variables map[string]term
	loop      *loop
	// err refuses the expression. unclear does too, unless state was saved under it.
	err, unclear error
	warnings     []string
}

// term is a compiled part of an expression.
type term struct {
	eval  func() value
	holds func() bool // a faster form of eval that tests have
	// direct is a yet faster one, which calls otherwise where it cannot decide without the machine.
	direct func(r *record.Record, otherwise Condition) bool
	guards []guard
	reads  reads
	shape
	neverTest, neverFails bool
	// field is set if the term is just that. items is the fields from whose items its own are made, as ms in ms / 1000.
	// patternOf is set if it is just the pattern of a field.
	field, patternOf *record.Field
	items            []*record.Field
}

// reads is what a term depends on. One that reads nothing is a constant.
type reads uint8

const (
	readsRecord   reads = 1 << iota
	readsItem           // of the innermost loop
	readsVariable       // that is made from an item
)

func newCompiler(source string, fields *record.Fields) (*compiler, ast.Node, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, nil, err
	}
	return &compiler{machine: &machine{source: tree}, fields: fields, source: source, variables: map[string]term{}}, tree, nil
}

func (c *compiler) refuse(err error) term {
	c.err = cmp.Or(c.err, err)
	return constant(value{})
}

func (c *compiler) warn(err error) {
	if !slices.Contains(c.warnings, err.Error()) {
		c.warnings = append(c.warnings, err.Error())
	}
}

func (c *compiler) caveat() error {
	switch {
	case c.unclear != nil:
		return config.Unclear(c.unclear)
	case c.warnings != nil:
		return config.Warning(errors.New(strings.Join(c.warnings, ". Also, ")))
	}
	return nil
}

func constant(v value) term {
	t := term{eval: func() value { return v }}
	if v.kind == text || v.isNumber() {
		t.words = []string{string(record.Value(v.appendTo(nil)).AppendText(nil))}
	}
	return t
}

// term compiles a node. A constant is worked out now, and what does not depend on a loop's item only once for a record.
func (c *compiler) term(node ast.Node) term {
	t, m := c.form(node), c.machine
	eval, run := t.eval, -1
	var known value
	switch {
	case c.err != nil:
		return c.refuse(nil)
	case t.reads == 0 && m.evaluate(new(record.Record), m.checked(node, "", func() bool { known = eval(); return true })):
		known.data = strings.Clone(known.data)
		t.eval, t.holds = func() value { return known }, nil
	case t.reads == 0:
		t.reads = readsRecord // so that each record gets the error
	case t.reads == readsRecord && c.loop != nil:
		t.holds, t.eval = nil, func() value {
			if run != m.run {
				known, run = eval(), m.run
				m.pinned++
			}
			return known
		}
	}
	return t
}

func (c *compiler) form(node ast.Node) term {
	if path := c.pathOf(node); path != nil {
		return c.field(node, path)
	}
	switch n := node.(type) {
	case nil, *ast.NilNode:
		return constant(value{})
	case *ast.BoolNode:
		return constant(boolOf(n.Value))
	case *ast.IntegerNode:
		return constant(intOf(n.Value))
	case *ast.FloatNode:
		return constant(floatOf(n.Value))
	case *ast.StringNode:
		return constant(textOf(n.Value))
	case *ast.BytesNode:
		return term{eval: func() value { return c.machine.ofGo(n.Value) }}
	case *ast.ArrayNode:
		return c.call(n, "[…]", n.Nodes...)
	case *ast.MapNode:
		var parts []ast.Node
		for _, pair := range n.Pairs {
			parts = append(parts, pair.(*ast.PairNode).Key, pair.(*ast.PairNode).Value)
		}
		return c.call(n, "{…}", parts...)
	case *ast.IdentifierNode:
		if variable, ok := c.variables[n.Value]; ok {
			return variable
		}
	case *ast.PointerNode:
		if pointer, ok := c.loop.pointers[n.Name]; ok {
			return pointer
		}
	case *ast.ChainNode:
		return c.form(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.SliceNode:
		return c.call(n, "a[b:c]", n.Node, cmp.Or[ast.Node](n.From, &ast.IntegerNode{}), cmp.Or[ast.Node](n.To, &ast.IntegerNode{Value: 1 << 62}))
	case *ast.CallNode:
		return c.call(n, n.Callee.String(), n.Arguments...)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments...)
	case *ast.UnaryNode:
		if isLogic(n) {
			return c.logic(n, c.side)
		}
		return c.call(n, n.Operator+"a", n.Node)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		test, yes, no := c.term(n.Cond), c.term(n.Exp1), c.term(n.Exp2)
		holds := c.truthOf(test)
		return term{reads: test.reads | yes.reads | no.reads, shape: yes.or(no.shape), eval: func() value {
			if holds() {
				return yes.eval()
			}
			return no.eval()
		}}
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.SequenceNode:
		return c.call(n, "a; b", n.Nodes...)
	}
	return c.refuse(fmt.Errorf("%s has no meaning here", node))
}

func (c *compiler) binary(n *ast.BinaryNode) term {
	switch {
	case isLogic(n):
		return c.logic(n, c.side)
	case n.Operator == "in":
		return c.membership(n)
	case compares(n.Operator):
		return c.comparison(n)
	case joinsText(n):
		return c.call(n, `a + "b"`, n.Left, n.Right)
	case n.Operator != "??":
		return c.call(n, "a "+n.Operator+" b", n.Left, n.Right)
	}
	first, second := c.term(n.Left), c.term(n.Right)
	return term{reads: first.reads | second.reads, shape: first.or(second.shape), items: slices.Concat(first.items, second.items), eval: func() value {
		if v := first.eval(); v.kind != missing {
			return v
		}
		return second.eval()
	}}
}

// joinsText reports whether a node is a + with a literal in it that is no number.
func joinsText(node ast.Node) bool {
	if literal, ok := node.(*ast.StringNode); ok {
		_, isNumber := record.ParseNumber([]byte(literal.Value))
		return !isNumber
	}
	n, ok := node.(*ast.BinaryNode)
	return ok && n.Operator == "+" && (joinsText(n.Left) || joinsText(n.Right))
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) term {
	var held value
	given := c.term(n.Value)
	variable := term{eval: func() value { return held }, reads: readsRecord, shape: given.shape, items: given.items}
	if given.reads > readsRecord {
		variable.reads = readsVariable
	}
	outer := maps.Clone(c.variables)
	c.variables[n.Name] = variable
	body := c.term(n.Expr)
	c.variables = outer
	return term{reads: given.reads | body.reads, shape: body.shape, items: body.items, eval: func() value {
		held = given.eval()
		return body.eval()
	}}
}
