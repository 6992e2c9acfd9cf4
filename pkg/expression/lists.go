package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// A field may be one value in one record and a list in the next, as it is after combined_output.
// So a test of a list is a test of its items, and one value serves as a list of one.
// A key and a function of one value apply to each item too; see record.Field.IntoLists and each.go.

func (o *operand) isList() bool { return o.kind == container && o.encoded.Kind() == record.Array }

// itemTest tests the items of a list, and of the lists in it. It is not safe for concurrent use.
type itemTest struct {
	item  operand
	pairs pairing
	sides [2]*operand
}

// some reports whether a test is true of a value or, for a list with items, of any of them.
func (t *itemTest) some(o *operand, holds func(*operand) bool) bool {
	if !o.isList() || o.encoded.Len() == 0 {
		return holds(o)
	}
	for value := range o.encoded.Items() {
		t.item.setValue(value)
		if t.some(&t.item, holds) {
			return true
		}
	}
	return false
}

// relate tests two operands, either of which may be a list. A list is compared whole with nil.
// ok is false for two lists whose items cannot be paired.
func (t *itemTest) relate(r *record.Record, operator string, a, b *operand, holds func(a, b *operand) bool) (result, ok bool) {
	switch {
	case a.kind == missing || b.kind == missing:
		return holds(a, b), true
	case !b.isList():
		return t.some(a, func(item *operand) bool { return holds(item, b) }), true
	case !a.isList():
		return t.some(b, func(item *operand) bool { return holds(a, item) }), true
	case operator == "==":
		return isOrHas(a, b) || isOrHas(b, a), true
	case operator == "!=":
		return holds(a, b), true
	}
	t.sides = [2]*operand{a, b}
	ok = t.pairs.walk(t.sides[:], 0, func(items []*operand) { result = result || holds(items[0], items[1]) })
	if !ok {
		r.Note(errUnpaired)
	}
	return result, ok
}

// isOrHas reports whether a list or a map, or one among its items, is equal to another.
func isOrHas(whole, wanted *operand) bool {
	var item operand
	for value := range whole.encoded.Items() {
		item.setValue(value)
		if item.kind == container && isOrHas(&item, wanted) {
			return true
		}
	}
	return areEqual(whole, wanted)
}

// truthOfItems is asTest for a list, which is true if any item is. ok says that some item is true or false.
func truthOfItems(list record.Value) (truth, ok bool) {
	var item operand
	for value := range list.Items() {
		item.setValue(value)
		itemTruth, itemOK := item.asTest()
		if itemOK && itemTruth {
			return true, true
		}
		ok = ok || itemOK
	}
	return false, ok
}

// asList returns a list as it is, and any other value as the only item of one.
func (o *operand) asList(room *[]byte) record.Value {
	if o.isList() {
		return o.encoded
	}
	const listOfOne = 0x91
	*room = o.appendEncoded(append(record.Reuse(*room), listOfOne))
	return *room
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
