package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// countsRepeats is the functions that give another value for [x, x] than for x. mean, min and max do not.
var countsRepeats = []string{"sum", "count", "len", "one"}

// keepsRepeats is expr's functions that keep the repeated items of their first argument.
var keepsRepeats = []string{"filter", "map", "sort", "sortBy", "reverse", "flatten"}

// countedIn returns the fields whose repeated items matter in a tree, each with the function that counts them.
func countedIn(tree ast.Node) map[ast.Node]string {
	counted := map[ast.Node]string{}
	for _, node := range nodesOf(tree) {
		call, ok := node.(*ast.BuiltinNode)
		if !ok || len(call.Arguments) == 0 || !slices.Contains(countsRepeats, call.Name) {
			continue
		}
		for _, field := range itemSources(call.Arguments[0]) {
			counted[field] = call.Name
		}
	}
	return counted
}

// itemSources returns the fields from whose items a node's items are made, as ms in ms / 1000.
func itemSources(node ast.Node) (fields []ast.Node) {
	if path := pathOf(node); path != nil {
		picksOne := slices.ContainsFunc(path, func(step record.Step) bool { return step.Tag || step.Index >= 0 })
		if picksOne {
			return nil
		}
		return []ast.Node{node}
	}
	var parts []ast.Node
	if call, _ := callOf(node); call != nil && call.each != nil {
		parts = call.arguments
	} else if n, ok := node.(*ast.BuiltinNode); ok && len(n.Arguments) > 0 && slices.Contains(keepsRepeats, n.Name) {
		parts = n.Arguments[:1]
	} else if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "??" {
		parts = []ast.Node{n.Left, n.Right}
	}
	for _, part := range parts {
		fields = append(fields, itemSources(part)...)
	}
	return fields
}
