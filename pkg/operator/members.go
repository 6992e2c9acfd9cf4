package operator

import (
	"bytes"
	"encoding/hex"
	"math"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// The fields in which a result keeps what its members had beside their bodies.
const (
	OffsetsField  = "_offsets"
	MetadataField = "_metadata"
)

// DisplacedPrefix goes before the name of a record's field where a result has one of its own.
const DisplacedPrefix = "recs_"

// metadataOf returns a record's metadata, or nil if it is empty.
func metadataOf(e *record.Entry) record.Value {
	const plainHeader = 13 // with Fluent Bit's own kind of time, and an empty map
	if e.BodyAt == plainHeader && e.Raw[2] == 0xd7 {
		return nil
	}
	_, metadata := e.Stamp()
	if pairs, _, _ := msgp.ReadMapHeaderBytes(metadata); pairs == 0 {
		return nil
	}
	return metadata
}

// ContextSize returns the bytes of a record's metadata and group marker.
func ContextSize(e *record.Entry) int { return len(metadataOf(e)) + len(e.Group) }

// sameSource reports whether two records have one resource and scope. Their markers
// may differ all the same, since Fluent Bit numbers the groups of each request.
func sameSource(a, b *record.Entry) bool {
	return bytes.Equal(a.Group, b.Group) || len(a.Group) > 0 && bytes.HasSuffix(b.Group, groupBody(a.Group))
}

func sameContext(a, b *record.Entry) bool {
	return bytes.Equal(metadataOf(a), metadataOf(b)) && sameSource(a, b)
}

func offsetOf(member, result *record.Entry) int64 {
	return (member.Timestamp() - result.Timestamp()) / 1e6
}

// Footprint is the room that members take in a result. The zero value has no members.
type Footprint struct {
	bodies, offsets, metadata int
	hasOffsets, hasMetadata   bool
}

const (
	// listRoom is the most that the name and the header of one of the two lists take.
	listRoom = 15
	// metadataGrowth is the most that metadata grows in _metadata, where ids are
	// hex and a resource and a scope may be named.
	metadataGrowth = 64
)

// MostGrowth is how many times their held size members can take in a result. Far enough
// below a limit, no Footprint is needed.
const MostGrowth = 3

// Add counts a member of a result that has the given record's header and group.
// It may count a little too much for metadata, and never too little.
func (f *Footprint) Add(member, result *record.Entry) {
	offset := offsetOf(member, result)
	f.bodies += len(member.Body())
	f.offsets += intSize(offset)
	f.hasOffsets = f.hasOffsets || offset != 0
	f.hasMetadata = f.hasMetadata || !sameContext(member, result)
	switch metadata := metadataOf(member); {
	case !sameSource(member, result):
		f.metadata += len(metadata) + len(member.Group) + metadataGrowth
	case metadata != nil:
		f.metadata += len(metadata) + metadataGrowth
	default:
		f.metadata++
	}
}

func intSize(i int64) int {
	i = max(i, -i)
	switch {
	case i <= 32:
		return 1
	case i <= math.MaxInt16:
		return 3
	case i <= math.MaxInt32:
		return 5
	}
	return 9
}

// Members writes the _offsets and _metadata of one instance's results.
type Members struct {
	// TimeField is true where members carry their own time, and so need no offsets.
	TimeField bool

	item    []byte
	shallow []byte // the last group marker that was not too deep
}

// Size returns the bytes of the members' bodies, and of the lists that Put adds for them.
func (m *Members) Size(f *Footprint) int {
	size := f.bodies
	if f.hasOffsets && !m.TimeField {
		size += listRoom + f.offsets
	}
	if f.hasMetadata {
		size += listRoom + f.metadata
	}
	return size
}

// TooDeep reports whether Fluent Bit could not read a result that has this record in its _metadata.
func (m *Members) TooDeep(e *record.Entry) bool {
	const limit = record.HostMaxDepth - resultDepth
	if len(e.Group) > 0 && !bytes.Equal(e.Group, m.shallow) {
		if groupBody(e.Group).DeeperThan(limit) {
			return true
		}
		m.shallow = append(record.Reuse(m.shallow), e.Group...)
	}
	return e.BodyAt > limit && metadataOf(e).DeeperThan(limit)
}

// Start begins a result with a member's time and metadata. Fluent Bit's parsers give the present year
// to a time that has none, so a timestamp that is a year from the member's time_field yields to that.
func (m *Members) Start(b *record.Builder, member *record.Entry, eventTime int64) {
	const day = int64(24 * time.Hour)
	if gap := member.Timestamp() - eventTime; !m.TimeField || eventTime <= 0 || max(gap, -gap) < 364*day || max(gap, -gap) > 367*day {
		b.Start(member.Header())
		return
	}
	m.item = record.AppendHeader(record.Reuse(m.item), eventTime)
	if metadata := metadataOf(member); metadata != nil {
		m.item = append(m.item[:len(m.item)-len(emptyMap)], metadata...)
	}
	b.Start(m.item)
}

// PodField is the map in which the kubernetes filter says where a record came from. Outputs such as loki take their labels from it.
const PodField = "kubernetes"

// PodOf returns a record's PodField, or nil.
func PodOf(e *record.Entry) record.Value {
	if !bytes.Contains(e.Body(), []byte(PodField)) { // which is far quicker than reading the keys
		return nil
	}
	for key, value := range e.Body().Pairs() {
		if key.Is(PodField) && value.Kind() == record.Map {
			return value
		}
	}
	return nil
}

// PutBodies adds the list of the members' bodies to a result.
func PutBodies(b *record.Builder, name string, members []record.Entry) {
	raw := msgp.AppendArrayHeader(b.Key(name), uint32(len(members)))
	for i := range members {
		raw = append(raw, members[i].Body()...)
	}
	b.Raw = raw
}

// Put adds the two lists, where they say something, to a result that has the given record's header and group.
func (m *Members) Put(b *record.Builder, members []record.Entry, result *record.Entry) {
	var hasOffsets, hasMetadata bool
	for i := range members {
		hasOffsets = hasOffsets || offsetOf(&members[i], result) != 0
		hasMetadata = hasMetadata || !sameContext(&members[i], result)
	}
	if hasOffsets && !m.TimeField {
		b.Raw = msgp.AppendArrayHeader(b.Key(OffsetsField), uint32(len(members)))
		for i := range members {
			b.Raw = msgp.AppendInt64(b.Raw, offsetOf(&members[i], result))
		}
	}
	if hasMetadata {
		b.Raw = msgp.AppendArrayHeader(b.Key(MetadataField), uint32(len(members)))
		for i := range members {
			b.Raw = m.appendMetadata(b.Raw, &members[i], result)
		}
	}
}

// appendMetadata appends one member's metadata, and what its group has that the result's has not.
func (m *Members) appendMetadata(dst []byte, member, result *record.Entry) []byte {
	metadata := metadataOf(member)
	item, pairs := record.Reuse(m.item), uint32(0)
	for key, value := range metadata.Pairs() {
		pairs++
		item = append(item, key...)
		if key.Is("otlp") && value.Kind() == record.Map {
			item = appendWithHexIDs(item, value)
		} else {
			item = append(item, value...)
		}
	}
	if !sameSource(member, result) {
		own, shared := groupBody(member.Group), groupBody(result.Group)
		for _, name := range [...]string{"resource", "scope"} {
			value := mapAt(own, name)
			if bytes.Equal(value, mapAt(shared, name)) {
				continue
			}
			if valueAt(metadata, name) != nil {
				name = "_" + name
			}
			pairs++
			item = append(msgp.AppendString(item, name), value...)
		}
	}
	m.item = item
	return append(msgp.AppendMapHeader(dst, pairs), item...)
}

// appendWithHexIDs appends a map with its binary ids as hex, since JSON outputs cannot carry bytes.
func appendWithHexIDs(dst []byte, otlp record.Value) []byte {
	pairs, _, _ := msgp.ReadMapHeaderBytes(otlp)
	dst = msgp.AppendMapHeader(dst, pairs)
	for key, value := range otlp.Pairs() {
		dst = append(dst, key...)
		id, _ := value.Text()
		if msgp.NextType(value) != msgp.BinType || len(id) > 16 || !key.Is("trace_id") && !key.Is("span_id") {
			dst = append(dst, value...)
			continue
		}
		var digits [32]byte
		dst = msgp.AppendStringFromBytes(dst, hex.AppendEncode(digits[:0], id))
	}
	return dst
}

// groupBody returns the body of a group's opening marker, or nil.
func groupBody(marker []byte) (body record.Value) {
	for item := range record.Value(marker).Items() {
		body = item
	}
	return body
}

func valueAt(fields record.Value, name string) (found record.Value) {
	for key, value := range fields.Pairs() {
		if key.Is(name) {
			found = value
		}
	}
	return found
}

var emptyMap = record.Value(msgp.AppendMapHeader(nil, 0))

// mapAt gives an empty map for a missing value, so that the field keeps one type.
func mapAt(fields record.Value, name string) record.Value {
	if value := valueAt(fields, name); value != nil {
		return value
	}
	return emptyMap
}

// ErrOverMaxSize is the error of a record that no result has room for.
var ErrOverMaxSize = &record.Error{Code: ErrTooLarge.Code,
	Message: "a record is too large to buffer, at over max_size; it passes through unchanged"}
