package record

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
)

// Get returns a field's value, or nil if it is missing or null. The value is valid as long as the record is.
func (r *Record) Get(f *Field) Value {
	var value Value
	if len(f.routes) > 0 && len(f.routes[0].rest) == 0 { // a plain key, as most fields are
		if found := &r.spans[f.routes[0].slot]; !found.repeated {
			value = r.chunk[found.start:found.end]
		}
	}
	if value.Kind() == Missing {
		if value = r.inBody(f); value == nil {
			value = r.outsideBody(f)
		}
		if value == nil {
			return nil
		}
	}
	f.found = true
	if value.Kind() == Text && !isShortASCII(value) {
		if text, _ := value.Text(); !utf8.Valid(text) {
			r.Note(f.notUTF8)
		}
	}
	return value
}

// isShortASCII spares most texts a call.
func isShortASCII(text Value) bool {
	if len(text) > 8 {
		return false
	}
	var bits byte
	for _, c := range text[1:] {
		bits |= c
	}
	return bits < utf8.RuneSelf
}

func (r *Record) inBody(f *Field) Value {
	for i := range f.routes {
		route := &f.routes[i]
		found := &r.spans[route.slot]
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
	computed *Computed
	text     *byte
	list     *byte
	field    *Field // that has looked into the list
	value    Value
}

func (r *Record) compute(c *Computed) Value {
	for i := range r.derived {
		if r.derived[i].computed == c {
			return r.derived[i].value
		}
	}
	at := len(r.derived)
	r.derived = append(r.derived, derived{computed: c}) // missing meanwhile, since a MessageKey may lead back here
	var value Value
	if c.Given != nil {
		value = r.Get(c.Given)
	}
	if value == nil {
		value = c.Compute(r)
	}
	r.derived[at].value = r.claim(append(r.made, value...))
	return r.derived[at].value
}

// MessageKey returns Fields.MessageKey.
func (r *Record) MessageKey() *Field { return r.fields.MessageKey }

// jsonObject returns the members that fields may want of text that is a JSON object, or else nil.
func (r *Record) jsonObject(text Value) Value {
	for i := range r.derived {
		if r.derived[i].text == &text[0] {
			return r.derived[i].value
		}
	}
	line, _ := text.Text()
	object := r.claim(appendJSONObject(r.made, line, &r.fields.inJSON))
	r.derived = append(r.derived, derived{text: &text[0], value: object})
	return object
}

// claim takes r.made with one more value at its end, and returns that value.
func (r *Record) claim(made []byte) Value {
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
	return r.claim(msgp.AppendStringFromBytes(r.made, part))
}

// hexIfBinary turns bin, such as OTLP's trace and span ids, into the text that logs have for it.
func (r *Record) hexIfBinary(value Value) Value {
	if len(value) == 0 || value[0] < 0xc4 || value[0] > 0xc6 {
		return value
	}
	id, _ := value.Text()
	return r.claim(hex.AppendEncode(appendTextHeader(r.made, hex.EncodedLen(len(id))), id))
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
