package record

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// AppendText appends the text that a value has as a key: its own for text,
// and the shortest decimal form for a number, so 7, 7.0 and "7" are alike.
// A container gives the key parts of what it holds.
func (v Value) AppendText(dst []byte) []byte {
	switch kind := v.Kind(); kind {
	case Text:
		text, _ := v.Text()
		return append(dst, text...)
	case Integer:
		i, unsigned := v.integer()
		if unsigned {
			return strconv.AppendUint(dst, uint64(i), 10)
		}
		return strconv.AppendInt(dst, i, 10)
	case Float:
		f, bits := v.Float()
		if f == 0 {
			f = 0 // not -0
		}
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case Bool:
		return strconv.AppendBool(dst, v.IsTrue())
	case Array, Map:
		for item := range Values(v.contents(kind)) {
			dst = item.AppendKey(dst)
		}
	case Extension:
		return append(dst, v...)
	}
	return dst
}

// TextOr returns the value's text as AppendText does, using scratch only for
// what is not text already.
func (v Value) TextOr(scratch *[]byte) []byte {
	if text, ok := v.Text(); ok {
		return text
	}
	*scratch = v.AppendText((*scratch)[:0])
	return *scratch
}

// AppendKey appends the value as one part of a key. Each part ends with its
// length and class, so different lists of values never give the same key.
func (v Value) AppendKey(key []byte) []byte {
	start := len(key)
	return endKeyPart(v.AppendText(key), start, v.keyClass())
}

func (v Value) keyClass() Kind {
	class := v.Kind()
	if class == Bool || class == Integer || class == Float {
		return Text
	}
	return class
}

// SameKey reports whether AppendKey gives the same for both values. It stops at their first difference.
func (v Value) SameKey(other Value, scratch *[]byte) bool {
	switch {
	case bytes.Equal(v, other):
		return true
	case v.keyClass() != other.keyClass():
		return false
	case !v.IsContainer():
		*scratch = v.AppendText((*scratch)[:0])
		size := len(*scratch)
		*scratch = other.AppendText(*scratch)
		return bytes.Equal((*scratch)[:size], (*scratch)[size:])
	}
	theirs := other.contents(v.Kind())
	for item := range Values(v.contents(v.Kind())) {
		var counterpart Value
		counterpart, theirs = Cut(theirs)
		if counterpart == nil || !item.SameKey(counterpart, scratch) {
			return false
		}
	}
	return len(theirs) == 0
}

// AppendTagKey appends a tag as one part of a key.
func AppendTagKey(key, tag []byte) []byte {
	return endKeyPart(append(key, tag...), len(key), Text)
}

// IsTagKey reports whether key is what AppendTagKey makes of this tag alone.
func IsTagKey(key, tag []byte) bool {
	return len(key) == len(tag)+keyPartEnd && string(key[:len(tag)]) == string(tag)
}

// keyPartEnd is the size of the length and class that end a part.
const keyPartEnd = 5

func endKeyPart(key []byte, start int, class Kind) []byte {
	return append(binary.LittleEndian.AppendUint32(key, uint32(len(key)-start)), byte(class))
}
