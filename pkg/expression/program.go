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
	options   []expr.Option
	current   *record.Record
}

// program compiles any node for the virtual machine. Where that fails on a record, failure is noted and the value is missing.
func (c *compiler) program(node ast.Node, failure *record.Error) term {
	p := &program{compiler: c}
	tree := p.rewrite(node)
	if c.err != nil {
		return nil
	}
	compiled, err := expr.Compile("true", append(p.options, expr.Patch(replacement{tree}))...)
	if err != nil {
		c.refuse(explain(err))
	}
	var machine vm.VM
	return func(r *record.Record) *operand {
		p.current = r
		result, err := machine.Run(compiled, nil)
		if err != nil {
			r.Note(failure)
		}
		return operandOf(result)
	}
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
	return p.fallibleCall(func(values ...any) (any, error) { return function(values...), nil }, arguments...)
}

func (p *program) fallibleCall(function func(...any) (any, error), arguments ...ast.Node) ast.Node {
	name := p.newName()
	p.options = append(p.options, expr.Function(name, function))
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

// unlessMissing returns a node that is missing if one of node's operands is, and otherwise
// node. Handing expr a nil could make it fault, and a fault cannot be recovered inside Fluent Bit.
func (p *program) unlessMissing(node ast.Node, operands ...*ast.Node) ast.Node {
	for _, operand := range operands {
		if literal := literalOf(*operand); *operand == nil || literal != nil && literal.kind != missing {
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
