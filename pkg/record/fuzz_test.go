package record_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
	"github.com/ugorji/go/codec"

	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

// pairs is a map as its keys and values in turn, so order and repeats survive decoding.
type pairs []codec.Raw

func (pairs) MapBySlice() {}

var secondDecoder = func() *codec.MsgpackHandle {
	handle := &codec.MsgpackHandle{WriteExt: true}
	handle.MaxDepth, handle.MaxInitLen = math.MaxInt16, 16
	return handle
}()

// decode reads the first value of b with the second decoder.
func decode[T any](b []byte) (value T, size int, ok bool) {
	decoder := codec.NewDecoderBytes(b, secondDecoder)
	err := decoder.Decode(&value)
	return value, decoder.NumBytesRead(), err == nil
}

func isMap(raw []byte) bool { return len(raw) > 0 && (raw[0]>>4 == 8 || raw[0]|1 == 0xdf) }

func isArray(raw []byte) bool { return len(raw) > 0 && (raw[0]>>4 == 9 || raw[0]|1 == 0xdd) }

func itemsOf(raw []byte) (items []codec.Raw) {
	if isArray(raw) {
		items, _, _ = decode[[]codec.Raw](raw)
	} else if isMap(raw) {
		items, _, _ = decode[pairs](raw)
	}
	return items
}

func nestsPast(raw []byte, limit int) bool {
	return (isMap(raw) || isArray(raw)) &&
		(limit == 0 || slices.ContainsFunc(itemsOf(raw), func(item codec.Raw) bool { return nestsPast(item, limit-1) }))
}

// scalarOf gives text as a string, every number as a float64, and an extension as a codec.RawExt.
func scalarOf(raw []byte) any {
	if isMap(raw) || isArray(raw) {
		return nil
	}
	value, _, _ := decode[any](raw)
	switch v := reflect.ValueOf(value); {
	case v.CanInt(), v.CanUint(), v.CanFloat():
		return v.Convert(reflect.TypeFor[float64]()).Float()
	case v.Kind() == reflect.Slice:
		return string(v.Bytes())
	}
	return value
}

// expected is what the second decoder makes of an entry.
type expected struct {
	raw, group, body []byte
	malformed        *record.Error
	seconds          float64
	marker           uint32 // the whole seconds of an extension time
}

func expectEntry(raw []byte) expected {
	want := expected{raw: raw, malformed: record.ErrShape}
	parts := itemsOf(raw)
	if !isArray(raw) || len(parts) != 2 {
		return want
	}
	stamp := parts[0]
	if header := itemsOf(stamp); isArray(stamp) && len(header) == 2 && isMap(header[1]) {
		stamp = header[0]
	}
	switch time := scalarOf(stamp).(type) {
	case float64:
		want.seconds = max(0, min(time, math.MaxUint32))
	case codec.RawExt:
		if time.Tag != 0 || len(time.Data) != 8 {
			return want
		}
		want.seconds = float64(binary.BigEndian.Uint32(time.Data)) + float64(binary.BigEndian.Uint32(time.Data[4:]))/1e9
		want.marker = binary.BigEndian.Uint32(time.Data)
	default:
		return want
	}
	want.body = parts[1]
	switch {
	case !isMap(want.body):
		want.malformed = record.ErrNotMap
	case nestsPast(want.body, record.MaxDepth):
		want.malformed = record.ErrTooDeep
	default:
		want.malformed = nil
	}
	return want
}

func expectChunk(chunk []byte) (entries []expected) {
	var group []byte
	for len(chunk) > 0 {
		_, size, ok := decode[codec.Raw](chunk)
		if !ok {
			return append(entries, expected{raw: chunk, group: group, malformed: record.ErrCut})
		}
		entry := expectEntry(chunk[:size])
		chunk, entry.group = chunk[size:], group
		switch {
		case entry.malformed == nil && entry.marker == math.MaxUint32:
			group = entry.raw
		case entry.malformed == nil && entry.marker == math.MaxUint32-1:
			group = nil
		default:
			entries = append(entries, entry)
		}
	}
	return entries
}

