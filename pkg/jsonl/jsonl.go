// Package jsonl converts between JSON Lines and msgpack entries, keeping key
// order and 64-bit integers. It is the only user of json-iterator, and uses
// only its Iterator and Stream.
package jsonl

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	jsoniter "github.com/json-iterator/go"
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// Decoder turns lines of JSON into msgpack. The zero value is ready.
type Decoder struct {
	iterator *jsoniter.Iterator
	line     []byte
	packed   []byte
	err      error
}

// AppendValue appends the line's value as msgpack.
func (d *Decoder) AppendValue(dst, line []byte) ([]byte, error) {
	// json-iterator takes much that is not JSON, so the standard library judges.
	if !json.Valid(line) {
		return dst, fmt.Errorf("not JSON: %w; each line must be one whole value", json.Unmarshal(line, new(json.RawMessage)))
	}
	if d.iterator == nil {
		d.iterator = jsoniter.NewIterator(jsoniter.ConfigDefault)
	}
	d.line = append(append(record.Reuse(d.line), line...), '\n') // so a number's end is not the input's
	d.iterator.ResetBytes(d.line)
	d.iterator.Error, d.packed, d.err = nil, dst, nil
	d.value(record.MaxDepth)
	if d.err == nil {
		d.err = d.iterator.Error
	}
	if d.err != nil {
		d.iterator = nil // it counts depth, and was left inside a value
		return dst, d.err
	}
	return d.packed, nil
}

func (d *Decoder) value(levels int) {
	switch kind := d.iterator.WhatIsNext(); kind {
	case jsoniter.StringValue:
		d.packed = msgp.AppendString(d.packed, d.iterator.ReadString())
	case jsoniter.NumberValue:
		d.number(string(d.iterator.ReadNumber()))
	case jsoniter.BoolValue:
		d.packed = msgp.AppendBool(d.packed, d.iterator.ReadBool())
	case jsoniter.NilValue:
		d.iterator.ReadNil()
		d.packed = msgp.AppendNil(d.packed)
	default:
		d.container(kind == jsoniter.ObjectValue, levels)
	}
}

func (d *Decoder) container(isMap bool, levels int) {
	if levels == 0 {
		d.err = fmt.Errorf("nested more than %d deep", record.MaxDepth)
		return
	}
	start, items := len(d.packed), uint32(0)
	item := func(*jsoniter.Iterator) bool {
		items++
		d.value(levels - 1)
		return d.err == nil
	}
	// The 32-bit headers leave room for a size that is known only at the end.
	if isMap {
		d.packed = append(d.packed, 0xdf, 0, 0, 0, 0)
		d.iterator.ReadMapCB(func(iterator *jsoniter.Iterator, key string) bool {
			d.packed = msgp.AppendString(d.packed, key)
			return item(iterator)
		})
	} else {
		d.packed = append(d.packed, 0xdd, 0, 0, 0, 0)
		d.iterator.ReadArrayCB(item)
	}
	binary.BigEndian.PutUint32(d.packed[start+1:], items)
}

func (d *Decoder) number(text string) {
	n, ok := record.ParseNumber([]byte(text))
	if !ok {
		d.err = errors.New("a number is too large for a 64-bit float")
	} else if n.IsInt || n.Float < math.MaxInt64 {
		d.packed = n.Append(d.packed)
	} else if u, err := strconv.ParseUint(text, 10, 64); err == nil {
		d.packed = msgp.AppendUint64(d.packed, u)
	} else {
		d.packed = n.Append(d.packed)
	}
}

// Encoder turns msgpack entries into lines of JSON, which are always valid.
type Encoder struct {
	// Envelope gives {"tag":…,"time":…,"record":…} in place of the record alone.
	Envelope bool

	stream  *jsoniter.Stream
	reader  *record.Reader
	scratch []byte
}

// AppendChunk appends a line for each record of a chunk.
func (e *Encoder) AppendChunk(dst, tag, chunk []byte) []byte {
	if e.stream == nil {
		e.stream, e.reader = jsoniter.NewStream(jsoniter.ConfigDefault, nil, 0), record.NewReader(nil)
	}
	e.stream.SetBuffer(dst)
	e.reader.Records(tag, chunk, e.line)
	return e.stream.Buffer()
}

func (e *Encoder) line(r *record.Record) {
	if r.BodyAt == 0 {
		return // it has no body to show
	}
	if e.Envelope {
		e.stream.WriteRaw(`{"tag":`)
		e.text(r.Tag)
		timestamp := r.Timestamp()
		e.stream.SetBuffer(fmt.Appendf(e.stream.Buffer(), `,"time":%d.%09d,"record":`, timestamp/1e9, timestamp%1e9))
	}
	e.value(r.Body(), record.MaxDepth)
	if e.Envelope {
		e.stream.WriteRaw("}")
	}
	e.stream.WriteRaw("\n")
}

// value writes null for what is nested more than levels deep, which bounds its time and stack.
func (e *Encoder) value(v record.Value, levels int) {
	if levels == 0 && v.IsContainer() {
		v = nil
	}
	separator := ""
	switch v.Kind() {
	case record.Missing:
		e.stream.WriteNil()
	case record.Bool, record.Integer:
		e.stream.SetBuffer(v.AppendText(e.stream.Buffer()))
	case record.Float:
		e.float(v.Float())
	case record.Text:
		e.text(v.TextOr(&e.scratch))
	case record.Extension:
		e.stream.WriteString(hex.EncodeToString(v))
	case record.Array:
		e.stream.WriteRaw("[")
		for item := range v.Items() {
			e.stream.WriteRaw(separator)
			e.value(item, levels-1)
			separator = ","
		}
		e.stream.WriteRaw("]")
	case record.Map:
		e.stream.WriteRaw("{")
		for key, value := range v.Pairs() {
			e.stream.WriteRaw(separator)
			e.key(key)
			e.stream.WriteRaw(":")
			e.value(value, levels-1)
			separator = ","
		}
		e.stream.WriteRaw("}")
	}
}

func (e *Encoder) key(key record.Value) {
	if key.IsContainer() || key.Kind() == record.Extension {
		e.stream.WriteString(hex.EncodeToString(key))
	} else {
		e.text(key.TextOr(&e.scratch))
	}
}

func (e *Encoder) text(text []byte) {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	e.stream.WriteString(record.View(text))
}

// float keeps a whole float a float, as Fluent Bit does, so a field's type does not vary with its value.
func (e *Encoder) float(f float64, bits int) {
	if _, finite := record.FloatNumber(f); !finite {
		e.stream.WriteNil()
		return
	}
	start := len(e.stream.Buffer())
	if bits == 32 {
		e.stream.WriteFloat32(float32(f))
	} else {
		e.stream.WriteFloat64(f)
	}
	if !bytes.ContainsAny(e.stream.Buffer()[start:], ".e") {
		e.stream.WriteRaw(".0")
	}
}
