// Package expression evaluates expr-lang expressions over records that stay msgpack.
//
// Logic, comparisons, arithmetic and the common functions become plain Go closures,
// which allocate nothing. Any other part runs on expr's virtual machine.
package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"weir/pkg/config"
	"weir/pkg/record"
)

// Condition reports whether an expression is true for a record. It is not safe for concurrent use.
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
	c := &compiler{fields: fields}
	tree, err := c.parse(source)
	if err != nil {
		return nil, err
	}
	if quoted, ok := tree.(*ast.StringNode); ok {
		return Compile(quoted.Value, fields)
	}
	c.watchItems(tree)
	c.counted = countedIn(tree)
	condition := c.condition(tree)
	if c.err != nil {
		return nil, c.err
	}
	return condition, c.doubt
}

// compiler turns one expression into closures. Its methods return nil for what has no direct form.
type compiler struct {
	fields *record.Fields
	err    error
	doubt  error
	// item is what # stands for in the predicate that is being compiled, or nil.
	item *operand
	// calls counts the steps so far that can fail. While a record is tested, failed says that one has.
	calls  int
	failed bool
	// counted and givesItems are the nodes whose fields get a CountedBy or GivesItems.
	counted    map[ast.Node]string
	givesItems []ast.Node
}

func (c *compiler) refuse(err error) {
	if c.err == nil {
		c.err = err
	}
}

// condition compiles the logic of an expression. Each test in it runs directly if it can.
func (c *compiler) condition(node ast.Node) Condition {
	if logic := c.logic(node, c.condition); logic != nil {
		return logic
	}
	c.checkIsTest(node)
	if field := c.field(node); field != nil {
		return flag(field)
	}
	failure := failureOf(node, "false")
	calls := c.calls
	test := c.test(node)
	switch {
	case test == nil:
		value := c.program(node, failure)
		return func(r *record.Record) bool { return value(r).isTrue() }
	case c.calls == calls:
		return test
	}
	return func(r *record.Record) bool {
		holds := test(r)
		return c.succeeded(r, failure) && holds
	}
}

func failureOf(node ast.Node, countsAs string) *record.Error {
	return &record.Error{Code: "expression_failed",
		Message: fmt.Sprintf("the expression %q met a value of the wrong type; it counts as %s", node.String(), countsAs)}
}

// succeeded reports whether no call has failed since it was last asked.
func (c *compiler) succeeded(r *record.Record, failure *record.Error) bool {
	if !c.failed {
		return true
	}
	c.failed = false
	r.Note(failure)
	return false
}

// flag is a field that stands alone as a test.
func flag(field *record.Field) Condition {
	notBoolean := field.NewError("not_a_boolean",
		fmt.Sprintf("is neither true nor false, and counts as false; to test that it is there, write %s != nil", field.Source))
	var value operand
	return func(r *record.Record) bool {
		value.setValue(r.Get(field))
		truth, ok := value.asTest()
		if !ok && value.kind != missing {
			r.Note(notBoolean)
		}
		return ok && truth
	}
}

// checkIsTest refuses a part of the logic that can never be true or false, as in status == 500 || 503.
func (c *compiler) checkIsTest(node ast.Node) {
	problem := fmt.Errorf(`%s is not true or false; compare it with something, as in status in [500, 503]`, node.String())
	if literal := literalOf(node); literal != nil && literal.kind != boolean && literal.kind != missing {
		c.refuse(problem)
	}
	_, isMember := node.(*ast.MemberNode)
	builtin, isBuiltin := node.(*ast.BuiltinNode)
	mayBeFlag := isMember || pathOf(node) != nil || isCall(node, "extract", 2) || isBuiltin && passesOn[builtin.Name]
	if call, _ := callOf(node); call != nil && !mayBeFlag {
		c.doubt = config.Unclear(problem)
	}
}

// passesOn is the builtins whose result may be a boolean, or the text of one.
var passesOn = map[string]bool{"first": true, "last": true, "lower": true, "upper": true, "trim": true}

func isNot(operator string) bool { return operator == "!" || operator == "not" }
func isAnd(operator string) bool { return operator == "&&" || operator == "and" }
func isOr(operator string) bool  { return operator == "||" || operator == "or" }

// logic compiles not, and and or, with side for what they join.
func (c *compiler) logic(node ast.Node, side func(ast.Node) Condition) Condition {
	if n, ok := node.(*ast.UnaryNode); ok && isNot(n.Operator) {
		inner := side(n.Node)
		if inner == nil {
			return nil
		}
		return func(r *record.Record) bool { return !inner(r) }
	}
	n, ok := node.(*ast.BinaryNode)
	if !ok || !isAnd(n.Operator) && !isOr(n.Operator) {
		return nil
	}
	switch left, right := side(n.Left), side(n.Right); {
	case left == nil || right == nil:
		return nil
	case isAnd(n.Operator):
		return func(r *record.Record) bool { return left(r) && right(r) }
	default:
		return func(r *record.Record) bool { return left(r) || right(r) }
	}
}

// CompileValue compiles an expression that may give any value. The value is valid until the next call.
func CompileValue(source string, fields *record.Fields) (func(*record.Record) record.Value, error) {
	c := &compiler{fields: fields}
	tree, err := c.parse(source)
	if err != nil {
		return nil, err
	}
	if literal, ok := tree.(*ast.StringNode); ok && strings.ContainsAny(literal.Value, "(?=<>$") {
		c.doubt = config.Warning(errors.New("gives the same text for every record; if that text is an expression, remove the quotes around it"))
	}
	c.watchItems(tree)
	c.counted = countedIn(tree)
	c.givesItems = itemSources(tree)
	failure := failureOf(tree, "missing")
	value := c.term(tree)
	if value == nil {
		value = c.program(tree, failure)
	}
	if c.err != nil {
		return nil, c.err
	}
	var encoded []byte
	return func(r *record.Record) record.Value {
		result := value(r)
		if !c.succeeded(r, failure) || result.kind == missing || result.kind == other {
			return nil
		}
		encoded = result.appendEncoded(record.Reuse(encoded))
		return encoded
	}, c.doubt
}
