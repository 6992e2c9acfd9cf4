package record

import (
	"encoding/binary"
	"slices"
)

// blockSize is how many entries are read at once. It bounds a Reader's memory,
// and lets reading be timed apart from processing without a clock for each record.
const blockSize = 1024

// The seconds of the entries that open and close an OpenTelemetry group.
const (
	groupStartSeconds = 0xffffffff // -1
	groupEndSeconds   = 0xfffffffe // -2
)

// span locates a value in the chunk. The zero span is a missing value.
type span struct {
	start, end int
	repeated   bool
}

// located is an entry that has been read.
type located struct {
	start, body, end     int
	groupStart, groupEnd int
	containers           int
	largest              span
	malformed            *Error
}

// Reader reads the records of chunks, finding a set of fields on the way.
// Group markers are not records: they set the Group of the records between them.
type Reader struct {
	fields               *Fields
	chunk                []byte
	at                   int
	groupStart, groupEnd int
	strayEnd             bool
	block                []located
	spans                []span // fields.slots for each entry of block
	record               Record
	remembered           [mostRemembered]nestedValue
	largest              span // the value in the current body
	nested               int  // how many of them the current record has been compared with
}

// NewReader returns a Reader that finds the given fields, which may be nil.
func NewReader(fields *Fields) *Reader {
	if fields == nil {
		fields = &Fields{}
	}
	return &Reader{fields: fields}
}

// Reset starts on a chunk, which is borrowed until the next Reset.
func (r *Reader) Reset(tag, chunk []byte) {
	r.chunk, r.at, r.groupStart, r.groupEnd, r.strayEnd = chunk, 0, 0, 0, false
	r.forgetNested()
	clear(r.record.derived[:cap(r.record.derived)])
	members := r.record.members[:cap(r.record.members)]
	if clear(members); len(members) > blockSize {
		members = nil
	}
	r.record = Record{Entry: Entry{Tag: tag}, chunk: chunk, fields: r.fields, derived: r.record.derived, made: Reuse(r.record.made), members: members[:0]}
}

// open reads a single entry.
func (r *Reader) open(e *Entry) *Record {
	r.Reset(e.Tag, e.Raw)
	r.Read()
	record := r.Record(0)
	record.Group = e.Group
	return record
}

// Done reports whether the whole chunk has been read.
func (r *Reader) Done() bool { return r.at == len(r.chunk) }

// Read reads the next block of entries and returns how many there are.
func (r *Reader) Read() int {
	slots := r.fields.slots
	r.block, r.spans = r.block[:0], r.spans[:0]
	for len(r.block) < blockSize && !r.Done() {
		first := len(r.block) * slots
		r.spans = slices.Grow(r.spans[:first], slots)[:first+slots]
		clear(r.spans[first:])
		r.readEntry(r.spans[first:])
	}
	return len(r.block)
}

// Record returns entry i of the block. It is valid until the next call.
func (r *Reader) Record(i int) *Record {
	entry, record, slots := &r.block[i], &r.record, r.fields.slots
	record.Raw, record.BodyAt = r.chunk[entry.start:entry.end], entry.body-entry.start
	group := r.group(entry.groupStart, entry.groupEnd)
	sameGroup := len(group) > 0 && len(record.Group) > 0 && &group[0] == &record.Group[0]
	record.Group, record.around.hasGroup, record.around.hasMetadata = group, record.around.hasGroup && sameGroup, false
	record.derived, record.made, record.members = record.derived[:0], record.made[:0], record.members[:0]
	record.Malformed, record.Err, record.OverLimit, record.containers = entry.malformed, nil, false, entry.containers
	record.spans, record.largest = r.spans[i*slots:(i+1)*slots], entry.largest
	return record
}

// End returns where entry i of the block ends in the chunk.
func (r *Reader) End(i int) int { return r.block[i].end }

// Unpaired returns the marker of a group that the chunk leaves open, and
// whether it closed one that an earlier chunk opened.
func (r *Reader) Unpaired() (open []byte, closedEarlier bool) {
	return r.group(r.groupStart, r.groupEnd), r.strayEnd
}

// Records calls visit for each record of a chunk, malformed ones included.
func (r *Reader) Records(tag, chunk []byte, visit func(*Record)) {
	for r.Reset(tag, chunk); !r.Done(); {
		for i := range r.Read() {
			visit(r.Record(i))
		}
	}
}

func (r *Reader) group(start, end int) []byte {
	if start == end {
		return nil
	}
	return r.chunk[start:end]
}

