// Package jsonl converts between JSON Lines and msgpack entries, keeping key
// order and 64-bit integers. It reads with jsontext, which checks the syntax in
// the same pass, and writes with json-iterator's Stream.
package jsonl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// Lenient makes jsontext take what logs contain and Fluent Bit accepts.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// errNotJSON is wrapped by the error for a line that is not one whole JSON value.
var errNotJSON = errors.New("not JSON")

// Decoder turns lines of JSON into msgpack. The zero value is ready.
type Decoder struct {
	tokens   jsontext.Decoder
	line     bytes.Buffer // jsontext reads a bytes.Buffer in place
	packed   []byte
	unquoted []byte
}

// AppendValue appends the line's value as msgpack.
func (d *Decoder) AppendValue(dst, line []byte) ([]byte, error) {
	d.line = *bytes.NewBuffer(line)
	d.tokens.Reset(&d.line, Lenient...)
	d.packed = dst
	err := d.value(d.tokens.PeekKind(), record.MaxDepth)
	if err != nil {
		return dst, SyntaxError(err)
	}
	if len(bytes.TrimLeft(line[d.tokens.InputOffset():], " \t\r\n")) > 0 {
		return dst, fmt.Errorf("%w: there is more text after the value", errNotJSON)
	}
	return d.packed, nil
}

// SyntaxError rewords jsontext's errors for the user, and returns any other unchanged.
func SyntaxError(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: the value is cut short", errNotJSON)
	case errors.As(err, &syntax):
		return fmt.Errorf("%w: %w", errNotJSON, syntax.Err)
	}
	return err
}

func (d *Decoder) value(kind jsontext.Kind, levels int) error {
	if kind == '{' || kind == '[' {
		return d.container(kind, levels)
	}
	text, err := d.tokens.ReadValue()
	if err != nil {
		return err
	}
	switch kind {
	case '"':
		d.text(text)
	case '0':
		return d.number(text)
	case 'n':
		d.packed = msgp.AppendNil(d.packed)
	default:
		d.packed = msgp.AppendBool(d.packed, kind == 't')
	}
	return nil
}

func (d *Decoder) container(opening jsontext.Kind, levels int) error {
	if levels == 0 {
		return fmt.Errorf("nested more than %d deep", record.MaxDepth)
	}
	_, err := d.tokens.ReadToken()
	if err != nil {
		return err
	}
	// The 32-bit headers leave room for a size that is known only at the end.
	header, valuesPerItem := byte(0xdd), uint32(1)
	if opening == '{' {
		header, valuesPerItem = 0xdf, 2
	}
	start, values := len(d.packed), uint32(0)
	d.packed = append(d.packed, header, 0, 0, 0, 0)
	for kind := d.tokens.PeekKind(); kind != '}' && kind != ']'; kind = d.tokens.PeekKind() {
		err = d.value(kind, levels-1)
		if err != nil {
			return err
		}
		values++
	}
	binary.BigEndian.PutUint32(d.packed[start+1:], values/valuesPerItem)
	_, err = d.tokens.ReadToken()
	return err
}

func (d *Decoder) text(quoted []byte) {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		// The only error left is invalid Unicode, which has been replaced by U+FFFD.
		d.unquoted, _ = jsontext.AppendUnquote(record.Reuse(d.unquoted), quoted)
		text = d.unquoted
	}
	d.packed = msgp.AppendStringFromBytes(d.packed, text)
}

func (d *Decoder) number(text []byte) error {
	n, ok := record.ParseNumber(text)
	if !ok {
		return errors.New("a number is too large for a 64-bit float")
	}
	if !n.IsInt && n.Float >= math.MaxInt64 {
		unsigned, err := strconv.ParseUint(record.View(text), 10, 64)
		if err == nil {
			d.packed = msgp.AppendUint64(d.packed, unsigned)
			return nil
		}
	}
	d.packed = n.Append(d.packed)
	return nil
}
