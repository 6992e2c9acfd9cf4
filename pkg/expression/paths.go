package expression

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/record"
)

// pathOf reads a.b[0]["c"] and field("…"), or returns nil.
func (c *compiler) pathOf(node ast.Node) record.Path {
	from, members := splitMembers(node)
	path, _ := record.ParsePath(quotedField(from))
	if name, ok := from.(*ast.IdentifierNode); ok && c.variables[name.Value].eval == nil {
		path, _ = record.ParsePath(name.Value)
	}
	if path == nil || path[0].Tag && len(members) > 0 {
		return nil
	}
	return extend(path, members...)
}

// quotedField returns the name in field("…"), or "".
func quotedField(node ast.Node) string {
	if call, ok := node.(*ast.CallNode); ok && call.Callee.String() == "field" && len(call.Arguments) == 1 {
		if name, ok := call.Arguments[0].(*ast.StringNode); ok {
			return name.Value
		}
	}
	return ""
}

func (c *compiler) field(node ast.Node, path record.Path) term {
	m, field := c.machine, c.addField(cmp.Or(quotedField(node), node.String()), path)
	t := term{reads: readsRecord, field: field, eval: func() value { return valueOf(m.record.Get(field)) }}
	if !slices.ContainsFunc(path, picksOne) {
		t.items = []*record.Field{field}
	}
	if field.IsComputed() {
		known, _ := field.Computed().Type.(term)
		if t.items = slices.Concat(t.items, known.items); known.scale == severities {
			t.shape = shape{scale: severities, defaults: slices.Concat(known.words, known.defaults)}
		}
	}
	return t
}

func (c *compiler) addField(source string, path record.Path) *record.Field {
	field := c.fields.Add(source, path)
	field.Use, field.IntoLists, field.Rule = record.Tested, true, c.source
	return field
}

func picksOne(step record.Step) bool { return step.Tag || step.Index >= 0 }

// member compiles a key or an index of what is no field. It follows the rules of a field.
func (c *compiler) member(n *ast.MemberNode) term {
	node, path := splitMembers(n)
	if len(path) == 0 {
		return c.call(n, "a[b]", n.Node, n.Property)
	}
	if pointer, ok := node.(*ast.PointerNode); ok && pointer.Name == "" && c.loop.over != nil && !slices.ContainsFunc(path, picksOne) {
		c.addField("."+path.Join("."), c.loop.over.Path).InItems = path.Join(".") // so that a name which no item has can be warned of
	}
	m, from := c.machine, c.term(node)
	return term{reads: from.reads, shape: from.shape, eval: func() value { return m.follow(from.eval(), path) }}
}

func (m *machine) follow(from value, path record.Path) value {
	found := path.LookupThroughJSON(m.encoded(from), &m.room)
	m.spend(2 * len(from.data))
	m.need(0)
	return valueOf(found)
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
