package expression

import (
	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// term works out a value. The operand is valid until the term is next called.
type term func(*record.Record) *operand

func (c *compiler) term(node ast.Node) term {
	if literal := literalOf(node); literal != nil {
		return func(*record.Record) *operand { return literal }
	}
	value := new(operand)
	if field := c.field(node); field != nil {
		return func(r *record.Record) *operand {
			value.setValue(r.Get(field))
			return value
		}
	}
	if isTest(node) {
		holds := c.test(node)
		if holds == nil {
			return nil
		}
		return func(r *record.Record) *operand {
			value.setBool(holds(r))
			return value
		}
	}
	switch n := node.(type) {
	case *ast.ChainNode:
		return c.term(n.Node)
	case *ast.PointerNode:
		if item := c.item; item != nil && n.Name == "" {
			return func(*record.Record) *operand { return item }
		}
	case *ast.ConditionalNode:
		return c.choice(n)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return c.fallback(n)
		}
	case *ast.BuiltinNode:
		if quantifiers[n.Name] != nil {
			return c.quantifier(n)
		}
	}
	return c.call(node)
}

// terms returns nil unless each node has a direct form.
func (c *compiler) terms(nodes ...ast.Node) []term {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		terms[i] = c.term(node)
		if terms[i] == nil {
			return nil
		}
	}
	return terms
}

func literalOf(node ast.Node) *operand {
	switch n := node.(type) {
	case *ast.NilNode:
		return operandOf(nil)
	case *ast.BoolNode:
		return operandOf(n.Value)
	case *ast.IntegerNode:
		return operandOf(n.Value)
	case *ast.FloatNode:
		return operandOf(n.Value)
	case *ast.StringNode:
		return operandOf(n.Value)
	case *ast.UnaryNode:
		if value := literalOf(n.Node); value != nil && n.Operator == "-" && value.kind == number {
			value.setNumber(negated(value.number), true)
			return value
		}
	}
	return nil
}

func (c *compiler) call(node ast.Node) term {
	call, err := callOf(node)
	if err != nil {
		c.refuse(err)
	}
	if call == nil || err != nil {
		return nil
	}
	terms := c.terms(call.arguments...)
	if terms == nil {
		return nil
	}
	c.calls++
	arguments, result := make([]*operand, len(terms)), new(operand)
	return func(r *record.Record) *operand {
		for i, argument := range terms {
			arguments[i] = argument(r)
		}
		if !call.apply(r, arguments, result) {
			c.failed = true
		}
		return result
	}
}

// choice compiles a ? b : c.
func (c *compiler) choice(n *ast.ConditionalNode) term {
	holds, branches := c.test(n.Cond), c.terms(n.Exp1, n.Exp2)
	if holds == nil || branches == nil {
		return nil
	}
	return func(r *record.Record) *operand {
		if holds(r) {
			return branches[0](r)
		}
		return branches[1](r)
	}
}

// fallback compiles a ?? b.
func (c *compiler) fallback(n *ast.BinaryNode) term {
	sides := c.terms(n.Left, n.Right)
	if sides == nil {
		return nil
	}
	return func(r *record.Record) *operand {
		if first := sides[0](r); first.kind != missing {
			return first
		}
		return sides[1](r)
	}
}

// quantifiers is the functions that test each item of a list. Each gives its answer from how many
// items have passed and failed so far, and says whether that is final. count has no such answer.
var quantifiers = map[string]func(passed, failed int) (holds, final bool){
	"any":   func(passed, _ int) (bool, bool) { return passed > 0, passed > 0 },
	"none":  func(passed, _ int) (bool, bool) { return passed == 0, passed > 0 },
	"all":   func(_, failed int) (bool, bool) { return failed == 0, failed > 0 },
	"one":   func(passed, _ int) (bool, bool) { return passed == 1, false },
	"count": func(int, int) (bool, bool) { return false, false },
}

func (c *compiler) quantifier(n *ast.BuiltinNode) term {
	predicate, ok := n.Arguments[len(n.Arguments)-1].(*ast.PredicateNode)
	if !ok {
		return nil
	}
	list, outer, item := c.term(n.Arguments[0]), c.item, new(operand)
	c.item = item
	holds := c.test(predicate.Node)
	c.item = outer
	if list == nil || holds == nil {
		return nil
	}
	decide, result := quantifiers[n.Name], new(operand)
	var room []byte
	return func(r *record.Record) *operand {
		given := list(r)
		if given.kind == missing {
			result.setMissing()
			return result
		}
		passed, failed := 0, 0
		for value := range given.asList(&room).Items() {
			item.setValue(value)
			if holds(r) {
				passed++
			} else {
				failed++
			}
			if _, final := decide(passed, failed); final {
				break
			}
		}
		if n.Name == "count" {
			result.setInt(passed)
		} else {
			answer, _ := decide(passed, failed)
			result.setBool(answer)
		}
		return result
	}
}
