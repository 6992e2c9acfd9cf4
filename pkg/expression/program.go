package expression

import (
	"fmt"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"weir/pkg/record"
)

// program is a part of an expression that runs on expr's virtual machine.
type program struct {
	compiler  *compiler
	variables []string // names declared with let, which are not fields
	names     int      // how many have been made up
	err       error
	options   []expr.Option
	current   *record.Record
}

func (c *compiler) program(node ast.Node) (Condition, error) {
	failed := &record.Error{Code: "expression_failed",
		Message: fmt.Sprintf("the expression %q met a value of the wrong type; it counts as false", node.String())}
	p := &program{compiler: c}
	tree := p.rewrite(node)
	if p.err != nil {
		return nil, p.err
	}
	compiled, err := expr.Compile("true", append(p.options, expr.Patch(replacement{tree}), expr.AsBool())...)
	if err != nil {
		return nil, explain(err)
	}
	var machine vm.VM
	return func(r *record.Record) bool {
		p.current = r
		result, err := machine.Run(compiled, nil)
		if err != nil {
			r.Note(failed)
		}
		return result == true
	}, nil
}

// replacement hands expr a tree, since one that is printed and parsed again can lose its brackets.
type replacement struct{ tree ast.Node }

func (r replacement) Visit(node *ast.Node) { *node = r.tree }

// newName returns a name that no expression can spell.
func (p *program) newName() string {
	p.names++
	return fmt.Sprint("weir ", p.names)
}

// call returns a node that calls a Go function.
func (p *program) call(function func(...any) any, arguments ...ast.Node) ast.Node {
	name := p.newName()
	p.options = append(p.options, expr.Function(name, func(values ...any) (any, error) { return function(values...), nil }))
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

// unlessMissing returns a node that is missing if one of node's operands is, and otherwise
// node. Handing expr a nil could make it fault, and a fault cannot be recovered inside Fluent Bit.
func (p *program) unlessMissing(node ast.Node, operands ...*ast.Node) ast.Node {
	for _, operand := range operands {
		if _, isLiteral := literalOf(*operand); isLiteral || *operand == nil {
			continue
		}
		name := p.newName()
		isMissing := &ast.BinaryNode{Operator: "==", Left: &ast.IdentifierNode{Value: name}, Right: &ast.NilNode{}}
		node = &ast.VariableDeclaratorNode{Name: name, Value: *operand,
			Expr: &ast.ConditionalNode{Cond: isMissing, Exp1: &ast.NilNode{}, Exp2: node}}
		*operand = &ast.IdentifierNode{Value: name}
	}
	return node
}
