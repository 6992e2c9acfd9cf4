package sink

import (
	"crypto/rand"
	"encoding/base64"

	"github.com/tinylib/msgp/msgp"
	"github.com/ugorji/go/codec"

	"weir/pkg/record"
)

var msgpack = &codec.MsgpackHandle{WriteExt: true}

// message is a request of the Forward protocol, whose buffers are reused.
type message struct {
	bytes []byte
	id    string
	// extended is set if it has metadata or groups, which are Fluent Bit's additions to the protocol.
	extended bool
	// stripped is set if its records had those, and they were left out.
	stripped bool

	entries record.Writer
}

type forwardOption struct {
	Chunk string `codec:"chunk"`
	Size  int    `codec:"size"`
	// Padding gives a probe its size. Receivers ignore options that they do not know.
	Padding []byte `codec:"padding,omitempty"`
}

// appendEntries appends a chunk's records, but for what has no body: a receiver would refuse the whole message.
func appendEntries(entries []record.Entry, reader *record.Reader, tag, chunk []byte) []record.Entry {
	reader.Records(tag, chunk, func(r *record.Record) {
		if r.BodyAt > 0 {
			entries = append(entries, r.Entry)
		}
	})
	return entries
}

// pack builds the PackedForward message [tag, entries, {chunk, size}].
func (m *message) pack(tag []byte, entries []record.Entry, withMetadata bool) {
	m.entries.Trim()
	m.extended, m.stripped = false, false
	for _, entry := range entries {
		raw, group := entry.Raw, entry.Group
		time, metadata := entry.Stamp()
		if !withMetadata {
			m.stripped = m.stripped || group != nil || metadata != nil && !isEmptyMap(metadata)
			group = nil
		}
		if metadata != nil && (!withMetadata || isEmptyMap(metadata)) {
			m.bytes = append(append(msgp.AppendArrayHeader(m.bytes[:0], 2), time...), entry.Body()...)
			raw, metadata = m.bytes, nil
		}
		m.extended = m.extended || metadata != nil || group != nil
		m.entries.Write(group, raw)
	}
	m.entries.Enter(nil)
	m.bytes = msgp.AppendBytes(m.begin(tag), m.entries.Bytes())
	m.end(forwardOption{Size: len(entries)})
}

// packProbe builds [tag, [], {chunk, padding}]. Fluent Bit takes no records only as a list, and not as packed bytes.
func (m *message) packProbe(tag []byte, padding int) {
	m.bytes = msgp.AppendArrayHeader(m.begin(tag), 0)
	m.end(forwardOption{Padding: make([]byte, padding)})
}

func (m *message) begin(tag []byte) []byte {
	return msgp.AppendStringFromBytes(msgp.AppendArrayHeader(record.Reuse(m.bytes), 3), tag)
}

func (m *message) end(option forwardOption) {
	var id [16]byte
	rand.Read(id[:])
	m.id = base64.StdEncoding.EncodeToString(id[:])
	option.Chunk = m.id
	var encoded []byte
	codec.NewEncoderBytes(&encoded, msgpack).MustEncode(option)
	m.bytes = append(m.bytes, encoded...)
}

func isEmptyMap(v record.Value) bool {
	for range v.Pairs() {
		return false
	}
	return true
}