func (r *Reader) readEntry(spans []span) {
	entry := located{start: r.at, body: r.at, groupStart: r.groupStart, groupEnd: r.groupEnd}
	body, seconds := readHeader(r.chunk, r.at)
	switch {
	case body < 0:
		entry.malformed = ErrShape
	case kindOfLead[r.chunk[body]] != Map:
		entry.body, entry.malformed = body, ErrNotMap
	default:
		entry.body, r.nested, r.largest = body, 0, span{}
		entry.end, entry.containers = r.readMap(body, &r.fields.top, spans)
		entry.largest = span{start: r.largest.start - body, end: r.largest.end - body}
	}
	if entry.malformed != nil {
		entry.end, _ = skip(r.chunk, r.at)
	}
	if entry.end < 0 {
		entry.body, entry.end, entry.malformed = entry.start, len(r.chunk), ErrCut
	} else if entry.containers > MaxDepth && Value(r.chunk[body:entry.end]).DeeperThan(MaxDepth) {
		entry.malformed = ErrTooDeep
	}
	r.at = entry.end
	switch {
	case entry.malformed != nil || seconds < groupEndSeconds:
		r.block = append(r.block, entry)
	case seconds == groupStartSeconds:
		r.groupStart, r.groupEnd = entry.start, entry.end
	default:
		r.strayEnd = r.strayEnd || r.groupStart == r.groupEnd
		r.groupStart, r.groupEnd = 0, 0
	}
}

// readHeader returns where the body of the entry at b[at] starts, or -1, and
// the seconds of its time if that is an extension.
func readHeader(b []byte, at int) (body int, seconds uint32) {
	if rest := b[at:]; len(rest) > plainHeaderSize && hasUsualHeader(rest) && rest[12] == 0x80 {
		return at + plainHeaderSize, binary.BigEndian.Uint32(rest[4:])
	}
	timeAt, items := head(b, at)
	if items != 2 || kindOfLead[b[at]] != Array || timeAt == len(b) {
		return -1, 0
	}
	hasMetadata := kindOfLead[b[timeAt]] == Array
	if hasMetadata {
		timeAt, items = head(b, timeAt)
		if items != 2 {
			return -1, 0
		}
	}
	body, _ = head(b, timeAt)
	if body < 0 || body == len(b) {
		return -1, 0
	}
	switch time := Value(b[timeAt:body]); {
	case time.Kind() == Integer || time.Kind() == Float:
	case isEventTime(time):
		seconds = binary.BigEndian.Uint32(time[len(time)-8:])
	default:
		return -1, 0
	}
	if hasMetadata {
		if kindOfLead[b[body]] != Map {
			return -1, 0
		}
		body, _ = skip(b, body)
		if body == len(b) {
			return -1, 0
		}
	}
	return body, seconds
}

// isEventTime reports whether v is an extension of type 0 and 8 bytes, at any width.
func isEventTime(v Value) bool {
	if v.Kind() != Extension {
		return false
	}
	typeAt := 1
	if v[0] < 0xd4 {
		typeAt += lengthWidth(v[0])
	}
	return len(v) == typeAt+9 && v[typeAt] == 0
}

// readMap is the one pass over a record: it finds the end of the map at this offset, or -1, and the
// wanted keys in it. Short keys and plain values, which are nearly all, are handled without a call.
func (r *Reader) readMap(at int, wanted *level, spans []span) (end, containers int) {
	b := r.chunk
	at, items := head(b, at)
	containers = 1
	for ; items > 0; items -= 2 {
		if uint(at) >= uint(len(b)) {
			return -1, 0
		}
		nameAt, valueAt := at+1, at+1+int(b[at]&0x1f)
		if b[at]&0xe0 != 0xa0 {
			var nested int
			nameAt, valueAt, nested = readUnusualKey(b, at)
			containers += nested
		}
		if uint(valueAt) >= uint(len(b)) {
			return -1, 0
		}
		var key *wantedKey
		if nameAt >= 0 {
			if i := wanted.index(b[nameAt:valueAt]); i >= 0 {
				key = &wanted.keys[i]
			}
		}
		repeated := key != nil && spans[key.slot].end != 0
		if repeated && key.nested != nil {
			key.nested.forget(spans)
		}
		switch lead := b[valueAt]; {
		case lead&0xe0 == 0xa0:
			at = valueAt + 1 + int(lead&0x1f)
		case fixedSize[lead] != 0:
			at = valueAt + int(fixedSize[lead])
		case lead == 0xd9 && valueAt+1 < len(b):
			at = valueAt + 2 + int(b[valueAt+1])
		default:
			var nested int
			var inside *level
			if key != nil && kindOfLead[lead] == Map {
				inside = key.nested
			}
			if repeated {
				at, nested = r.walk(valueAt, inside, spans) // what it finds is marked, so it serves no other record
			} else {
				at, nested = r.readNested(valueAt, inside, spans)
			}
			if at < 0 {
				return -1, 0
			}
			if containers += nested; at-valueAt > r.largest.end-r.largest.start { // no value is larger than the one that it is in
				r.largest = span{start: valueAt, end: at}
			}
		}
		if key != nil {
			spans[key.slot] = span{valueAt, at, repeated || spans[key.slot].repeated}
		}
	}
	if at > len(b) {
		return -1, 0
	}
	return at, containers
}

// readUnusualKey reads a key that is no short text. nameAt is -1 if it is no text at all, and end is -1 if it is cut short.
func readUnusualKey(b []byte, at int) (nameAt, end, containers int) {
	end, containers = skip(b, at)
	if end < 0 {
		return -1, -1, 0
	}
	if name, isText := Value(b[at:end]).Text(); isText {
		return end - len(name), end, 0
	}
	return -1, end, containers
}

// forget drops what was found in a map whose key has come again.
func (l *level) forget(spans []span) {
	for _, key := range l.keys {
		spans[key.slot] = span{repeated: true}
	}
}
