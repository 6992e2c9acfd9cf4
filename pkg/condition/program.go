package condition

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"weir/pkg/record"
)

// program is a part of an expression that runs on expr's virtual machine. Its
// tree is rewritten so that fields are looked up only when reached, and so that
// operators follow Weir's rules for numbers and missing fields.
type program struct {
	compiler  *compiler
	variables []string // names declared with let, which are not fields
	err       error
	options   []expr.Option
	root      ast.Node
	current   *record.Record
}

// errMissing ends an evaluation that needs a missing value. Handing expr a nil
// instead could make it fault, and a fault cannot be recovered inside Fluent Bit.
var errMissing = errors.New("a value is missing")

func (c *compiler) program(node ast.Node) (Condition, error) {
	source := node.String()
	failed := &record.Flaw{Code: "expression_failed",
		Message: fmt.Sprintf("the expression %q met a value of the wrong type; it counts as false", source)}
	whenMissing := holdsForMissing(node)

	p := &program{compiler: c, root: node}
	if p.rewrite(&node, false); p.err != nil {
		return nil, p.err
	}
	compiled, err := expr.Compile("true", append(p.options, expr.Patch(replacement{node}), expr.AsBool())...)
	if err != nil {
		return nil, explain(err)
	}
	var machine vm.VM
	return func(r *record.Record) bool {
		p.current = r
		result, err := machine.Run(compiled, nil)
		if errors.Is(err, errMissing) {
			return whenMissing
		}
		if err != nil {
			r.Note(failed)
		}
		return result == true
	}, nil
}

// replacement hands expr a tree, since one that is printed and parsed again can lose its brackets.
type replacement struct{ tree ast.Node }

func (r replacement) Visit(node *ast.Node) { *node = r.tree }

// holdsForMissing reports whether a test is true of a missing value, as only != and == nil are.
func holdsForMissing(node ast.Node) bool {
	test, ok := node.(*ast.BinaryNode)
	if ok && nilTest(test) != nil {
		return test.Operator == "=="
	}
	return ok && test.Operator == "!="
}

// call returns a node that calls a Go function.
func (p *program) call(function func(...any) (any, error), arguments ...ast.Node) ast.Node {
	name := fmt.Sprintf("weir%d", len(p.options))
	p.options = append(p.options, expr.Function(name, function))
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

// rewrite replaces fields and operators below node. takesMissing says that the
// node's parent knows what to do with a missing value.
func (p *program) rewrite(node *ast.Node, takesMissing bool) {
	if path := pathOf(*node); path != nil && !slices.Contains(p.variables, path[0].Key) {
		*node = p.lookup(p.compiler.field(*node), takesMissing)
		return
	}
	if *node != p.root && p.isTestOfFields(*node) {
		*node = p.apart(*node)
		return
	}
	*node = shallowCopy(*node) // a < b < c has one b in two places
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		*node = p.rewriteBinary(n, takesMissing)
	case *ast.UnaryNode:
		if isNot(n.Operator) {
			n.Node = p.asBool(n.Node)
		} else {
			n.Node = p.asNumber(n.Node)
		}
	case *ast.ConditionalNode:
		n.Cond = p.asBool(n.Cond)
		p.rewrite(&n.Exp1, takesMissing)
		p.rewrite(&n.Exp2, takesMissing)
	case *ast.VariableDeclaratorNode:
		p.rewrite(&n.Value, false)
		p.variables = append(p.variables, n.Name)
		p.rewrite(&n.Expr, takesMissing)
		p.variables = p.variables[:len(p.variables)-1]
	case *ast.BuiltinNode:
		for _, argument := range children(n) {
			p.rewrite(argument, false)
			switch (*argument).(type) {
			case *ast.MemberNode, *ast.ChainNode, *ast.BuiltinNode, *ast.NilNode:
				*argument = p.call(present, *argument)
			}
		}
	case *ast.CallNode:
		if !isCall(n, "tag", 0) {
			p.err = fmt.Errorf(`%q is not a known call; Weir adds tag() and field("name") to expr's own`, n.String())
		}
		*node = p.call(func(...any) (any, error) { return string(p.current.Tag), nil })
	default:
		for _, child := range children(n) {
			if *child != nil {
				p.rewrite(child, false)
			}
		}
	}
}

