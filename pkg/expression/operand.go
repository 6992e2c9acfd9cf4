package expression

import (
	"bytes"
	"math"
	"reflect"

	"weir/pkg/record"
)

// operand is one side of a comparison. Both ways of evaluating an expression
// compare through it, so they cannot disagree.
type operand struct {
	kind   operandKind
	truth  bool
	number record.Number
	text   []byte
}

type operandKind uint8

const (
	missing operandKind = iota
	boolean
	number
	text
	other // a list, a map, or NaN: equal to nothing
)

func (o *operand) setValue(v record.Value) {
	switch v.Kind() {
	case record.Missing:
		o.kind = missing
	case record.Bool:
		o.kind, o.truth = boolean, v.IsTrue()
	case record.Text:
		o.kind = text
		o.text, _ = v.Text()
	default:
		o.setNumber(v.Number())
	}
}

func (o *operand) setNumber(n record.Number, ok bool) {
	o.kind, o.number = number, n
	if !ok {
		o.kind = other
	}
}

// operandOf converts a value of expr's virtual machine.
func operandOf(value any) (o operand) {
	switch v := reflect.ValueOf(value); {
	case value == nil:
	case v.Kind() == reflect.Bool:
		o.kind, o.truth = boolean, v.Bool()
	case v.Kind() == reflect.String:
		o.kind, o.text = text, []byte(v.String())
	case v.CanInt():
		o.setNumber(record.IntNumber(v.Int()), true)
	case v.CanFloat():
		o.setNumber(record.FloatNumber(v.Float()))
	default:
		o.kind = other
	}
	return o
}

func (o *operand) asNumber() (record.Number, bool) {
	if o.kind == text {
		return record.ParseNumber(o.text)
	}
	return o.number, o.kind == number
}

// asText gives numbers their text as keys, so a rule works whether or not a parser typed them.
func (o *operand) asText(scratch *[]byte) ([]byte, bool) {
	if o.kind == number {
		encoded := o.number.Append((*scratch)[:0])
		*scratch = record.Value(encoded).AppendText(encoded)
		return (*scratch)[len(encoded):], true
	}
	return o.text, o.kind == text
}

// outcome is how two operands compare. A comparison is a set of outcomes.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
	unordered
)

var comparisons = map[string]outcome{
	"<": less, "<=": less | equal, "==": equal, ">=": greater | equal, ">": greater,
	"!=": less | greater | unordered,
}

func compare(a, b *operand) outcome {
	switch {
	case a.kind == number || b.kind == number:
		x, xOK := a.asNumber()
		y, yOK := b.asNumber()
		if xOK && yOK {
			return outcomeOf(x.Compare(y))
		}
	case a.kind == text && b.kind == text:
		return outcomeOf(bytes.Compare(a.text, b.text))
	case a.kind == boolean && b.kind == boolean && a.truth == b.truth:
		return equal
	}
	return unordered
}

// between is "in low..high", which takes the fractions between them too.
func between(value, low, high *operand) bool {
	return compare(value, low)&(equal|greater) != 0 && compare(value, high)&(equal|less) != 0
}

// outcomeOf turns -1, 0 and 1 into less, equal and greater.
func outcomeOf(sign int) outcome { return less << (sign + 1) }

// goValue converts a field for expr's virtual machine.
func goValue(v record.Value) any {
	switch v.Kind() {
	case record.Missing:
		return nil
	case record.Bool:
		return v.IsTrue()
	case record.Text:
		text, _ := v.Text()
		return string(text)
	case record.Integer, record.Float:
		n, ok := v.Number()
		if !ok {
			return math.NaN()
		}
		return goNumber(n)
	case record.Array:
		items := []any{}
		for item := range v.Items() {
			if item.Kind() != record.Missing {
				items = append(items, goValue(item))
			}
		}
		return items
	case record.Map:
		pairs := map[string]any{}
		for key, value := range v.Pairs() {
			if value.Kind() != record.Missing {
				pairs[string(key.AppendText(nil))] = goValue(value)
			}
		}
		return pairs
	}
	return string(v)
}

func goNumber(n record.Number) any {
	if n.IsInt {
		return int(n.Int)
	}
	return n.Float
}
