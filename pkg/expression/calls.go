package expression

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// body is what a function does. No argument is missing, and result is until it is set.
// It returns false for an argument of the wrong type.
type body func(r *record.Record, arguments []*operand, result *operand) bool

// call is a function or an operator that Weir works out itself, for both ways of evaluating.
type call struct {
	body      body
	arguments []ast.Node
	// each is set for a function of single values, which applies to each item of a list.
	each *itemMapper
}

func callOnWhole(b body, arguments ...ast.Node) *call { return &call{b, arguments, nil} }
func callOnEach(b body, arguments ...ast.Node) *call  { return &call{b, arguments, new(itemMapper)} }

func (c *call) apply(r *record.Record, arguments []*operand, result *operand) bool {
	result.setMissing()
	hasList := false
	for _, argument := range arguments {
		if argument.kind == missing {
			return true
		}
		hasList = hasList || argument.isList()
	}
	if hasList && c.each != nil {
		return c.each.apply(c.body, r, arguments, result)
	}
	return c.body(r, arguments, result)
}

// callOf returns the call that a node is, or nil.
func callOf(node ast.Node) (*call, error) {
	switch n := node.(type) {
	case *ast.CallNode:
		return ownCall(n)
	case *ast.BuiltinNode:
		if body := valueBuiltins[n.Name]; body != nil && len(n.Arguments) == 1 {
			return callOnEach(body, n.Arguments...), nil
		}
		takesMany := n.Name == "min" || n.Name == "max" || n.Name == "mean"
		if body := listBuiltins[n.Name]; body != nil && (len(n.Arguments) == 1 || takesMany && len(n.Arguments) > 1) {
			return callOnWhole(body, n.Arguments...), nil
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return callOnEach(negate, n.Node), nil
		}
	case *ast.BinaryNode:
		if joinsText(n) {
			return callOnEach(join, n.Left, n.Right), nil
		}
		if arithmetic[n.Operator] != nil {
			return callOnEach(calculate(n.Operator), n.Left, n.Right), nil
		}
	case *ast.MemberNode:
		if from, path := splitMembers(n); len(path) > 0 {
			return callOnWhole(lookUp(path), from), nil
		}
		return callOnWhole(member, n.Node, n.Property), nil
	}
	return nil, nil
}

// joinsText reports whether a node is a + with a literal in it that is no number.
func joinsText(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.StringNode:
		_, isNumber := record.ParseNumber([]byte(n.Value))
		return !isNumber
	case *ast.BinaryNode:
		return n.Operator == "+" && (joinsText(n.Left) || joinsText(n.Right))
	}
	return false
}

// ownFunctions is what Weir adds to expr's, by how each is written.
var ownFunctions = map[string]struct {
	usage     string
	arguments int
	build     func(arguments []ast.Node) (body, error)
}{
	"tag":     {"tag()", 0, always(tagOf)},
	"size":    {"size(), for the record's bytes; len(x) is the length of a value", 0, always(sizeOf)},
	"pattern": {"pattern(text)", 1, always(rewriting(functions.AppendPattern))},
	"seconds": {"seconds(text)", 1, always(seconds)},
	"numbers": {"numbers(text)", 1, newNumbers},
	"extract": {`extract(text, "regular expression")`, 2, newExtract},
	"network": {"network(address, 24, 64), with the prefix lengths for IPv4 and IPv6", 3, newNetwork},
}

func always(b body) func([]ast.Node) (body, error) {
	return func([]ast.Node) (body, error) { return b, nil }
}

var errUsage = errors.New("wrong arguments")

func ownCall(n *ast.CallNode) (*call, error) {
	function, known := ownFunctions[n.Callee.String()]
	if !known {
		return nil, fmt.Errorf(`%q is not a known call; Weir adds field("name"), tag(), size(), pattern(), extract(), `+
			`seconds(), numbers() and network() to expr's own`, n.String())
	}
	if len(n.Arguments) == function.arguments {
		if body, err := function.build(n.Arguments); !errors.Is(err, errUsage) {
			return callOnEach(body, n.Arguments...), err
		}
	}
	return nil, fmt.Errorf("%q has the wrong arguments; write %s", n.String(), function.usage)
}

func tagOf(r *record.Record, _ []*operand, result *operand) bool {
	result.setText(r.Tag)
	return true
}

func sizeOf(r *record.Record, _ []*operand, result *operand) bool {
	result.setInt(len(r.Raw))
	return true
}

// rewriting returns a function from text to text.
func rewriting(appendTo func(dst, text []byte) []byte) body {
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		text, ok := arguments[0].asText()
		if ok {
			result.setOwnText(appendTo(result.emptyRoom(), text))
		}
		return ok
	}
}

func seconds(_ *record.Record, arguments []*operand, result *operand) bool {
	if argument := arguments[0]; argument.kind == text {
		value, ok := functions.Seconds(argument.text)
		result.setNumber(record.Number{Float: value}, ok)
	} else {
		result.setNumber(argument.asNumber())
	}
	return true
}

