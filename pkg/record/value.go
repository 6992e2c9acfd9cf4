package record

import (
	"iter"
	"unsafe"
)

// Value is exactly one well-formed msgpack value. A nil Value is a missing one.
type Value []byte

// Kind is the type of a Value, as far as Weir tells types apart.
type Kind uint8

// The kinds of value. Null is Missing, and str and bin are both Text.
const (
	Missing Kind = iota
	Bool
	Integer
	Float
	Text
	Array
	Map
	Extension
)

var kindOfLead = func() (kinds [256]Kind) {
	for _, span := range []struct {
		first, last int
		kind        Kind
	}{
		{0x00, 0x7f, Integer}, {0x80, 0x8f, Map}, {0x90, 0x9f, Array}, {0xa0, 0xbf, Text},
		{0xc2, 0xc3, Bool}, {0xc4, 0xc6, Text}, {0xc7, 0xc9, Extension}, {0xca, 0xcb, Float},
		{0xcc, 0xd3, Integer}, {0xd4, 0xd8, Extension}, {0xd9, 0xdb, Text},
		{0xdc, 0xdd, Array}, {0xde, 0xdf, Map}, {0xe0, 0xff, Integer},
	} {
		for lead := span.first; lead <= span.last; lead++ {
			kinds[lead] = span.kind
		}
	}
	return kinds
}()

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return Missing
	}
	return kindOfLead[v[0]]
}

// IsContainer reports whether the value is a map or an array.
func (v Value) IsContainer() bool { return v.Kind() == Array || v.Kind() == Map }

// DeeperThan reports whether the value nests more than limit containers, itself included.
func (v Value) DeeperThan(limit int) bool {
	_, deeper := deeperThan(v, 0, limit)
	return deeper
}

// IsTrue reports whether the value is the boolean true.
func (v Value) IsTrue() bool { return len(v) == 1 && v[0] == 0xc3 }

// Text returns the contents of a str or a bin, borrowed from v.
func (v Value) Text() ([]byte, bool) {
	if v.Kind() != Text {
		return nil, false
	}
	if v[0] <= 0xbf {
		return v[1:], true
	}
	return v[1+lengthWidth(v[0]):], true
}

// Cut splits the first value off a run of values. first is nil if there is none.
func Cut(values []byte) (first Value, rest []byte) {
	end, _ := skip(values, 0)
	if end < 0 {
		return nil, nil
	}
	return values[:end], values[end:]
}

// Values yields each of a run of values.
func Values(values []byte) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		value, rest := Cut(values)
		for value != nil && yield(value) {
			value, rest = Cut(rest)
		}
	}
}

// contents returns the run of values inside a container of the given kind.
func (v Value) contents(kind Kind) []byte {
	if v.Kind() != kind {
		return nil
	}
	start, _ := head(v, 0)
	return v[start:]
}

// RawItems returns the run of an array's items, for Cut.
func (v Value) RawItems() []byte { return v.contents(Array) }

// Items yields the items of an array, and nothing for any other value.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		at, items := head(v, 0)
		for ; items > 0; items-- {
			start := at
			at = v.endOfItem(at, items == 1)
			if !yield(v[start:at]) {
				return
			}
		}
	}
}

// Pairs yields the keys and values of a map, and nothing for any other value.
func (v Value) Pairs() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != Map {
			return
		}
		at, items := head(v, 0)
		for ; items > 0; items -= 2 {
			keyAt, valueAt := at, skipValue(v, at)
			at = v.endOfItem(valueAt, items == 2)
			if !yield(v[keyAt:valueAt], v[valueAt:at]) {
				return
			}
		}
	}
}

// endOfItem returns where a container's item ends. The last, which is often most of it, need not be read for that.
func (v Value) endOfItem(at int, isLast bool) int {
	if isLast {
		return len(v)
	}
	return skipValue(v, at)
}

// Is reports whether the value is text equal to name.
func (v Value) Is(name string) bool {
	text, ok := v.Text()
	return ok && string(text) == name
}

// View returns b as a string without a copy. It is valid only while b is unchanged.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