// isTestOfFields reports whether node is a comparison that needs nothing from the expression around it.
func (p *program) isTestOfFields(node ast.Node) bool {
	test, ok := node.(*ast.BinaryNode)
	if !ok || comparisons[test.Operator] == 0 && test.Operator != "in" && !isTextTest(test.Operator) {
		return false
	}
	return ast.Find(node, func(part ast.Node) bool {
		_, isItem := part.(*ast.PointerNode)
		name, isName := part.(*ast.IdentifierNode)
		return isItem || isName && slices.Contains(p.variables, name.Value)
	}) == nil
}

func isTextTest(operator string) bool { return textTests[operator] != nil || operator == "matches" }

// apart compiles a test on its own, so that a missing field decides only that test.
func (p *program) apart(test ast.Node) ast.Node {
	holds, err := p.compiler.condition(test)
	p.err = cmp.Or(p.err, err)
	return p.call(func(...any) (any, error) { return holds(p.current), nil })
}

func shallowCopy(node ast.Node) ast.Node {
	copied := reflect.New(reflect.TypeOf(node).Elem())
	copied.Elem().Set(reflect.ValueOf(node).Elem())
	return copied.Interface().(ast.Node)
}

// children returns where a node keeps its children, after giving it its own list of them.
func children(node ast.Node) (nodes []*ast.Node) {
	var list *[]ast.Node
	switch n := node.(type) {
	case *ast.ChainNode:
		return []*ast.Node{&n.Node}
	case *ast.PredicateNode:
		return []*ast.Node{&n.Node}
	case *ast.MemberNode:
		return []*ast.Node{&n.Node, &n.Property}
	case *ast.SliceNode:
		return []*ast.Node{&n.Node, &n.From, &n.To}
	case *ast.PairNode:
		return []*ast.Node{&n.Key, &n.Value}
	case *ast.BuiltinNode:
		list = &n.Arguments
	case *ast.ArrayNode:
		list = &n.Nodes
	case *ast.SequenceNode:
		list = &n.Nodes
	case *ast.MapNode:
		list = &n.Pairs
	default:
		return nil
	}
	*list = slices.Clone(*list)
	for i := range *list {
		nodes = append(nodes, &(*list)[i])
	}
	return nodes
}

func (p *program) lookup(field *record.Field, takesMissing bool) ast.Node {
	return p.call(func(...any) (any, error) {
		if value := p.current.Get(field); value != nil {
			return goValue(value), nil
		}
		if takesMissing {
			return nil, nil
		}
		return nil, errMissing
	})
}

func (p *program) rewriteBinary(n *ast.BinaryNode, takesMissing bool) ast.Node {
	accepted, isComparison := comparisons[n.Operator]
	switch n.Operator {
	case "&&", "and", "||", "or":
		n.Left, n.Right = p.asBool(n.Left), p.asBool(n.Right)
		return n
	case "-", "*", "/", "%", "**", "^":
		n.Left, n.Right = p.asNumber(n.Left), p.asNumber(n.Right)
		return n
	case "??":
		p.rewrite(&n.Left, true)
		p.rewrite(&n.Right, takesMissing)
		return n
	}
	if isTextTest(n.Operator) {
		n.Left, n.Right = p.asText(n.Left), p.asText(n.Right)
		return n
	}
	if span, ok := n.Right.(*ast.BinaryNode); ok && n.Operator == "in" && span.Operator == ".." {
		p.rewrite(&n.Left, true)
		return p.call(isInRange, n.Left, p.asNumber(span.Left), p.asNumber(span.Right))
	}
	p.rewrite(&n.Left, isComparison || n.Operator == "in")
	p.rewrite(&n.Right, isComparison || n.Operator == "in")
	switch {
	case n.Operator == "+":
		return p.call(add, n.Left, n.Right)
	case n.Operator == "in":
		return p.call(isIn, n.Left, n.Right)
	case isComparison && nilTest(n) == nil:
		return p.call(func(sides ...any) (any, error) {
			return compareAny(sides[0], sides[1])&accepted != 0, nil
		}, n.Left, n.Right)
	}
	return n
}

func (p *program) asBool(node ast.Node) ast.Node {
	p.rewrite(&node, true)
	return p.call(func(value ...any) (any, error) { return value[0] == true, nil }, node)
}

// asText leaves a literal as it is, so that a regular expression is compiled once.
func (p *program) asText(node ast.Node) ast.Node {
	if _, isLiteral := node.(*ast.StringNode); isLiteral {
		return node
	}
	p.rewrite(&node, false)
	return p.call(textOf, node)
}

func (p *program) asNumber(node ast.Node) ast.Node {
	p.rewrite(&node, false)
	return p.call(func(value ...any) (any, error) { return numberOf(value[0]) }, node)
}
