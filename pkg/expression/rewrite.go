package expression

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// rewrite returns a tree that looks fields up only when it reaches them, and whose operators
// follow Weir's rules. A missing value is nil, and so is whatever is worked out from it, up to
// the comparison that it decides. node is left as it is, since a < b < c has one b in two places.
func (p *program) rewrite(node ast.Node) ast.Node {
	if path := pathOf(node); path != nil && !slices.Contains(p.variables, path[0].Key) {
		field := p.compiler.field(node)
		return p.call(func(...any) any { return goValue(p.current.Get(field)) })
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
		return &ast.ConditionalNode{Cond: p.asBool(n.Cond), Exp1: p.rewrite(n.Exp1), Exp2: p.rewrite(n.Exp2)}
	case *ast.VariableDeclaratorNode:
		value := p.rewrite(n.Value)
		p.variables = append(p.variables, n.Name)
		defer func() { p.variables = p.variables[:len(p.variables)-1] }()
		return &ast.VariableDeclaratorNode{Name: n.Name, Value: value, Expr: p.rewrite(n.Expr)}
	case *ast.CallNode:
		if !isCall(n, "tag", 0) {
			p.err = fmt.Errorf(`%q is not a known call; Weir adds tag() and field("name") to expr's own`, n.String())
		}
		return p.call(func(...any) any { return string(p.current.Tag) })
	case *ast.ChainNode:
		return p.rewrite(n.Node)
	case *ast.MemberNode:
		return p.call(member, p.rewrite(n.Node), p.rewrite(n.Property))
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

func (p *program) rewriteAll(nodes []ast.Node) (rewritten []ast.Node) {
	for _, node := range nodes {
		rewritten = append(rewritten, p.rewrite(node))
	}
	return rewritten
}

// testsItems is expr's functions whose predicate is true or false of each item.
var testsItems = []string{"all", "any", "none", "one", "count", "filter", "find", "findIndex", "findLast", "findLastIndex"}

func (p *program) rewriteBuiltin(n *ast.BuiltinNode) ast.Node {
	call := &ast.BuiltinNode{Name: n.Name, Arguments: make([]ast.Node, len(n.Arguments))}
	var operands []*ast.Node
	for i, argument := range n.Arguments {
		switch predicate, isPredicate := argument.(*ast.PredicateNode); {
		case !isPredicate:
			call.Arguments[i], operands = p.rewrite(argument), append(operands, &call.Arguments[i])
		case slices.Contains(testsItems, n.Name):
			call.Arguments[i] = &ast.PredicateNode{Node: p.asBool(predicate.Node)}
		case n.Name == "sum": // of the items that have a number
			number := &ast.BinaryNode{Operator: "??", Left: p.asNumber(predicate.Node), Right: &ast.IntegerNode{}}
			call.Arguments[i] = &ast.PredicateNode{Node: number}
		default:
			call.Arguments[i] = &ast.PredicateNode{Node: p.rewrite(predicate.Node)}
		}
	}
	return p.unlessMissing(call, operands...)
}

func (p *program) rewriteBinary(n *ast.BinaryNode) ast.Node {
	with := func(side func(ast.Node) ast.Node) *ast.BinaryNode {
		return &ast.BinaryNode{Operator: n.Operator, Left: side(n.Left), Right: side(n.Right)}
	}
	switch accepted, isComparison := comparisons[n.Operator]; {
	case isAnd(n.Operator) || isOr(n.Operator):
		return with(p.asBool)
	case n.Operator == "??" || nilTest(n) != nil:
		return with(p.rewrite)
	case isComparison:
		holds := func(sides ...any) any { return compareAny(sides[0], sides[1])&accepted != 0 }
		return p.call(holds, p.rewrite(n.Left), p.rewrite(n.Right))
	case n.Operator == "in":
		return p.rewriteIn(n)
	case n.Operator == "+":
		return p.call(add, p.rewrite(n.Left), p.rewrite(n.Right))
	case textTests[n.Operator] != nil || n.Operator == "matches":
		test := with(p.asText)
		return p.call(isTrue, p.unlessMissing(test, &test.Left, &test.Right))
	}
	arithmetic := with(p.asNumber)
	return p.unlessMissing(arithmetic, &arithmetic.Left, &arithmetic.Right)
}

func (p *program) rewriteIn(n *ast.BinaryNode) ast.Node {
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return p.call(isInRange, p.rewrite(n.Left), p.asNumber(span.Left), p.asNumber(span.Right))
	}
	if list, ok := n.Right.(*ast.ArrayNode); ok { // one missing item leaves the others to match
		return p.call(isIn, p.rewrite(n.Left), &ast.ArrayNode{Nodes: p.rewriteAll(list.Nodes)})
	}
	return p.call(isIn, p.rewrite(n.Left), p.rewrite(n.Right))
}

func (p *program) asBool(node ast.Node) ast.Node { return p.call(isTrue, p.rewrite(node)) }

// asText leaves a literal as it is, so that a regular expression is compiled once.
func (p *program) asText(node ast.Node) ast.Node {
	if _, isLiteral := node.(*ast.StringNode); isLiteral {
		return node
	}
	return p.call(textOf, p.rewrite(node))
}

func (p *program) asNumber(node ast.Node) ast.Node {
	return p.call(func(value ...any) any { return numberOf(value[0]) }, p.rewrite(node))
}
