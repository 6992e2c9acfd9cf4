package jsonl_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
	"pgregory.net/rapid"

	"weir/pkg/jsonl"
	"weir/pkg/proptest"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

func encode(chunk string) string {
	return string(new(jsonl.Encoder).AppendChunk(nil, nil, []byte(chunk)))
}

func nestedJSON(depth int, inner string) string {
	return `{"a":` + strings.Repeat("[", depth-1) + inner + strings.Repeat("]", depth-1) + "}"
}

func TestLinesSurviveARoundTrip(t *testing.T) {
	for _, line := range []string{
		`{"z":1,"a":2,"z":3,"":{"y":[],"b":{}}}`,
		`{"id":9007199254740993,"least":-9223372036854775808,"most":18446744073709551615}`,
		`{"whole":2.0,"part":-0.25,"large":1e+21,"yes":true,"no":false,"none":null}`,
		`{"text":"\"\\\n\t\u0001 <é😀>"}`,
		`"text"`, `[1,[2]]`, `7`,
		nestedJSON(record.MaxDepth, "1"),
	} {
		if got := encode(recordtest.Entries(" " + line + "\r")); got != line+"\n" {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestBadLinesAreRefusedAndTheNextIsRead(t *testing.T) {
	var decoder jsonl.Decoder
	for line, want := range map[string]string{
		``: "not JSON", `{"a":1`: "not JSON", `{"a":1}}`: "not JSON", `{"a":NaN}`: "not JSON", `{"a":01}`: "not JSON",
		`{"a":1e999}`:                      "too large",
		nestedJSON(record.MaxDepth+1, "1"): "nested more than 128 deep",
	} {
		packed, err := decoder.AppendValue([]byte("kept"), []byte(line))
		if err == nil || !strings.Contains(err.Error(), want) || string(packed) != "kept" {
			t.Errorf("%s gives %q and %v, want %q", line, packed, err, want)
		}
		packed, err = decoder.AppendValue(nil, []byte(`["\ud83d\ude00"]`))
		if err != nil || string(packed) != "\xdd\x00\x00\x00\x01\xa4😀" {
			t.Errorf("the line after %s gives %q and %v", line, packed, err)
		}
	}
}

func TestWhatJSONLacksIsStillValid(t *testing.T) {
	for body, want := range map[string]string{
		"\x81\xa2k\xff\xa3a\xc3b":              `{"k�":"a�b"}`,
		"\x81\xa1b\xc4\x02hi":                  `{"b":"hi"}`,
		"\x81\xa1f\xca\x7f\xc0\x00\x00":        `{"f":null}`,
		"\x81\xa1f\xca\x7f\x80\x00\x00":        `{"f":null}`,
		"\x81\xa1f\xca\x3d\xcc\xcc\xcd":        `{"f":0.1}`,
		"\x82\x07\x01\xc3\x02":                 `{"7":1,"true":2}`,
		"\x81\xa1e\xd4\x05\xab":                `{"e":"d405ab"}`,
		"\x81\x92\x01\xa1b\x02":                `{"9201a162":2}`,
		recordtest.Nested(record.MaxDepth + 1): nestedJSON(record.MaxDepth, "null"),
		recordtest.Nested(100_000):             nestedJSON(record.MaxDepth, "null"),
	} {
		if got := encode(recordtest.Header + body); got != want+"\n" {
			t.Errorf("%.40q became %.300s, want %s", body, got, want)
		}
	}
}

func TestTheEnvelopeHasTagAndTimeAndNoMarkers(t *testing.T) {
	chunk := recordtest.GroupStart(`{"r":1}`) + string(record.AppendHeader(nil, 1700000000e9+5)) + recordtest.Pack(`{"a":1}`) + recordtest.GroupEnd
	got := (&jsonl.Encoder{Envelope: true}).AppendChunk([]byte("before\n"), []byte("a\"\n"), []byte(chunk))
	if want := "before\n" + `{"tag":"a\"\n","time":1700000000.000000005,"record":{"a":1}}` + "\n"; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func drawValue(t *rapid.T, dst []byte, depth int) []byte {
	switch kind := rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "kind"); kind {
	case 0:
		return msgp.AppendStringFromBytes(dst, rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
	case 1:
		return append(append(dst, 0xcb), rapid.SliceOfN(rapid.Byte(), 8, 8).Draw(t, "float64")...)
	case 2:
		lead := rapid.SampledFrom([]byte{0xca, 0xce, 0xd2}).Draw(t, "lead")
		return append(append(dst, lead), rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "32 bits")...)
	case 3:
		return append(dst, rapid.SampledFrom([]string{"\xc0", "\xc2", "\xd4\x01\x22"}).Draw(t, "other")...)
	default:
		size := rapid.IntRange(0, 3).Draw(t, "size")
		dst = append(dst, 0x90|byte(size))
		if kind == 5 {
			dst[len(dst)-1], size = 0x80|byte(size), 2*size
		}
		for range size {
			dst = drawValue(t, dst, depth-1)
		}
		return dst
	}
}

func TestAnyValueGivesOneLineOfValidJSON(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		line := encode(string(drawValue(t, []byte(recordtest.Header), 3)))
		if !json.Valid([]byte(line)) || !utf8.ValidString(line) || strings.Count(line, "\n") != 1 {
			t.Fatalf("%q", line)
		}
	})
}

func TestTheDecoderTakesExactlyWhatIsJSON(t *testing.T) {
	var decoder jsonl.Decoder
	pieces := []string{`{`, `}`, `[`, `]`, `,`, `:`, `"a"`, `"a":`, `"\u00e9\n"`, `"\x"`, `1`, `-`, `.5`, `true`, `null`, ` `, `{"a":1}`}
	proptest.Check(t, func(t *rapid.T) {
		line := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 7).Draw(t, "pieces"), "")
		packed, err := decoder.AppendValue([]byte(recordtest.Header), []byte(line))
		if (err == nil) != json.Valid([]byte(line)) {
			t.Fatalf("%s gives %v", line, err)
		}
		var want, got any
		if json.Unmarshal([]byte(line), &want) != nil {
			return
		}
		err = json.Unmarshal([]byte(encode(string(packed))), &got)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %v, %v", line, got, err)
		}
	})
}

func TestDecodingAllocatesNothing(t *testing.T) {
	var decoder jsonl.Decoder
	line, packed := []byte(`{"a":"x\ny","b":[1,2.5,null],"c":{"d":true}}`), make([]byte, 0, 100)
	allocations := testing.AllocsPerRun(10, func() { _, _ = decoder.AppendValue(packed, line) })
	if allocations > 0 {
		t.Errorf("%v allocations for a line", allocations)
	}
}
