package expression

import (
	"slices"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// field returns the field that a node names, or nil if it is anything else.
func (c *compiler) field(node ast.Node) *record.Field {
	path := pathOf(node)
	if path == nil {
		return nil
	}
	field := c.fields.Add(sourceOf(node), path)
	field.Use = record.Tested
	field.IntoLists = true
	field.CountedBy = c.counted[node]
	field.GivesItems = slices.Contains(c.givesItems, node)
	return field
}

// sourceOf returns a field as its author wrote it.
func sourceOf(node ast.Node) string {
	if isCall(node, "field", 1) {
		return node.(*ast.CallNode).Arguments[0].(*ast.StringNode).Value
	}
	return node.String()
}

// pathOf reads a.b[0]["c"] and field("…"), or returns nil.
func pathOf(node ast.Node) record.Path {
	from, members := splitMembers(node)
	var path record.Path
	if name, ok := from.(*ast.IdentifierNode); ok {
		path, _ = record.ParsePath(name.Value)
	} else if isCall(from, "field", 1) {
		if source, ok := from.(*ast.CallNode).Arguments[0].(*ast.StringNode); ok {
			path, _ = record.ParsePath(source.Value)
		}
	}
	if path == nil || path[0].Tag && len(members) > 0 {
		return nil
	}
	return extend(path, members...)
}

// splitMembers takes the literal keys and indexes off the end of a node.
func splitMembers(node ast.Node) (from ast.Node, path record.Path) {
	switch n := node.(type) {
	case *ast.ChainNode:
		return splitMembers(n.Node)
	case *ast.MemberNode:
		var step record.Step
		switch property := n.Property.(type) {
		case *ast.StringNode:
			span := property.Location() // of a["b"] it takes in the quotes, and of a.b it does not
			step = record.Step{Key: property.Value, Index: -1, Dotted: span.To-span.From == utf8.RuneCountInString(property.Value)}
		case *ast.IntegerNode:
			step = record.Step{Index: property.Value}
		default:
			return node, nil
		}
		from, path = splitMembers(n.Node)
		return from, extend(path, step)
	}
	return node, nil
}

// extend adds steps to a path. Names that only dots separate become one dotted key.
func extend(path record.Path, steps ...record.Step) record.Path {
	for _, step := range steps {
		if last := len(path) - 1; last >= 0 && path[last].Dotted && step.Dotted {
			path[last].Key += "." + step.Key
		} else {
			path = append(path, step)
		}
	}
	return path
}

func isCall(node ast.Node, function string, arguments int) bool {
	call, ok := node.(*ast.CallNode)
	if !ok {
		return false
	}
	callee, ok := call.Callee.(*ast.IdentifierNode)
	return ok && callee.Value == function && len(call.Arguments) == arguments
}
