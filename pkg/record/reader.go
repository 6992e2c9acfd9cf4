package record

import "encoding/binary"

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
	spans                []span    // len(fields.names) for each entry of block
	keyLengths           [64]uint8 // of the last record, by the key's place from the end
	record               Record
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
	r.record = Record{Entry: Entry{Tag: tag}, chunk: chunk}
}

// Done reports whether the whole chunk has been read.
func (r *Reader) Done() bool { return r.at == len(r.chunk) }

// Read reads the next block of entries and returns how many there are.
func (r *Reader) Read() int {
	slots := len(r.fields.names)
	r.block, r.spans = r.block[:0], r.spans[:0]
	for len(r.block) < blockSize && !r.Done() {
		first := len(r.block) * slots
		r.spans = r.spans[:first]
		for range slots {
			r.spans = append(r.spans, span{})
		}
		r.readEntry(r.spans[first:])
	}
	return len(r.block)
}

// Record returns entry i of the block. It is valid until the next call.
func (r *Reader) Record(i int) *Record {
	entry, record, slots := &r.block[i], &r.record, len(r.fields.names)
	record.Raw, record.BodyAt = r.chunk[entry.start:entry.end], entry.body-entry.start
	record.Group = r.group(entry.groupStart, entry.groupEnd)
	record.Malformed, record.Err, record.containers = entry.malformed, nil, entry.containers
	record.spans = r.spans[i*slots : (i+1)*slots]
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
		entry.body = body
		entry.end, entry.containers = r.readBody(body, spans)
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
	if rest := b[at:]; len(rest) > 13 && hasUsualHeader(rest) && rest[12] == 0x80 {
		return at + 13, binary.BigEndian.Uint32(rest[4:])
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

// readBody is the one pass over a record: it finds the end of the map at
// chunk[at], or -1, and the wanted fields in it. Short keys and plain values,
// which are nearly all, are handled without a call.
func (r *Reader) readBody(at int, spans []span) (end, containers int) {
	b, names, lengths := r.chunk, r.fields.names, r.fields.lengths
	at, items := head(b, at)
	containers = 1
	for ; items > 0; items -= 2 {
		if uint(at) >= uint(len(b)) {
			return -1, 0
		}
		// Records mostly have the keys of the one before. Taking the length from
		// there lets the processor run ahead, where reading it would make it wait.
		expected := &r.keyLengths[uint(items)/2%uint(len(r.keyLengths))]
		nameAt, valueAt := at+1, at+1+int(*expected)
		switch lead := b[at]; {
		case lead == 0xa0|*expected:
		case lead&0xe0 == 0xa0:
			*expected = lead & 0x1f
			valueAt = nameAt + int(*expected)
		default:
			var nested int
			valueAt, nested = skip(b, at)
			if valueAt < 0 {
				return -1, 0
			}
			containers += nested
			name, isText := Value(b[at:valueAt]).Text()
			nameAt = valueAt - len(name)
			if !isText {
				nameAt = -1
			}
		}
		if uint(valueAt) >= uint(len(b)) {
			return -1, 0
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
			at, nested = skip(b, valueAt)
			if at < 0 {
				return -1, 0
			}
			containers += nested
		}
		if lengths&(1<<(uint(valueAt-nameAt)%64)) == 0 || nameAt < 0 {
			continue
		}
		for slot, name := range names {
			if name == string(b[nameAt:valueAt]) {
				spans[slot] = span{valueAt, at, spans[slot].end != 0}
				break
			}
		}
	}
	if at > len(b) {
		return -1, 0
	}
	return at, containers
}
