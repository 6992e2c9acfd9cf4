package expression

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"

	"weir/pkg/record"
)

// rewrite returns a tree that looks fields up only when it reaches them, and whose operators
// follow Weir's rules. A missing value is nil, and so is whatever is worked out from it, up to
// the comparison that it decides. node is left as it is, since a < b < c has one b in two places.
func (p *program) rewrite(node ast.Node) ast.Node {
	if path := pathOf(node); path != nil && !p.isVariable(path) {
		field := p.compiler.field(node)
		return p.call(func(...any) any { return goValue(p.current.Get(field)) })
	}
	if call, err := callOf(node); err != nil {
		p.compiler.refuse(err)
		return node
	} else if call != nil {
		return p.rewriteCall(node, call)
	}
	switch n := node.(type) {
	case *ast.BinaryNode:
		return p.rewriteBinary(n)
	case *ast.BuiltinNode:
		return p.rewriteBuiltin(n)
	case *ast.UnaryNode:
		if isNot(n.Operator) {
			return &ast.UnaryNode{Operator: n.Operator, Node: p.asBool(n.Node)}
		}
		signed := &ast.UnaryNode{Operator: n.Operator, Node: p.asNumber(n.Node)}
		return p.unlessMissing(signed, &signed.Node)
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: p.asBool(n.Cond), Exp1: p.untyped(n.Exp1), Exp2: p.untyped(n.Exp2)}
	case *ast.VariableDeclaratorNode:
		value := p.rewrite(n.Value)
		p.variables = append(p.variables, n.Name)
		defer func() { p.variables = p.variables[:len(p.variables)-1] }()
		return &ast.VariableDeclaratorNode{Name: n.Name, Value: value, Expr: p.rewrite(n.Expr)}
	case *ast.ChainNode:
		return p.rewrite(n.Node)
	case *ast.SliceNode:
		slice := &ast.SliceNode{Node: p.rewrite(n.Node), From: p.rewrite(n.From), To: p.rewrite(n.To)}
		return p.unlessMissing(slice, &slice.Node, &slice.From, &slice.To)
	case *ast.SequenceNode:
		return &ast.SequenceNode{Nodes: p.rewriteAll(n.Nodes)}
	case *ast.ArrayNode:
		list := &ast.ArrayNode{Nodes: p.rewriteAll(n.Nodes)}
		var items []*ast.Node
		for i := range list.Nodes {
			items = append(items, &list.Nodes[i])
		}
		return p.unlessMissing(list, items...)
	case *ast.MapNode:
		object := &ast.MapNode{}
		var parts []*ast.Node
		for _, given := range n.Pairs {
			pair := &ast.PairNode{Key: p.rewrite(given.(*ast.PairNode).Key), Value: p.rewrite(given.(*ast.PairNode).Value)}
			object.Pairs, parts = append(object.Pairs, pair), append(parts, &pair.Key, &pair.Value)
		}
		return p.unlessMissing(object, parts...)
	}
	return node
}

func (p *program) isVariable(path record.Path) bool {
	name, _, _ := strings.Cut(path[0].Key, ".")
	return slices.Contains(p.variables, name)
}

var errWrongType = errors.New("a value of the wrong type")

// rewriteCall hands a call to Weir's own function, unless it is arithmetic on dates or durations.
func (p *program) rewriteCall(node ast.Node, call *call) ast.Node {
	var ofTimes func(a, b any) any
	if n, ok := node.(*ast.BinaryNode); ok {
		ofTimes = timeArithmetic[n.Operator]
	}
	return p.fallibleCall(func(values ...any) (any, error) {
		if ofTimes != nil && slices.ContainsFunc(values, isTime) && values[0] != nil && values[1] != nil {
			return ofTimes(values[0], values[1]), nil
		}
		arguments, result := make([]*operand, len(values)), new(operand)
		for i, value := range values {
			arguments[i] = operandOf(value)
		}
		if !call.apply(p.current, arguments, result) {
			return nil, errWrongType
		}
		return result.goValue(), nil
	}, p.rewriteAll(call.arguments)...)
}

