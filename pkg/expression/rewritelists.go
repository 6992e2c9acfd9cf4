package expression

import (
	"reflect"

	"github.com/expr-lang/expr/ast"
)

// takesList is expr's functions, beside testsItems, whose first argument is a list.
// reverse and take are not among them: given a text, their author may mean its letters, and gets an error.
var takesList = []string{"map", "sum", "groupBy", "sortBy", "reduce", "join", "uniq", "sort", "median", "flatten"}

// takesOne is expr's functions that make one value of one value, and so apply to each item of a list.
// split is not among them, since split(path, "/")[1] would then pick a record in place of a part.
var takesOne = []string{"trim", "trimPrefix", "trimSuffix", "replace", "repeat", "indexOf", "lastIndexOf", "hasPrefix", "hasSuffix",
	"string", "duration", "fromJSON", "toBase64", "fromBase64"}

func isWrittenList(node ast.Node) bool {
	_, ok := node.(*ast.ArrayNode)
	return ok
}

func isGoList(value any) bool { return reflect.ValueOf(value).Kind() == reflect.Slice }

// asList makes one value a list of one, which also keeps expr from testing each byte of a text.
func asList(value ...any) any {
	if value[0] == nil || isGoList(value[0]) {
		return value[0]
	}
	return []any{value[0]}
}

// appendLeaves appends a value or, of a list, its items and those of the lists in it. It skips nulls.
func appendLeaves(leaves []any, value any) []any {
	if value == nil {
		return leaves
	}
	if !isGoList(value) {
		return append(leaves, value)
	}
	for _, item := range reflect.ValueOf(value).Seq2() {
		leaves = appendLeaves(leaves, item.Interface())
	}
	return leaves
}

// onEachItem returns a call that applies to each item if its first argument is a list.
func (p *program) onEachItem(call *ast.BuiltinNode, operands []*ast.Node) ast.Node {
	choice := &ast.ConditionalNode{Exp2: call}
	whole := p.unlessMissing(choice, operands...) // it names the arguments, so a # in them keeps its meaning
	subject := call.Arguments[0]
	ofItem := &ast.BuiltinNode{Name: call.Name, Arguments: append([]ast.Node{&ast.PointerNode{}}, call.Arguments[1:]...)}
	leaves := p.call(func(value ...any) any { return appendLeaves([]any{}, value[0]) }, subject)
	choice.Cond = p.call(func(value ...any) any { return isGoList(value[0]) }, subject)
	choice.Exp1 = &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{leaves, &ast.PredicateNode{Node: ofItem}}}
	return p.call(func(value ...any) any { return value[0] }, whole) // hides the type, as untyped does
}

// asTexts gives the texts of a value or of its items, with numbers read as text.
func asTexts(value ...any) any {
	texts := []any{}
	for _, leaf := range appendLeaves(nil, value[0]) {
		if text, ok := operandOf(leaf).asText(); ok {
			texts = append(texts, string(text))
		}
	}
	return texts
}

// sumOf gives the sum of a value's numbers, which is 0 if it has none.
func sumOf(value ...any) any {
	var t tally
	t.add(operandOf(value[0]))
	if t.count == 0 {
		return 0
	}
	var sum operand
	sum.setNumber(t.sum, true)
	return sum.goValue()
}
