package operatortest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// Pack returns a JSON value as msgpack.
func Pack(text string) []byte {
	packed, err := new(jsonl.Decoder).AppendValue(nil, []byte(text))
	if err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return packed
}

// Chunk returns JSON bodies as entries that are stamped this long after Epoch.
func Chunk(stamp time.Duration, bodies ...string) (chunk []byte) {
	for _, body := range bodies {
		chunk = append(record.AppendHeader(chunk, Epoch.Add(stamp).UnixNano()), Pack(body)...)
	}
	return chunk
}

// Unix returns the stamp of a time in Unix seconds.
func Unix(seconds int64) time.Duration { return time.Unix(seconds, 0).Sub(Epoch) }

// Numbered returns a body for each number from first to last, which format takes as its argument.
func Numbered(format string, first, last int) (bodies []string) {
	for n := first; n <= last; n++ {
		bodies = append(bodies, fmt.Sprintf(format, n))
	}
	return bodies
}

// Nested returns a JSON value that is this many lists deep.
func Nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// InGroup puts a chunk in an OpenTelemetry group, and also returns the marker that opens it.
func InGroup(resource string, chunk []byte) (grouped []byte, marker string) {
	open := slices.Concat([]byte("\x92\x92\xd7\x00\xff\xff\xff\xff\x00\x00\x00\x00"), Pack(`{"schema":"otlp"}`), Pack(resource))
	var writer record.Writer
	writer.Write(open, chunk)
	writer.EndGroup()
	return writer.Bytes(), string(open)
}

// Entry returns one entry with JSON metadata, stamped this long after Epoch.
func Entry(stamp time.Duration, metadata, body string) []byte {
	header := record.AppendHeader(nil, Epoch.Add(stamp).UnixNano())
	return slices.Concat(header[:len(header)-1], Pack(metadata), Pack(body))
}

// Headers returns every kind of header that an entry stamped this long after Epoch may have, by name.
func Headers(stamp time.Duration) map[string][]byte {
	at := Epoch.Add(stamp)
	headers := map[string][]byte{}
	for name, packed := range map[string][]byte{
		"integer":   Pack(fmt.Sprint(at.Unix())),
		"float":     Pack(fmt.Sprint(at.Unix(), ".0")),
		"extension": record.AppendHeader(nil, at.UnixNano())[2:12],
	} {
		headers["old "+name] = slices.Concat([]byte{0x92}, packed)
		headers["new "+name] = slices.Concat([]byte{0x92, 0x92}, packed, Pack(`{"severity":"info"}`))
	}
	return headers
}
