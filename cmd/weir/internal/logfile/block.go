package logfile

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// Block is some records of one file.
type Block struct {
	Chunk   []byte
	Records []Record
	// nextAt is the time of the record after them, or 0.
	nextAt int64
}

// Record is where one stands in its block and in its file.
type Record struct {
	Start, End int
	// At is its own time in Unix nanoseconds. It is 0, and so is the timestamp, if it has none.
	At int64
	// Offset is where its last line ends in the unpacked file.
	Offset int64
}

// header is that of Fluent Bit's entries, which spend five bytes on their empty metadata.
const header = "\x92\x92\xd7\x00\x00\x00\x00\x00\x00\x00\x00\x00\xdf\x00\x00\x00\x00"

// HeaderSize is where the body of each record starts.
const HeaderSize = len(header)

// AppendHeader starts an entry.
func AppendHeader(dst []byte, at int64) []byte {
	dst = append(dst, header...)
	Stamp(dst[len(dst)-HeaderSize:], at)
	return dst
}

// Stamp sets a record's timestamp.
func Stamp(entry []byte, at int64) {
	binary.BigEndian.PutUint32(entry[4:], uint32(at/1e9))
	binary.BigEndian.PutUint32(entry[8:], uint32(at%1e9))
}

// WideMap builds a map as Fluent Bit does where it does not know the number of fields in advance.
type WideMap struct{ at int }

// BeginMap appends the header of an empty map.
func BeginMap(dst []byte) ([]byte, WideMap) { return append(dst, 0xdf, 0, 0, 0, 0), WideMap{len(dst)} }

// Key starts a field, whose value the caller appends.
func (m WideMap) Key(dst []byte, name string) []byte {
	count := dst[m.at+1:]
	binary.BigEndian.PutUint32(count, binary.BigEndian.Uint32(count)+1)
	return msgp.AppendString(dst, name)
}

// Put adds a field of another map.
func (m WideMap) Put(dst []byte, key, value record.Value) []byte {
	name, _ := key.Text()
	return AppendCompact(m.Key(dst, record.View(name)), value)
}

// MapSize returns how many fields a map has, and 0 for any other value.
func MapSize(v record.Value) uint32 {
	size, _, _ := msgp.ReadMapHeaderBytes(v)
	return size
}

// AppendCompact appends a value in its shortest encoding, as Fluent Bit's JSON parser gives it.
func AppendCompact(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.Map:
		dst = msgp.AppendMapHeader(dst, MapSize(v))
		for key, value := range v.Pairs() {
			dst = AppendCompact(AppendCompact(dst, key), value)
		}
		return dst
	case record.Array:
		dst = msgp.AppendArrayHeader(dst, uint32(v.Len()))
		for item := range v.Items() {
			dst = AppendCompact(dst, item)
		}
		return dst
	case record.Text:
		text, _ := v.Text()
		return msgp.AppendStringFromBytes(dst, text)
	case record.Integer:
		if n, _ := v.Number(); n.IsInt && n.Int > math.MaxInt8 {
			return msgp.AppendUint64(dst, uint64(n.Int))
		}
	}
	return append(dst, v...)
}

// add makes a record of a body. at is its time, or 0.
func (r *reader) add(body record.Value, at int64) {
	b := &r.block
	start := len(b.Chunk)
	b.Chunk = append(b.Chunk, header...)
	if r.PathKey == "" || body.Kind() != record.Map {
		b.Chunk = append(b.Chunk, body...)
	} else {
		var fields WideMap
		b.Chunk, fields = BeginMap(b.Chunk)
		for key, value := range body.Pairs() {
			b.Chunk = fields.Put(b.Chunk, key, value)
		}
		b.Chunk = msgp.AppendString(fields.Key(b.Chunk, r.PathKey), r.path)
	}
	entry := b.Chunk[start:]
	if at == 0 && r.Time != nil && body.Kind() == record.Map {
		r.entry = record.Entry{Raw: entry, BodyAt: HeaderSize}
		at = r.Time(&r.entry)
	}
	Stamp(entry, at)
	if start >= r.blockSize {
		b.Chunk = b.Chunk[:start]
		r.flush(at)
		b.Chunk, start = append(b.Chunk, entry...), 0
	}
	b.Records = append(b.Records, Record{start, len(b.Chunk), at, r.offset})
}

func (r *reader) flush(nextAt int64) {
	b := &r.block
	if b.nextAt = nextAt; len(b.Records) > 0 && !r.stopped {
		r.stopped = !r.yield(b)
	}
	b.Chunk, b.Records = record.Reuse(b.Chunk), b.Records[:0]
}

// addText makes the record that the tail input makes without a parser.
func (r *reader) addText(line []byte) error {
	body, fields := BeginMap(record.Reuse(r.body))
	r.body = msgp.AppendStringFromBytes(fields.Key(body, cmp.Or(r.Key, "log")), line)
	r.add(r.body, 0)
	return nil
}

// addJSON takes any JSON value.
func (r *reader) addJSON(text []byte) (err error) {
	r.room, err = r.decoder.AppendValue(record.Reuse(r.room), text)
	value := record.Value(r.room)
	if err != nil {
		return err
	}
	if value.Kind() != record.Map {
		r.add(value, 0)
		return nil
	}
	body, fields := BeginMap(record.Reuse(r.body))
	for key, member := range value.Pairs() {
		body = fields.Put(body, key, member)
	}
	r.body = body
	r.add(body, 0)
	return nil
}
