package keyed

import (
	"encoding/binary"
	"iter"

	"weir/pkg/record"
)

// Held is one of the records in an entry's Data. Its bytes are borrowed from there.
type Held struct {
	record.Entry
	EventTime int64
	framed    []byte
}

// A held record is its event time, four lengths and a flag, then its tag,
// group marker and bytes. This is part of the store_file format.
const (
	heldFlagAt     = 24
	heldHeaderSize = 25
)

// Hold appends a copy of a record to the entry's Data.
func (t *Table[T]) Hold(e *Entry[T], r *record.Entry, eventTime int64) {
	t.Grow(e, heldHeaderSize+len(r.Tag)+len(r.Group)+len(r.Raw))
	data := binary.LittleEndian.AppendUint64(e.Data, uint64(eventTime))
	for _, length := range [...]int{len(r.Tag), len(r.Group), len(r.Raw), r.BodyAt} {
		data = binary.LittleEndian.AppendUint32(data, uint32(length))
	}
	data = append(data, 0)
	e.Data = append(append(append(data, r.Tag...), r.Group...), r.Raw...)
}

// Settled reports whether version 1 of count_window had marked the record's fate as decided.
func (h *Held) Settled() bool { return h.framed[heldFlagAt] != 0 }

// read sets h to the first record of data, and returns the rest.
func (h *Held) read(data []byte) (rest []byte) {
	end := readEntry(&h.Entry, data)
	h.EventTime, h.framed = int64(binary.LittleEndian.Uint64(data)), data[:end]
	return data[end:]
}

// heldParts returns where the group marker and the bytes of the first record of data start, and where it ends.
func heldParts(data []byte) (groupAt, rawAt, end int) {
	_ = data[heldFlagAt]
	groupAt = heldHeaderSize + int(binary.LittleEndian.Uint32(data[8:]))
	rawAt = groupAt + int(binary.LittleEndian.Uint32(data[12:]))
	return groupAt, rawAt, rawAt + int(binary.LittleEndian.Uint32(data[16:]))
}

func readEntry(e *record.Entry, data []byte) (end int) {
	groupAt, rawAt, end := heldParts(data)
	e.Tag, e.Group, e.Raw = data[heldHeaderSize:groupAt], data[groupAt:rawAt], data[rawAt:end]
	e.BodyAt = int(binary.LittleEndian.Uint32(data[20:]))
	return end
}

// Records yields the records that Hold put in the entry, in order.
func (e *Entry[T]) Records() iter.Seq[Held] { return HeldIn(e.Data) }

// First returns the first record that Hold put in the entry, and the Data after it.
func (e *Entry[T]) First() (held Held, rest []byte) { return CutHeld(e.Data) }
