// Package expression evaluates expressions over records that stay msgpack.
//
// expr's parser reads the source, and compile.go turns the tree into closures. Every function is one entry
// of the table in builtins.go. Nothing that this package returns is safe for concurrent use.
package expression

import (
	"errors"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/config"
	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// Condition reports whether an expression is true for a record. It is also true once the record
// is OverLimit, so that a rule which keeps records keeps it. Any other rule must check for that.
type Condition func(*record.Record) bool

// Option returns the value of an option that is an expression.
func Option(target *Condition, fields *record.Fields) config.Value {
	value := config.Verbatim(target, func(source string) (Condition, error) { return Compile(source, fields) })
	value.Type = "expression"
	return value
}

// Compile compiles an expression, and adds the fields that it reads to fields.
// It may return the condition together with a config.Warning or a config.Unclear error.
func Compile(source string, fields *record.Fields) (Condition, error) {
	holds, _, err := compile(source, fields)
	return holds, err
}

func compile(source string, fields *record.Fields) (Condition, []guard, error) {
	c, tree, err := newCompiler(source, fields)
	if err != nil {
		return nil, nil, err
	}
	if quoted, ok := tree.(*ast.StringNode); ok {
		return compile(quoted.Value, fields)
	}
	m, test := c.machine, c.condition(tree)
	if c.err != nil {
		return nil, nil, c.err
	}
	holds := func(r *record.Record) bool { return m.evaluate(r, test.holds) || r.OverLimit }
	if test.direct != nil {
		return func(r *record.Record) bool { return test.direct(r, holds) || r.OverLimit }, test.guards, c.caveat()
	}
	return holds, test.guards, c.caveat()
}

// CompileValue compiles an expression that may give any value. The value is valid until the next call.
func CompileValue(source string, fields *record.Fields) (func(*record.Record) record.Value, error) {
	compute, _, err := compileValue(source, fields)
	return compute, err
}

var name = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL\pN_]+)*$`)

// IsName reports whether an expression can have a field's name as it is.
func IsName(text string) bool { return name.MatchString(text) }

// Define adds a computed field to fields. given is as in record.Computed. err may be only a warning.
func Define(name, source string, fields *record.Fields, given *record.Field) (defined bool, err error) {
	before := len(fields.All())
	compute, known, err := compileValue(source, fields)
	if compute != nil {
		fields.Define(&record.Computed{Name: name, Compute: compute, Inputs: fields.All()[before:], Given: given, Type: known})
	}
	return compute != nil, err
}

func compileValue(source string, fields *record.Fields) (func(*record.Record) record.Value, term, error) {
	c, tree, err := newCompiler(source, fields)
	if err != nil {
		return nil, term{}, err
	}
	if literal, ok := tree.(*ast.StringNode); ok && strings.ContainsAny(literal.Value, "(?=<>$") {
		c.warn(errors.New("gives the same text for every record; if that text is an expression, remove the quotes around it"))
	}
	m, whole := c.machine, c.term(tree)
	if c.err != nil {
		return nil, term{}, c.err
	}
	whole.isPattern = ast.Find(tree, func(n ast.Node) bool { return isCallOf(n, "pattern") }) != nil
	var encoded record.Value
	compute := m.checked(tree, "missing", func() bool {
		v := whole.eval()
		encoded = v.appendTo(record.Reuse(encoded))
		return v.kind != missing && v.kind != other
	})
	general := func(r *record.Record) record.Value {
		if m.evaluate(r, compute) && !r.OverLimit {
			return encoded
		}
		return nil
	}
	if whole.patternOf == nil {
		return general, whole, c.caveat()
	}
	lines, pattern, field := new(functions.LineReader), []byte(nil), whole.patternOf
	return func(r *record.Record) record.Value { // a pattern is bounded, and so needs no machine
		line, isText := r.Get(field).Text()
		if !isText || r.OverLimit {
			return general(r)
		}
		pattern = lines.AppendPattern(pattern[:0], line)
		encoded = textOf(record.View(pattern)).appendTo(encoded[:0])
		return encoded
	}, whole, c.caveat()
}

// IsPattern reports whether a field is computed by pattern().
func IsPattern(f *record.Field) bool {
	if !f.IsComputed() {
		return false
	}
	known, _ := f.Computed().Type.(term)
	return known.isPattern
}

func isCallOf(n ast.Node, name string) bool {
	call, isCall := n.(*ast.CallNode)
	return isCall && call.Callee.String() == name
}