func newNumbers([]ast.Node) (body, error) {
	var found []record.Number
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		text, ok := arguments[0].asText()
		if !ok {
			return false
		}
		found = functions.AppendNumbers(found[:0], text)
		result.room = msgp.AppendArrayHeader(result.emptyRoom(), uint32(len(found)))
		for _, n := range found {
			result.room = n.Append(result.room)
		}
		result.setValue(result.room)
		return true
	}, nil
}

func newExtract(arguments []ast.Node) (body, error) {
	literal, ok := arguments[1].(*ast.StringNode)
	if !ok {
		return nil, errUsage
	}
	regex, err := regexp.Compile(literal.Value)
	if err != nil {
		return nil, fmt.Errorf("%w; write it in RE2 syntax", err)
	}
	extractor := functions.NewExtractor(regex)
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		text, ok := arguments[0].asText()
		if !ok {
			return false
		}
		if part, found := extractor.Extract(text); found {
			result.setText(part)
		}
		return true
	}, nil
}

func newNetwork(arguments []ast.Node) (body, error) {
	v4, v4OK := arguments[1].(*ast.IntegerNode)
	v6, v6OK := arguments[2].(*ast.IntegerNode)
	if !v4OK || !v6OK || v4.Value > 32 || v6.Value > 128 {
		return nil, errUsage
	}
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		if address := arguments[0]; address.kind == text {
			if prefix, ok := functions.AppendNetwork(result.emptyRoom(), address.text, v4.Value, v6.Value); ok {
				result.setOwnText(prefix)
			}
		}
		return true
	}, nil
}

// valueBuiltins and listBuiltins are those of expr's functions that Weir works out itself, since they
// are common in rules. Unlike expr's, they take a number as text and text as a number.
var valueBuiltins = map[string]body{
	"lower": rewriting(appendLower),
	"upper": rewriting(appendUpper),
	"trim":  rewriting(func(dst, text []byte) []byte { return append(dst, bytes.TrimSpace(text)...) }),
	"int":   rounding(math.Trunc),
	"floor": rounding(math.Floor),
	"ceil":  rounding(math.Ceil),
	"round": rounding(math.Round),
	"abs":   ofNumber(absolute),
	"float": ofNumber(func(n record.Number) record.Number { return record.Number{Float: n.Float} }),
}

var listBuiltins = map[string]body{
	"len":   length,
	"first": itemAt(0),
	"last":  itemAt(-1),
	"sum":   ofNumbers(func(t tally) record.Number { return t.sum }),
	"min":   ofNumbers(func(t tally) record.Number { return t.least }),
	"max":   ofNumbers(func(t tally) record.Number { return t.most }),
	"mean":  ofNumbers(func(t tally) record.Number { return record.Number{Float: t.sum.Float / float64(t.count)} }),
}

func appendLower(dst, text []byte) []byte {
	if lowered, isASCII := record.AppendLowerASCII(dst, text); isASCII {
		return lowered
	}
	return appendMapped(dst, text, unicode.ToLower)
}

func appendUpper(dst, text []byte) []byte { return appendMapped(dst, text, unicode.ToUpper) }

func appendMapped(dst, text []byte, convert func(rune) rune) []byte {
	for _, character := range record.View(text) {
		dst = utf8.AppendRune(dst, convert(character))
	}
	return dst
}

func length(_ *record.Record, arguments []*operand, result *operand) bool {
	if text, ok := arguments[0].asText(); ok {
		result.setInt(utf8.RuneCount(text))
		return true
	}
	if arguments[0].kind != container {
		return false
	}
	count := arguments[0].encoded.Len()
	for _, value := range arguments[0].encoded.Pairs() {
		if value.Kind() != record.Missing {
			count++
		}
	}
	result.setInt(count)
	return true
}

// itemAt returns the function that gives a list's first or last item, at the index 0 or -1.
func itemAt(index int) body {
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		result.setValue(item(arguments[0].asList(&result.room), index))
		return true
	}
}

func item(list record.Value, index int) record.Value {
	if index < 0 {
		index += list.Len()
	}
	return list.Item(index)
}

// lookUp returns the function that follows a path inside any value, by the rules of a field.
func lookUp(path record.Path) body {
	return func(_ *record.Record, arguments []*operand, result *operand) bool {
		result.follow(arguments[0], path)
		return true
	}
}

// member is a[b], where b is no literal.
func member(_ *record.Record, arguments []*operand, result *operand) bool {
	switch from, key := arguments[0], arguments[1]; {
	case key.kind == text:
		result.follow(from, record.Path{record.KeyStep(record.View(key.text))})
	case key.kind == number && key.number.IsInt:
		result.setValue(item(from.asList(&result.room), int(key.number.Int)))
	}
	return true
}

// follow sets the operand to what lies at a path inside another.
func (o *operand) follow(from *operand, path record.Path) {
	o.room = o.emptyRoom()
	start := from.encoded
	if start == nil {
		o.room = from.appendEncoded(o.room)
		start = o.room
	}
	o.setValue(path.LookupThroughJSON(start, &o.room))
}