var timeArithmetic = map[string]func(a, b any) any{"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply}

func isTime(value any) bool {
	switch value.(type) {
	case time.Time, time.Duration:
		return true
	}
	return false
}

func (p *program) rewriteAll(nodes []ast.Node) (rewritten []ast.Node) {
	for _, node := range nodes {
		rewritten = append(rewritten, p.rewrite(node))
	}
	return rewritten
}

// testsItems is expr's functions whose predicate is true or false of each item.
var testsItems = []string{"all", "any", "none", "one", "count", "filter", "find", "findIndex", "findLast", "findLastIndex"}

// takesNulls is expr's functions that need a list's nulls in their places, and that do not fault on them.
var takesNulls = []string{"map", "get", "take", "reverse", "concat", "toJSON", "string"}

func (p *program) rewriteBuiltin(n *ast.BuiltinNode) ast.Node {
	call := &ast.BuiltinNode{Name: n.Name, Arguments: make([]ast.Node, len(n.Arguments))}
	var operands []*ast.Node
	for i, argument := range n.Arguments {
		switch predicate, isPredicate := argument.(*ast.PredicateNode); {
		case !isPredicate:
			call.Arguments[i], operands = p.rewrite(argument), append(operands, &call.Arguments[i])
			keepsNulls := slices.Contains(takesNulls, n.Name) || slices.Contains(testsItems, n.Name) && len(n.Arguments) > 1
			if !keepsNulls && literalOf(argument) == nil {
				call.Arguments[i] = p.call(func(value ...any) any { return withoutNulls(value[0]) }, call.Arguments[i])
			}
			if i == 0 && (slices.Contains(testsItems, n.Name) || slices.Contains(takesList, n.Name)) {
				call.Arguments[i] = p.call(asList, call.Arguments[i])
			}
		case slices.Contains(testsItems, n.Name):
			call.Arguments[i] = &ast.PredicateNode{Node: p.asBool(predicate.Node)}
		case n.Name == "sum": // of the items that have a number
			call.Arguments[i] = &ast.PredicateNode{Node: p.call(sumOf, p.rewrite(predicate.Node))}
		default:
			call.Arguments[i] = &ast.PredicateNode{Node: p.rewrite(predicate.Node)}
		}
	}
	if slices.Contains(takesOne, n.Name) && len(n.Arguments) > 0 && literalOf(n.Arguments[0]) == nil {
		return p.onEachItem(call, operands)
	}
	return p.unlessMissing(call, operands...)
}

func (p *program) rewriteBinary(n *ast.BinaryNode) ast.Node {
	with := func(side func(ast.Node) ast.Node) *ast.BinaryNode {
		return &ast.BinaryNode{Operator: n.Operator, Left: side(n.Left), Right: side(n.Right)}
	}
	switch {
	case isAnd(n.Operator) || isOr(n.Operator):
		return with(p.asBool)
	case n.Operator == "??":
		return with(p.untyped)
	case n.Operator == "in":
		return p.rewriteIn(n)
	case n.Operator == "matches":
		return p.rewriteMatch(n)
	case n.Operator == "!=" && (isWrittenList(n.Left) || isWrittenList(n.Right)):
		// Any value differs from some item of such a list, so a test of each item would always be true.
		equal := &ast.BinaryNode{Operator: "==", Left: n.Left, Right: n.Right}
		return &ast.UnaryNode{Operator: "not", Node: p.asBool(equal)}
	case isTest(n):
		holds := relationOf(n)
		return p.fallibleCall(func(sides ...any) (any, error) {
			a, b := sidesOf(sides[0], sides[1])
			result, ok := new(itemTest).relate(p.current, n.Operator, a, b, holds)
			if !ok {
				return nil, errUnpaired
			}
			return result, nil
		}, p.rewrite(n.Left), p.rewrite(n.Right))
	}
	rest := with(p.asNumber) // a range
	return p.unlessMissing(rest, &rest.Left, &rest.Right)
}

// sidesOf converts the sides of a comparison. Two dates are compared as instants, whatever their zones.
func sidesOf(left, right any) (a, b *operand) {
	if earlier, ok := left.(time.Time); ok {
		if later, ok := right.(time.Time); ok {
			return operandOf(earlier.Compare(later)), operandOf(0)
		}
	}
	return operandOf(left), operandOf(right)
}

// untyped hides a branch's type, from which expr would infer one that the other branch may not have.
func (p *program) untyped(node ast.Node) ast.Node {
	return p.call(func(value ...any) any { return value[0] }, p.rewrite(node))
}

func (p *program) rewriteIn(n *ast.BinaryNode) ast.Node {
	subject := p.rewrite(n.Left)
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		inRange := func(values ...any) any {
			return between(operandOf(values[0]), operandOf(values[1]), operandOf(values[2]))
		}
		return p.call(inRange, subject, p.rewrite(span.Left), p.rewrite(span.Right))
	}
	list, isWrittenOut := n.Right.(*ast.ArrayNode)
	hasNil := isWrittenOut && slices.ContainsFunc(list.Nodes, isNil)
	isIn := func(sides ...any) any {
		return hasNil && sides[0] == nil || isMember(operandOf(sides[0]), operandOf(sides[1]))
	}
	if isWrittenOut { // one missing item leaves the others to match
		return p.call(isIn, subject, &ast.ArrayNode{Nodes: p.rewriteAll(list.Nodes)})
	}
	return p.call(isIn, subject, p.rewrite(n.Right))
}

func (p *program) rewriteMatch(n *ast.BinaryNode) ast.Node {
	if literal, ok := n.Right.(*ast.StringNode); ok {
		fits := textFits(p.compiler.pattern(literal))
		return p.call(func(subject ...any) any { return new(itemTest).some(operandOf(subject[0]), fits) }, p.rewrite(n.Left))
	}
	test := &ast.BinaryNode{Operator: n.Operator, Left: &ast.PointerNode{}, Right: p.asText(n.Right)}
	ofAny := &ast.BuiltinNode{Name: "any", Arguments: []ast.Node{p.call(asTexts, p.rewrite(n.Left)), &ast.PredicateNode{Node: test}}}
	return p.call(isTrue, p.unlessMissing(ofAny, &ofAny.Arguments[0], &test.Right))
}

func isTrue(value ...any) any { return operandOf(value[0]).isTrue() }

func (p *program) asBool(node ast.Node) ast.Node { return p.call(isTrue, p.rewrite(node)) }

// asText reads a number as text. Any other value is as good as missing.
func (p *program) asText(node ast.Node) ast.Node {
	return p.call(func(value ...any) any {
		if text, ok := operandOf(value[0]).asText(); ok {
			return string(text)
		}
		return nil
	}, p.rewrite(node))
}

// asNumber reads text as a number. Any other value is as good as missing.
func (p *program) asNumber(node ast.Node) ast.Node {
	return p.call(func(value ...any) any {
		var n operand
		n.setNumber(operandOf(value[0]).asNumber())
		return n.goValue()
	}, p.rewrite(node))
}