func expectField(from []byte, path record.Path) []byte {
	for _, step := range path {
		items, wasMap := itemsOf(from), isMap(from)
		from = nil
		if !wasMap && step.Index >= 0 && step.Index < len(items) {
			from = items[step.Index]
		}
		for i := 0; wasMap && step.Index < 0 && i < len(items); i += 2 {
			if key, ok := scalarOf(items[i]).(string); ok && key == step.Key {
				from = items[i+1]
			}
		}
	}
	if string(from) == "\xc0" {
		return nil
	}
	return from
}

func checkField(t *testing.T, r *record.Record, field *record.Field) {
	got, want := r.Get(field), expectField(r.Body(), field.Path)
	// What the body lacks, Get may find in the metadata or the group, which get_test.go covers.
	if _, metadata := r.Stamp(); want == nil && (len(metadata) > 1 || len(r.Group) > 0) {
		got = nil
	}
	if looked := field.Lookup(r.Body()); !bytes.Equal(got, want) || !bytes.Equal(looked, want) {
		t.Fatalf("%s: Get %x, Lookup %x, want %x", field.Source, got, looked, want)
	}
	switch scalar := scalarOf(want).(type) {
	case string:
		if text, ok := got.Text(); !ok || string(text) != scalar {
			t.Fatalf("%s: text %q, want %q", field.Source, text, scalar)
		}
	case float64:
		if n, ok := got.Number(); ok != (math.Abs(scalar) <= math.MaxFloat64) || ok && n.Float != scalar {
			t.Fatalf("%s: number %v %v, want %v", field.Source, n, ok, scalar)
		}
	}
}

