package record

import (
	"encoding/binary"

	"github.com/tinylib/msgp/msgp"
)

// Builder builds a result whose number of fields is not known in advance.
type Builder struct {
	// Raw is the entry so far. After Key, the caller appends one value to it.
	Raw    []byte
	bodyAt int
	pairs  uint32
}

// Start begins a result with the time and metadata of another record's header.
func (b *Builder) Start(header []byte) {
	b.Raw = append(Reuse(b.Raw), header...)
	b.startBody()
}

// StartAt begins a result with the given Unix nanoseconds.
func (b *Builder) StartAt(timestamp int64) {
	b.Raw = AppendHeader(Reuse(b.Raw), timestamp)
	b.startBody()
}

func (b *Builder) startBody() {
	b.bodyAt, b.pairs = len(b.Raw), 0
	b.Raw = append(b.Raw, 0xdf, 0, 0, 0, 0) // a map32, whose size Finish fills in
}

// Key starts a field, and returns Raw for the value to be appended to.
func (b *Builder) Key(name string) []byte {
	b.pairs++
	return msgp.AppendString(b.Raw, name)
}

// Put adds a field whose value is encoded already. A missing value becomes null.
func (b *Builder) Put(name string, value Value) { b.Raw = value.Append(b.Key(name)) }

// PutText adds a text field.
func (b *Builder) PutText(name, text string) { b.Raw = msgp.AppendString(b.Key(name), text) }

// PutInt adds an integer field.
func (b *Builder) PutInt(name string, i int64) { b.Raw = msgp.AppendInt64(b.Key(name), i) }

// PutFloat adds a float field.
func (b *Builder) PutFloat(name string, f float64) {
	b.Raw = msgp.AppendFloat64(b.Key(name), Finite(f))
}

// Finish returns the entry, which is valid until the next Start.
func (b *Builder) Finish() []byte {
	binary.BigEndian.PutUint32(b.Raw[b.bodyAt+1:], b.pairs)
	return b.Raw
}

// Append appends the value's bytes, or null if it is missing.
func (v Value) Append(dst []byte) []byte {
	if len(v) == 0 {
		return msgp.AppendNil(dst)
	}
	return append(dst, v...)
}
