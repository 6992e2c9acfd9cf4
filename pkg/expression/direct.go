package expression

import (
	"bytes"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// term is a field, the tag or a literal.
type term struct {
	field *record.Field
	isTag bool
	value operand // the literal, or what was last read
}

func (t *term) read(r *record.Record) *operand {
	if t.field != nil {
		t.value.setValue(r.Get(t.field))
	} else if t.isTag {
		t.value.text = r.Tag
	}
	return &t.value
}

func (c *compiler) term(node ast.Node) *term {
	if value, ok := literalOf(node); ok {
		return &term{value: value}
	}
	if isCall(node, "tag", 0) {
		return &term{isTag: true, value: operand{kind: text}}
	}
	if field := c.field(node); field != nil {
		return &term{field: field}
	}
	return nil
}

func literalOf(node ast.Node) (operand, bool) {
	switch n := node.(type) {
	case *ast.NilNode:
		return operand{}, true
	case *ast.BoolNode:
		return operandOf(n.Value), true
	case *ast.IntegerNode:
		return operandOf(n.Value), true
	case *ast.FloatNode:
		return operandOf(n.Value), true
	case *ast.StringNode:
		return operandOf(n.Value), true
	case *ast.UnaryNode:
		if value, ok := literalOf(n.Node); ok && n.Operator == "-" && value.kind == number {
			value.number.Float, value.number.Int = -value.number.Float, -value.number.Int
			return value, true
		}
	}
	return operand{}, false
}

// nilTest returns the other side of x == nil or x != nil, or nil for any other node.
func nilTest(n *ast.BinaryNode) ast.Node {
	if n.Operator != "==" && n.Operator != "!=" {
		return nil
	}
	if _, ok := n.Right.(*ast.NilNode); ok {
		return n.Left
	}
	if _, ok := n.Left.(*ast.NilNode); ok {
		return n.Right
	}
	return nil
}

var textTests = map[string]func(text, part []byte) bool{
	"contains": bytes.Contains, "startsWith": bytes.HasPrefix, "endsWith": bytes.HasSuffix,
}

// comparison compiles a test between terms, or returns nil if n is anything else.
func (c *compiler) comparison(n *ast.BinaryNode) (Condition, error) {
	if tested := nilTest(n); tested != nil {
		subject, wantMissing := c.term(tested), n.Operator == "=="
		if subject == nil {
			return nil, nil
		}
		return func(r *record.Record) bool { return (subject.read(r).kind == missing) == wantMissing }, nil
	}
	left := c.term(n.Left)
	if left == nil {
		return nil, nil
	}
	if accepted, ok := comparisons[n.Operator]; ok {
		right := c.term(n.Right)
		if right == nil {
			return nil, nil
		}
		return func(r *record.Record) bool { return compare(left.read(r), right.read(r))&accepted != 0 }, nil
	}
	if n.Operator == "in" {
		return membership(left, n.Right), nil
	}
	return textTest(left, n)
}

// membership compiles "in" a list or a range of literals, or returns nil.
func membership(subject *term, collection ast.Node) Condition {
	if span, ok := collection.(*ast.BinaryNode); ok && span.Operator == ".." {
		low, lowOK := literalOf(span.Left)
		high, highOK := literalOf(span.Right)
		if !lowOK || !highOK {
			return nil
		}
		return func(r *record.Record) bool { return between(subject.read(r), &low, &high) }
	}
	list, ok := collection.(*ast.ArrayNode)
	if !ok {
		return nil
	}
	members := make([]operand, len(list.Nodes))
	for i, node := range list.Nodes {
		members[i], ok = literalOf(node)
		if !ok {
			return nil
		}
	}
	return func(r *record.Record) bool {
		value := subject.read(r)
		for i := range members {
			if compare(value, &members[i]) == equal {
				return true
			}
		}
		return false
	}
}

// textTest compiles matches, contains, startsWith and endsWith a literal, or returns nil.
func textTest(subject *term, n *ast.BinaryNode) (Condition, error) {
	literal, ok := n.Right.(*ast.StringNode)
	if !ok {
		return nil, nil
	}
	var holds func([]byte) bool
	if test, ok := textTests[n.Operator]; ok {
		part := []byte(literal.Value)
		holds = func(text []byte) bool { return test(text, part) }
	} else if n.Operator == "matches" {
		var err error
		holds, err = record.CompilePattern(literal.Value)
		if err != nil {
			return nil, err
		}
	} else {
		return nil, nil
	}
	var scratch []byte
	return func(r *record.Record) bool {
		text, ok := subject.read(r).asText(&scratch)
		return ok && holds(text)
	}, nil
}