func FuzzChunk(f *testing.F) {
	const header = recordtest.Header
	body := recordtest.Pack(`{"a":1.5,"b":{"c":[1,"two",null]},"status":"503"}`)
	for _, seed := range []string{
		header + body + header + "\x82\xa1a\x01\xa1a\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
		"\x92\xce\x65\x00\x00\x00" + body + "\x92\xcb\x41\xd9\x40\x00\x00\x20\x00\x00" + body,
		"\x92\x92\xc7\x08\x00\x00\x00\x00\x02\x00\x00\x00\x03\x81\xa1m\x01" + body,
		"\x92\xc8\x00\x08\x00\x00\x00\x00\x02\x00\x00\x00\x03" + body,
		recordtest.GroupStart(`{"r":1}`) + header + body + recordtest.GroupEnd + header + body,
		header + "\x83\xc4\x01a\xca\x7f\xc0\x00\x00\x01\x02\xd9\x06status\xda\x00\x01\xff",
		"\x92\x92\x01\x81\xa1a\x02\x80", header + body + header + body,
		recordtest.Entries(`"text"`, `[1]`, `null`) + "\x01\x93\x01\x02\x03",
		header + recordtest.Nested(128) + header + recordtest.Nested(129),
		header + body[:len(body)-1], header + "\xdf\xff\xff\xff\xff", header + "\x81\xa1a\xdb\xff\xff\xff\xff", "\xc1",
	} {
		f.Add([]byte(seed))
	}
	var all record.Fields
	var fields []*record.Field
	for _, source := range []string{"a", "status", "$b['c'][1]", "$a[0]", "$['']"} {
		field, err := all.Parse(source)
		if err != nil {
			f.Fatal(err)
		}
		fields = append(fields, field)
	}
	reader := record.NewReader(&all)
	f.Fuzz(func(t *testing.T, chunk []byte) {
		chunk = chunk[:min(len(chunk), math.MaxInt16-1)] // the second decoder's limit of depth
		rest := expectChunk(chunk)
		reader.Records(nil, slices.Clip(chunk), func(r *record.Record) {
			if len(rest) == 0 {
				t.Fatalf("an extra entry: %x", r.Raw)
			}
			want := rest[0]
			rest = rest[1:]
			if !bytes.Equal(r.Raw, want.raw) || !bytes.Equal(r.Group, want.group) || r.Malformed != want.malformed {
				t.Fatalf("got %x in %x (%v), want %x in %x (%v)", r.Raw, r.Group, r.Malformed, want.raw, want.group, want.malformed)
			}
			if r.Malformed != nil {
				return
			}
			if math.IsNaN(want.seconds) {
				want.seconds = 0
			}
			if !bytes.Equal(r.Body(), want.body) || math.Abs(float64(r.Timestamp())/1e9-want.seconds) > 2e-6 {
				t.Fatalf("got %x at %d ns, want %x at %f s", r.Body(), r.Timestamp(), want.body, want.seconds)
			}
			for _, field := range fields {
				checkField(t, r, field)
			}
		})
		if len(rest) > 0 {
			t.Fatalf("an entry was skipped: %x", rest[0].raw)
		}
	})
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"a", "a.b", "$a", "$a['b'][0]", "$.a.b[1]", `$["a'"]['b']`, "$", "$[0]", "$a[", "$a[-1]", "$.", "$['']"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var fields record.Fields
		field, err := fields.Parse(source)
		if err != nil {
			if source != "" && source[0] != '$' {
				t.Fatalf("a plain name is refused: %v", err)
			}
			return
		}
		// A record that is built along the path has the value there.
		var body any = true
		respelled := ""
		for _, step := range slices.Backward(field.Path) {
			if step.Index > 100 || strings.Contains(step.Key, "']") || len(field.Path) > record.MaxDepth || step.Tag {
				return
			}
			if step.Index < 0 {
				body, respelled = map[string]any{step.Key: body}, "['"+strings.ReplaceAll(step.Key, "'", "''")+"']"+respelled
			} else {
				body, respelled = append(make([]any, step.Index), body), "["+strconv.Itoa(step.Index)+"]"+respelled
			}
		}
		var packed []byte
		codec.NewEncoderBytes(&packed, secondDecoder).MustEncode(body)
		if r := recordtest.First(&fields, recordtest.Header+string(packed)); r.Malformed != nil || !r.Get(field).IsTrue() {
			t.Fatalf("%v is not found in %x", field.Path, packed)
		}
		if again, err := record.ParsePath("$" + respelled); err != nil || again.Join("\n") != field.Join("\n") {
			t.Fatalf("$%s is %v (%v), want %v", respelled, again, err, field.Path)
		}
	})
}

// FuzzJSONText checks the path into JSON text against encoding/json, on the lines that both must take.
func FuzzJSONText(f *testing.F) {
	for _, line := range []string{`{"v":"a\n\u00e9"}`, `{"w":[1,{"v":2}],"v":-1.5e3}`, `{"v":true} x`, `{"v":"\u12`, `{"v":[[[[`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var fields record.Fields
		field, _ := fields.Parse("log.v")
		got := recordtest.First(&fields, recordtest.Header+"\x81\xa3log"+string(msgp.AppendString(nil, line))).Get(field)
		if whole, rest := record.Cut(got); len(whole) != len(got) || len(rest) > 0 {
			t.Fatalf("%q gives %x, which is not one value", line, got)
		}
		var object map[string]any
		hasOddParts := !utf8.ValidString(line) || strings.Contains(strings.ToLower(line), `\ud`) || strings.Count(line, "{")+strings.Count(line, "[") > 20
		if json.Unmarshal([]byte(line), &object) != nil || hasOddParts {
			return
		}
		text, _ := got.Text()
		number, _ := got.Number()
		switch want := object["v"].(type) {
		case string:
			if got == nil || string(text) != want {
				t.Fatalf("%q gives %q, want %q", line, got, want)
			}
		case float64:
			if got == nil || number.Float != want {
				t.Fatalf("%q gives %v, want %v", line, number, want)
			}
		default:
			if (got == nil) != (want == nil) {
				t.Fatalf("%q gives %q, want %v", line, got, want)
			}
		}
	})
}
