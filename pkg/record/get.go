package record

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
)

// Get returns a field's value, or nil if it is missing or null. The value is valid as long as the record is.
func (r *Record) Get(f *Field) Value {
	value := r.inBody(f)
	if value == nil {
		value = r.outsideBody(f)
		if value == nil {
			return nil
		}
	}
	f.found = true
	if text, ok := value.Text(); ok && !utf8.Valid(text) {
		r.Note(f.notUTF8)
	}
	return value
}

func (r *Record) inBody(f *Field) Value {
	for i := range f.routes {
		route := &f.routes[i]
		found := r.spans[route.slot]
		if found.end == 0 {
			continue
		}
		value, repeated := Value(r.chunk[found.start:found.end]), found.repeated
		if len(route.rest) > 0 {
			if kind := value.Kind(); route.unlessMap && kind != Text && (kind != Array || !f.IntoLists) {
				continue
			}
			s := r.searchFor(f)
			s.repeated = repeated
			value = s.find(value, route.rest)
			repeated = s.repeated
		}
		if repeated {
			r.Note(f.repeated)
		}
		if value.Kind() != Missing {
			return value
		}
	}
	return nil
}

func (r *Record) outsideBody(f *Field) Value {
	switch {
	case f.computed != nil:
		s := r.searchFor(f)
		return s.find(r.compute(f.computed), f.inside)
	case f.Path[0].Tag:
		return r.tagValue(f.Path[1:])
	case r.hasOnlyBody():
		return nil
	}
	return r.inMetadata(f)
}

// derived is a value that was made for the current record, from a computed field, JSON text or the items of a list.
type derived struct {
	computed *computed
	text     *byte
	list     *byte
	field    *Field // that has looked into the list
	value    Value
}

func (r *Record) compute(c *computed) Value {
	for i := range r.derived {
		if r.derived[i].computed == c {
			return r.derived[i].value
		}
	}
	value := c.compute(r)
	value = r.keep(append(r.made, value...))
	r.derived = append(r.derived, derived{computed: c, value: value})
	return value
}

// jsonObject returns the members that fields may want of text that is a JSON object, or else nil.
func (r *Record) jsonObject(text Value) Value {
	for i := range r.derived {
		if r.derived[i].text == &text[0] {
			return r.derived[i].value
		}
	}
	line, _ := text.Text()
	object := r.keep(appendJSONObject(r.made, line, &r.fields.inJSON))
	r.derived = append(r.derived, derived{text: &text[0], value: object})
	return object
}

// keep takes r.made with one more value at its end, and returns that value.
func (r *Record) keep(made []byte) Value {
	value := made[len(r.made):]
	r.made = made
	return value
}

func (r *Record) tagValue(index Path) Value {
	part, ok := r.Tag, true
	if len(index) > 0 {
		part, ok = tagPart(r.Tag, index[0].Index)
	}
	if !ok {
		return nil
	}
	return r.keep(msgp.AppendStringFromBytes(r.made, part))
}

// hexIfBinary turns bin, such as OTLP's trace and span ids, into the text that logs have for it.
func (r *Record) hexIfBinary(value Value) Value {
	if len(value) == 0 || value[0] < 0xc4 || value[0] > 0xc6 {
		return value
	}
	id, _ := value.Text()
	return r.keep(hex.AppendEncode(appendTextHeader(r.made, hex.EncodedLen(len(id))), id))
}

// Identifier is Get for a field that says which records belong together. What logs
// write where they have no value is missing: "", "-", and an id of only zeros.
func (r *Record) Identifier(f *Field) Value {
	value := r.Get(f)
	if text, ok := value.Text(); ok && IsPlaceholder(text) {
		return nil
	}
	return value
}

// shortestZeroID is the length of a span id.
const shortestZeroID = 16

// IsPlaceholder reports whether text is "", "-", or 16 or more zeros with or without dashes.
func IsPlaceholder(text []byte) bool {
	if len(text) < shortestZeroID {
		return len(text) == 0 || string(text) == "-"
	}
	for _, c := range text {
		if c != '0' && c != '-' {
			return false
		}
	}
	return bytes.Count(text, []byte("0")) >= shortestZeroID
}

// AppendKey appends the fields' values as key parts. missing is the index of
// the first field that the record lacks, or -1.
func (r *Record) AppendKey(key []byte, fields []*Field) (_ []byte, missing int) {
	return r.appendKey(key, fields, (*Record).Get)
}

// AppendIdentifiers is AppendKey for fields that are read as Identifier reads them.
func (r *Record) AppendIdentifiers(key []byte, fields []*Field) (_ []byte, missing int) {
	return r.appendKey(key, fields, (*Record).Identifier)
}

func (r *Record) appendKey(key []byte, fields []*Field, read func(*Record, *Field) Value) (_ []byte, missing int) {
	missing = -1
	for i, field := range fields {
		value := read(r, field)
		if value == nil && missing < 0 {
			missing = i
		}
		key = value.AppendKey(key)
	}
	return key, missing
}
