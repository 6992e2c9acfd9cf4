// Package record reads and writes Fluent Bit's log chunks while leaving them
// as msgpack bytes, so types, key order and 64-bit integers survive untouched.
package record

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
)

const (
	// MaxDepth is the deepest nesting of a body that is read.
	MaxDepth = 128
	// HostMaxDepth is the deepest body that Fluent Bit decodes: its msgpack
	// stack has 32 levels, and the entry takes one.
	HostMaxDepth = 31
)

// Entry is a record's bytes and where it belongs.
type Entry struct {
	Tag    []byte
	Group  []byte // the marker that opened its OpenTelemetry group, or nil
	Raw    []byte // [[time, metadata], body] or [time, body]
	BodyAt int
}

// Header returns the bytes before the body. With another body they make an
// entry of the same time and metadata.
func (e *Entry) Header() []byte { return e.Raw[:e.BodyAt] }

// Body returns the record's fields.
func (e *Entry) Body() Value { return e.Raw[e.BodyAt:] }

// Stamp returns the entry's time and metadata. The older header has no metadata,
// and an entry without a body has neither.
func (e *Entry) Stamp() (time, metadata Value) {
	if e.BodyAt == 0 {
		return nil, nil
	}
	start, _ := head(e.Raw, 0)
	header := Value(e.Raw[start:e.BodyAt])
	if header.Kind() != Array {
		return header, nil
	}
	time, metadata = Cut(header.contents(Array))
	return time, metadata
}

// Timestamp returns the entry's time in Unix nanoseconds.
func (e *Entry) Timestamp() int64 {
	if hasUsualHeader(e.Raw) {
		return extensionTime(e.Raw[4:12])
	}
	time, _ := e.Stamp()
	if time.Kind() == Extension {
		return extensionTime(time[len(time)-8:])
	}
	n, ok := time.Number()
	if !ok {
		return 0
	}
	whole, fraction := math.Modf(max(0, min(n.Float, math.MaxUint32)))
	return int64(whole)*1e9 + int64(math.Round(fraction*1e6))*1e3 // a float64 holds no more
}

func extensionTime(b []byte) int64 {
	return int64(binary.BigEndian.Uint32(b))*1e9 + int64(binary.BigEndian.Uint32(b[4:]))
}

// usualHeader starts [[time, …], …] with an extension time, as Fluent Bit writes it.
const usualHeader = "\x92\x92\xd7\x00"

func hasUsualHeader(b []byte) bool { return len(b) > 12 && string(b[:4]) == usualHeader }

// AppendHeader starts an entry with the given Unix nanoseconds and no metadata.
func AppendHeader(dst []byte, timestamp int64) []byte {
	dst = append(dst, usualHeader...)
	dst = binary.BigEndian.AppendUint32(dst, uint32(timestamp/1e9))
	dst = binary.BigEndian.AppendUint32(dst, uint32(timestamp%1e9))
	return msgp.AppendMapHeader(dst, 0)
}

// AppendWithField appends the entry with one more field, in place of any of that name.
func (e *Entry) AppendWithField(dst []byte, name string, value Value) []byte {
	pairs := uint32(1)
	for key := range e.Body().Pairs() {
		if !key.Is(name) {
			pairs++
		}
	}
	dst = msgp.AppendMapHeader(append(dst, e.Header()...), pairs)
	for key, kept := range e.Body().Pairs() {
		if !key.Is(name) {
			dst = append(append(dst, key...), kept...)
		}
	}
	return append(msgp.AppendString(dst, name), value...)
}

// Record is the entry that a Reader stands at. It borrows the chunk.
type Record struct {
	Entry
	// Malformed is set if the entry is no record. Get must not be called then,
	// and BodyAt is 0 if it has no body of any kind.
	Malformed *Error
	// Err is the first thing found wrong while the record was being used.
	Err *Error

	chunk      []byte
	spans      []span
	containers int
}

// Note records an error, unless the record has one already.
func (r *Record) Note(invalid *Error) {
	if r.Err == nil {
		r.Err = invalid
	}
}

// Get returns a field's value, or nil if it is missing or null.
func (r *Record) Get(f *Field) Value {
	found := r.spans[f.slot]
	value, repeated := Value(r.chunk[found.start:found.end]), false
	if len(f.Path) > 1 {
		value, repeated = f.Path[1:].follow(value)
	}
	if repeated || found.repeated {
		r.Note(f.repeated)
	}
	switch value.Kind() {
	case Missing:
		return nil
	case Text:
		if text, _ := value.Text(); !utf8.Valid(text) {
			r.Note(f.notUTF8)
		}
	}
	return value
}

// AppendKey appends the fields' values as key parts. missing is the index of
// the first field that the record lacks, or -1.
func (r *Record) AppendKey(key []byte, fields []*Field) (_ []byte, missing int) {
	missing = -1
	for i, field := range fields {
		value := r.Get(field)
		if value == nil && missing < 0 {
			missing = i
		}
		key = value.AppendKey(key)
	}
	return key, missing
}

// DeeperThan reports whether the body nests more than limit containers, itself included.
func (r *Record) DeeperThan(limit int) bool {
	return r.containers > limit && r.Body().DeeperThan(limit)
}
