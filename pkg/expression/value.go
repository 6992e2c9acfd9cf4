package expression

import (
	"math"
	"strings"
	"unsafe"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// value is what an expression works on. It borrows from the record or the machine, and is small enough to stay in registers.
type value struct {
	kind kind
	bits uint64 // of a boolean or a number
	data string // a text's letters, or else the value as msgpack, which a number has only if it was read so
}

type kind uint8

const (
	missing kind = iota
	boolean
	integer
	float
	text
	list
	object
	other // NaN, or an extension: equal to nothing
)

func valueOf(encoded record.Value) value {
	if len(encoded) > 0 && encoded[0]&0xe0 == 0xa0 { // a short text, as most are
		return textOf(record.View(encoded)[1:])
	} else if len(encoded) == 1 && encoded[0] < 0x80 {
		return value{kind: integer, bits: uint64(encoded[0])}
	}
	switch encoded.Kind() {
	case record.Missing:
		return value{}
	case record.Bool:
		return boolOf(encoded.IsTrue())
	case record.Text:
		letters, _ := encoded.Text()
		return textOf(record.View(letters))
	case record.Array:
		return value{kind: list, data: record.View(encoded)}
	case record.Map:
		return value{kind: object, data: record.View(encoded)}
	}
	n, ok := encoded.Number()
	if v := numberOf(n); ok {
		return value{v.kind, v.bits, record.View(encoded)}
	}
	return value{kind: other, data: record.View(encoded)}
}

func boolOf(truth bool) value {
	if truth {
		return value{kind: boolean, bits: 1}
	}
	return value{kind: boolean}
}

func textOf(letters string) value      { return value{kind: text, data: letters} }
func intOf[T ~int | ~int64](i T) value { return value{kind: integer, bits: uint64(i)} }

// floatOf is missing for what has no finite result, such as a division by zero.
func floatOf(f float64) value { return numberIf(record.FloatNumber(f)) }

func numberOf(n record.Number) value { return numberIf(n, true) }

func numberIf(n record.Number, ok bool) value {
	switch {
	case !ok:
		return value{}
	case n.IsInt:
		return intOf(n.Int)
	}
	return value{kind: float, bits: math.Float64bits(n.Float)}
}

// bytes returns the data without a copy. It must not be changed.
func (v value) bytes() record.Value { return unsafe.Slice(unsafe.StringData(v.data), len(v.data)) }

func (v value) isNumber() bool    { return v.kind == integer || v.kind == float }
func (v value) isContainer() bool { return v.kind == list || v.kind == object }

// int and number read a value whose kind is known.
func (v value) int() int { return int(v.bits) }

func (v value) number() record.Number {
	if v.kind == integer {
		return record.IntNumber(int64(v.bits))
	}
	return record.Number{Float: math.Float64frombits(v.bits)}
}

func (v value) asNumber() (record.Number, bool) {
	if v.kind == text {
		return record.ParseNumber(v.bytes())
	}
	return v.number(), v.isNumber()
}

// asBool also reads the text true or false, which is what a regex parser gives.
func (v value) asBool() (truth, ok bool) {
	if v.kind != text {
		return v.kind == boolean && v.bits == 1, v.kind == boolean
	}
	truth = strings.EqualFold(v.data, "true")
	return truth, truth || strings.EqualFold(v.data, "false")
}

// appendTo appends the value as msgpack.
func (v value) appendTo(dst []byte) []byte {
	switch {
	case v.kind == text:
		return msgp.AppendString(dst, v.data)
	case v.data != "":
		return append(dst, v.data...)
	case v.kind == boolean:
		return msgp.AppendBool(dst, v.bits == 1)
	case v.isNumber():
		return v.number().Append(dst)
	}
	return msgp.AppendNil(dst)
}
