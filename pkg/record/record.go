// Package record reads and writes Fluent Bit's log chunks while leaving them
// as msgpack bytes, so types, key order and 64-bit integers survive untouched.
package record

import (
	"encoding/binary"
	"math"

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

// plainHeaderSize is the size of a usual header with empty metadata.
const plainHeaderSize = 13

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
	// OverLimit says that an expression gave up on the record, as Err explains. No rule has judged it, so it must pass.
	OverLimit bool

	chunk      []byte
	spans      []span
	largest    span // of the body's values, from its start
	containers int
	fields     *Fields
	around     surroundings
	members    []Member
	derived    []derived
	made       []byte // the values that are not in the chunk
}

// Note records an error, unless the record has one already.
func (r *Record) Note(invalid *Error) {
	if r.Err == nil {
		r.Err = invalid
	}
}

// Member is one of a map's.
type Member struct {
	Name  []byte
	Value Value
}

// Members returns those of the body. It reads them once, and does not walk the largest value again, which in a pod's record is most of it.
func (r *Record) Members() []Member {
	body := r.Body()
	if len(r.members) > 0 || body.Kind() != Map {
		return r.members
	}
	at, items := head(body, 0)
	for ; items > 0; items -= 2 {
		valueAt := skipValue(body, at)
		name, _ := body[at:valueAt].Text()
		if at = r.largest.end; valueAt != r.largest.start {
			at = body.endOfItem(valueAt, items == 2)
		}
		r.members = append(r.members, Member{name, body[valueAt:at]})
	}
	return r.members
}

// DeeperThan reports whether the body nests more than limit containers, itself included.
func (r *Record) DeeperThan(limit int) bool {
	return r.containers > limit && r.Body().DeeperThan(limit)
}
