package expression

import (
	"bytes"
	"slices"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

var textTests = map[string]func(text, part []byte) bool{
	"contains": bytes.Contains, "startsWith": bytes.HasPrefix, "endsWith": bytes.HasSuffix,
}

// isTest reports whether a node is an operator that gives true or false.
func isTest(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return isNot(n.Operator)
	case *ast.BinaryNode:
		return isAnd(n.Operator) || isOr(n.Operator) || relations[n.Operator] != nil || textTests[n.Operator] != nil ||
			n.Operator == "in" || n.Operator == "matches"
	}
	return false
}

// test compiles any node as true or false.
func (c *compiler) test(node ast.Node) Condition {
	if !isTest(node) {
		value := c.term(node)
		if value == nil {
			return nil
		}
		return func(r *record.Record) bool { return value(r).isTrue() }
	}
	n, isBinary := node.(*ast.BinaryNode)
	switch {
	case !isBinary || isAnd(n.Operator) || isOr(n.Operator):
		return c.logic(node, c.test)
	case n.Operator == "in":
		return c.membership(n)
	case n.Operator == "matches":
		return c.match(n)
	}
	sides := c.terms(n.Left, n.Right)
	if sides == nil {
		return nil
	}
	c.mayLackQuotes(n.Operator, n.Right)
	left, right, holds := sides[0], sides[1], relationOf(n)
	if literalOf(n.Left) == nil && literalOf(n.Right) == nil {
		c.calls++ // both may be lists
	}
	var items itemTest
	return func(r *record.Record) bool {
		a, b := left(r), right(r)
		if a.kind != container && b.kind != container {
			return holds(a, b)
		}
		result, ok := items.relate(r, n.Operator, a, b, holds)
		c.failed = c.failed || !ok
		return result
	}
}

// relationOf returns the test of two operands that a comparison or a text test is.
func relationOf(n *ast.BinaryNode) func(a, b *operand) bool {
	if test := textTests[n.Operator]; test != nil {
		return func(a, b *operand) bool {
			text, textOK := a.asText()
			part, partOK := b.asText()
			return textOK && partOK && test(text, part)
		}
	}
	if (n.Operator == "==" || n.Operator == "!=") && (isNil(n.Left) || isNil(n.Right)) {
		wantMissing := n.Operator == "=="
		return func(a, b *operand) bool { return (a.kind == missing && b.kind == missing) == wantMissing }
	}
	return relations[n.Operator]
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

// mayLackQuotes marks the field that was added last if it stands where text usually does, as in level == error.
func (c *compiler) mayLackQuotes(operator string, node ast.Node) {
	_, isWord := node.(*ast.IdentifierNode)
	if all := c.fields.All(); isWord && (operator == "==" || operator == "!=" || textTests[operator] != nil) && pathOf(node) != nil {
		all[len(all)-1].Use = record.Unquoted
	}
}

// membership compiles "in" a range, a list that is written out, or any other value.
func (c *compiler) membership(n *ast.BinaryNode) Condition {
	subject := c.term(n.Left)
	if subject == nil {
		return nil
	}
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		ends := c.terms(span.Left, span.Right)
		if ends == nil {
			return nil
		}
		return func(r *record.Record) bool { return between(subject(r), ends[0](r), ends[1](r)) }
	}
	if list, ok := n.Right.(*ast.ArrayNode); ok {
		return c.listed(subject, list.Nodes)
	}
	collection := c.term(n.Right)
	if collection == nil {
		return nil
	}
	return func(r *record.Record) bool { return isMember(subject(r), collection(r)) }
}

// listed compiles "in" a list that is written out. nil in it finds a missing value.
func (c *compiler) listed(subject term, nodes []ast.Node) Condition {
	members, calls := make([]term, len(nodes)), c.calls
	for i, node := range nodes {
		members[i] = c.term(node)
		if members[i] == nil {
			return nil
		}
		c.mayLackQuotes("==", node)
	}
	hasNil := slices.ContainsFunc(nodes, isNil)
	mayFail := c.calls > calls // then every member is worked out, as on the virtual machine
	return func(r *record.Record) bool {
		value, found := subject(r), false
		for _, member := range members {
			listed := member(r)
			hasContainer := value.kind == container || listed.kind == container
			found = found || areEqual(value, listed) || hasContainer && isListed(value, listed)
			if found && !mayFail {
				break
			}
		}
		return found || hasNil && value.kind == missing
	}
}

// match compiles matches a literal.
func (c *compiler) match(n *ast.BinaryNode) Condition {
	literal, ok := n.Right.(*ast.StringNode)
	subject := c.term(n.Left)
	if !ok || subject == nil {
		return nil
	}
	fits := c.pattern(literal)
	var items itemTest
	ofText := textFits(fits)
	return func(r *record.Record) bool {
		value := subject(r)
		if text, ok := value.asText(); ok {
			return fits(text)
		}
		return items.some(value, ofText)
	}
}

func textFits(fits record.Pattern) func(*operand) bool {
	return func(o *operand) bool {
		text, ok := o.asText()
		return ok && fits(text)
	}
}

func (c *compiler) pattern(literal *ast.StringNode) record.Pattern {
	pattern, err := record.CompilePattern(literal.Value)
	if err != nil {
		c.refuse(err)
	}
	return pattern
}
