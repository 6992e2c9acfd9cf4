package jsonl

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"unicode/utf8"

	jsoniter "github.com/json-iterator/go"

	"weir/pkg/record"
)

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
