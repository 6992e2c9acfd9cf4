// Package expression evaluates expr-lang expressions over records that stay msgpack.
//
// Logic and the common comparisons become plain Go closures, which allocate
// nothing. Any other part runs on expr's virtual machine.
package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"weir/pkg/config"
	"weir/pkg/record"
)

// Condition reports whether an expression holds for a record. It is not safe for concurrent use.
type Condition func(*record.Record) bool

// Option returns the value of an option that is an expression.
func Option(target *Condition, fields *record.Fields) config.Value {
	return config.Verbatim(target, func(source string) (Condition, error) { return Compile(source, fields) })
}

// Compile compiles an expression, and adds the fields that it reads to fields.
func Compile(source string, fields *record.Fields) (Condition, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, explain(err)
	}
	return (&compiler{fields}).condition(tree.Node)
}

func explain(err error) error {
	problem := err.Error()
	if located := (*file.Error)(nil); errors.As(err, &located) {
		problem = located.Message
	}
	problem, _, _ = strings.Cut(problem, "\n")
	return fmt.Errorf(`%s; write an expression such as status >= 500 && level == "error"`, problem)
}

type compiler struct{ fields *record.Fields }

func (c *compiler) condition(node ast.Node) (Condition, error) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if isNot(n.Operator) {
			inner, err := c.condition(n.Node)
			return func(r *record.Record) bool { return !inner(r) }, err
		}
	case *ast.BinaryNode:
		if isAnd(n.Operator) || isOr(n.Operator) {
			return c.logic(n)
		}
		if direct, err := c.comparison(n); direct != nil || err != nil {
			return direct, err
		}
	}
	if field := c.field(node); field != nil {
		return func(r *record.Record) bool { return r.Get(field).IsTrue() }, nil
	}
	return c.program(node)
}

func isNot(operator string) bool { return operator == "!" || operator == "not" }
func isAnd(operator string) bool { return operator == "&&" || operator == "and" }
func isOr(operator string) bool  { return operator == "||" || operator == "or" }

func (c *compiler) logic(n *ast.BinaryNode) (Condition, error) {
	left, err := c.condition(n.Left)
	if err != nil {
		return nil, err
	}
	right, err := c.condition(n.Right)
	if isAnd(n.Operator) {
		return func(r *record.Record) bool { return left(r) && right(r) }, err
	}
	return func(r *record.Record) bool { return left(r) || right(r) }, err
}

// field returns the field that a node names, or nil if it is anything else.
func (c *compiler) field(node ast.Node) *record.Field {
	path := pathOf(node)
	if path == nil {
		return nil
	}
	return c.fields.Add(node.String(), path)
}

// pathOf reads a.b[0]["c"] and field("…"), or returns nil.
func pathOf(node ast.Node) record.Path {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		path, _ := record.ParsePath(n.Value) // $status is status, as elsewhere in Fluent Bit
		return path
	case *ast.ChainNode:
		return pathOf(n.Node)
	case *ast.CallNode:
		if isCall(n, "field", 1) {
			if source, ok := n.Arguments[0].(*ast.StringNode); ok {
				path, _ := record.ParsePath(source.Value)
				return path
			}
		}
	case *ast.MemberNode:
		if parent := pathOf(n.Node); parent != nil && !n.Method {
			switch property := n.Property.(type) {
			case *ast.StringNode:
				return append(parent, record.KeyStep(property.Value))
			case *ast.IntegerNode:
				return append(parent, record.Step{Index: property.Value})
			}
		}
	}
	return nil
}

func isCall(node ast.Node, function string, arguments int) bool {
	call, ok := node.(*ast.CallNode)
	if !ok {
		return false
	}
	callee, ok := call.Callee.(*ast.IdentifierNode)
	return ok && callee.Value == function && len(call.Arguments) == arguments
}
