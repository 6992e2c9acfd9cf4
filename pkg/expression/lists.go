package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// A field may be one value in one record and a list in the next, as it is after combined_output.
// So a test of a list is a test of its items, and one value serves as a list of one.

func (o *operand) isList() bool { return o.kind == container && o.encoded.Kind() == record.Array }

// itemTest tests the items of a list. It is not safe for concurrent use.
type itemTest struct{ item operand }

// some reports whether a test is true of a value or, for a list with items, of any of them.
func (t *itemTest) some(o *operand, holds func(*operand) bool) bool {
	if !o.isList() || o.encoded.Len() == 0 {
		return holds(o)
	}
	for value := range o.encoded.Items() {
		t.item.setValue(value)
		if holds(&t.item) {
			return true
		}
	}
	return false
}

// relate tests two operands, either of which may be a list. Two lists are compared whole, and so is one with nil.
func (t *itemTest) relate(a, b *operand, holds func(a, b *operand) bool) bool {
	switch {
	case a.isList() == b.isList() || a.kind == missing || b.kind == missing:
		return holds(a, b)
	case a.isList():
		return t.some(a, func(item *operand) bool { return holds(item, b) })
	}
	return t.some(b, func(item *operand) bool { return holds(a, item) })
}

// asList returns a list's items, or one value as the only item. A map is neither.
func (o *operand) asList(room *[]byte) (list record.Value, ok bool) {
	if o.kind == container || o.kind == missing {
		return o.encoded, o.isList()
	}
	const listOfOne = 0x91
	*room = o.appendEncoded(append(record.Reuse(*room), listOfOne))
	return *room, true
}

// watchItems adds the fields that predicates read in the items of a list, as .level in
// any(recs, .level == "error"), so that one which no item has can be warned of.
func (c *compiler) watchItems(tree ast.Node) {
	for _, node := range nodesOf(tree) {
		call, ok := node.(*ast.BuiltinNode)
		if !ok || len(call.Arguments) < 2 || pathOf(call.Arguments[0]) == nil {
			continue
		}
		if predicate, ok := call.Arguments[1].(*ast.PredicateNode); ok {
			for _, name := range itemFieldsOf(predicate.Node) {
				field := c.fields.Add("."+name, pathOf(call.Arguments[0]))
				field.Use, field.InItems = record.Tested, name
			}
		}
	}
}

// itemFieldsOf returns the names that a predicate reads in its item, unless it has a predicate of its own.
func itemFieldsOf(predicate ast.Node) (names []string) {
	for _, node := range nodesOf(predicate) {
		if _, isNested := node.(*ast.PredicateNode); isNested {
			return nil
		}
		from, path := splitMembers(node)
		_, ofItem := from.(*ast.PointerNode)
		if !ofItem || len(path) == 0 || slices.ContainsFunc(path, func(step record.Step) bool { return step.Index >= 0 }) {
			continue
		}
		name := path.Join(".")
		names = slices.DeleteFunc(names, func(outer string) bool { return strings.HasPrefix(name+".", outer+".") })
		names = append(names, name)
	}
	return names
}

// nodesOf returns a tree's nodes, each after those inside it.
func nodesOf(tree ast.Node) (nodes []ast.Node) {
	ast.Find(tree, func(node ast.Node) bool {
		nodes = append(nodes, node)
		return false
	})
	return nodes
}
