package expression

import (
	"bytes"
	"reflect"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// operand is a value while it is being worked on. Both ways of evaluating an expression
// compare and call Weir's functions through it, so that each rule is written once.
type operand struct {
	kind   operandKind
	truth  bool
	number record.Number
	text   []byte
	// encoded is the value as msgpack: always for a container, and otherwise if it was read so.
	encoded record.Value
	// room is where text or encoded is written, if the operand is not a part of the record.
	room   []byte
	digits []byte // where a number's text is written
}

type operandKind uint8

const (
	missing operandKind = iota
	boolean
	number
	text
	container
	other // NaN, or an extension: equal to nothing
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
	case record.Array, record.Map:
		o.kind = container
	default:
		n, ok := v.Number()
		o.kind, o.number = number, n
		if !ok {
			o.kind = other
		}
	}
	o.encoded = v
}

func (o *operand) setMissing()      { o.kind, o.encoded = missing, nil }
func (o *operand) setBool(b bool)   { o.kind, o.truth, o.encoded = boolean, b, nil }
func (o *operand) setText(t []byte) { o.kind, o.text, o.encoded = text, t, nil }
func (o *operand) setInt(i int)     { o.setNumber(record.IntNumber(int64(i)), true) }

// setNumber makes the operand n, or missing unless ok.
func (o *operand) setNumber(n record.Number, ok bool) {
	o.kind, o.number, o.encoded = number, n, nil
	if !ok {
		o.kind = missing
	}
}

// setOwnText takes text that was appended to o.emptyRoom().
func (o *operand) setOwnText(t []byte) {
	o.room = t
	o.setText(t)
}

func (o *operand) emptyRoom() []byte { return record.Reuse(o.room) }

func (o *operand) asNumber() (record.Number, bool) {
	if o.kind == text {
		return record.ParseNumber(o.text)
	}
	return o.number, o.kind == number
}

// asText gives numbers their text as keys, so a rule works whether or not a parser typed them.
func (o *operand) asText() ([]byte, bool) {
	if o.kind != number {
		return o.text, o.kind == text
	}
	encoded := o.appendEncoded(o.digits[:0])
	o.digits = record.Value(encoded).AppendText(encoded)
	return o.digits[len(encoded):], true
}

// asBool also reads the text true or false, which is what a regex parser gives.
func (o *operand) asBool() (truth, ok bool) {
	if o.kind != text {
		return o.truth, o.kind == boolean
	}
	truth = bytes.EqualFold(o.text, []byte("true"))
	return truth, truth || bytes.EqualFold(o.text, []byte("false"))
}

// asTest reads a value that stands alone as a test.
func (o *operand) asTest() (truth, ok bool) {
	if o.kind == container {
		return truthOfItems(o.encoded)
	}
	return o.asBool()
}

func (o *operand) isTrue() bool {
	truth, ok := o.asTest()
	return ok && truth
}

// appendEncoded appends the operand as msgpack.
func (o *operand) appendEncoded(dst []byte) []byte {
	switch {
	case o.encoded != nil:
		return append(dst, o.encoded...)
	case o.kind == boolean:
		return msgp.AppendBool(dst, o.truth)
	case o.kind == number:
		return o.number.Append(dst)
	case o.kind == text:
		return msgp.AppendStringFromBytes(dst, o.text)
	}
	return msgp.AppendNil(dst)
}

// outcome is how two operands compare. A comparison is a set of outcomes.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
	unordered
)

// relations is each comparison of two operands.
var relations = map[string]func(a, b *operand) bool{
	"==": areEqual,
	"!=": func(a, b *operand) bool { return !areEqual(a, b) },
	"<":  func(a, b *operand) bool { return compare(a, b) == less },
	">":  func(a, b *operand) bool { return compare(a, b) == greater },
	"<=": func(a, b *operand) bool { return compare(a, b)&(less|equal) != 0 },
	">=": func(a, b *operand) bool { return compare(a, b)&(greater|equal) != 0 },
}

// areEqual takes two texts letter by letter, since the ids "007" and "7" are not the same.
func areEqual(a, b *operand) bool {
	switch {
	case a.kind == text && b.kind == text:
		return bytes.Equal(a.text, b.text)
	case a.kind == container && b.kind == container:
		return reflect.DeepEqual(goValue(a.encoded), goValue(b.encoded))
	}
	return compare(a, b) == equal
}

func compare(a, b *operand) outcome {
	if a.kind == boolean || b.kind == boolean {
		x, xOK := a.asBool()
		y, yOK := b.asBool()
		if xOK && yOK && x == y {
			return equal
		}
		return unordered
	}
	if x, ok := a.asNumber(); ok {
		if y, ok := b.asNumber(); ok {
			return outcomeOf(x.Compare(y))
		}
	}
	if a.kind == text && b.kind == text {
		return outcomeOf(bytes.Compare(a.text, b.text))
	}
	return unordered
}

// outcomeOf turns -1, 0 and 1 into less, equal and greater.
func outcomeOf(sign int) outcome { return less << (sign + 1) }

// between is "in low..high", which takes the fractions between them too.
func between(value, low, high *operand) bool {
	if value.kind == container {
		return anyWithin(value.encoded, low, high)
	}
	return isWithin(value, low, high)
}

func isWithin(value, low, high *operand) bool {
	n, ok := value.asNumber()
	from, fromOK := low.asNumber()
	to, toOK := high.asNumber()
	return ok && fromOK && toOK && n.Compare(from) >= 0 && n.Compare(to) <= 0
}

func anyWithin(list record.Value, low, high *operand) bool {
	var item operand
	for value := range list.Items() {
		item.setValue(value)
		if between(&item, low, high) {
			return true
		}
	}
	return false
}

// isMember looks for a value, or any item of it, among a list's items or a map's keys.
func isMember(value, collection *operand) bool {
	if value.kind == container {
		var item operand
		for encoded := range value.encoded.Items() {
			item.setValue(encoded)
			if isMember(&item, collection) {
				return true
			}
		}
	}
	return isAmong(value, collection)
}

// isListed is isMember for one item of a list that is written out.
func isListed(value, listed *operand) bool {
	return isMember(value, listed) || value.kind == container && listed.kind == container && isOrHas(value, listed)
}

func isAmong(value, collection *operand) bool {
	if collection.kind != container {
		return areEqual(value, collection)
	}
	var member operand
	for item := range collection.encoded.Items() {
		member.setValue(item)
		if areEqual(value, &member) || member.kind == container && isAmong(value, &member) {
			return true
		}
	}
	for key, held := range collection.encoded.Pairs() {
		member.setValue(key)
		if held.Kind() != record.Missing && areEqual(value, &member) {
			return true
		}
	}
	return false
}
