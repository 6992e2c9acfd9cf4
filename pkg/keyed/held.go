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
	owner     *journaled
	offset    int // in the owner's Data
}

// A held record is its event time, four lengths and a flag, then its tag,
// group marker and bytes. This is part of the store_file format.
const (
	heldFlagAt     = 24
	heldHeaderSize = 25
)

// Hold appends a copy of a record to the entry's Data. A settled record is one
// whose fate is decided, since it has gone on already or is in a result.
func (t *Table[T]) Hold(e *Entry[T], r *record.Entry, eventTime int64, settled bool) {
	t.Grow(e, heldHeaderSize+len(r.Tag)+len(r.Group)+len(r.Raw))
	data := binary.LittleEndian.AppendUint64(e.Data, uint64(eventTime))
	for _, length := range [...]int{len(r.Tag), len(r.Group), len(r.Raw), r.BodyAt} {
		data = binary.LittleEndian.AppendUint32(data, uint32(length))
	}
	data = append(data, 0)
	if settled {
		data[len(data)-1] = 1
	}
	e.Data = append(append(append(data, r.Tag...), r.Group...), r.Raw...)
}

// Settled reports whether the record's fate is decided.
func (h *Held) Settled() bool { return h.framed[heldFlagAt] != 0 }

// Settle notes that the record's fate is decided.
func (h *Held) Settle() {
	if !h.Settled() {
		h.owner.changeFrom(h.offset + heldFlagAt)
		h.framed[heldFlagAt] = 1
	}
}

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
func (e *Entry[T]) Records() iter.Seq[Held] {
	return func(yield func(Held) bool) {
		held := Held{owner: &e.journaled}
		for rest := e.Data; len(rest) > 0; {
			held.offset = len(e.Data) - len(rest)
			rest = held.read(rest)
			if !yield(held) {
				return
			}
		}
	}
}

// Retain keeps only the records for which keep, which is given their places, is true.
func (t *Table[T]) Retain(e *Entry[T], keep func(place int, held Held) bool) {
	front, end, place := 0, 0, 0 // what is kept is Data[front:end]
	for held := range e.Records() {
		size := len(held.framed)
		switch stays := keep(place, held); {
		case stays && end < held.offset:
			t.Rewrite(e, end)
			end += copy(e.Data[end:], held.framed)
		case stays:
			end += size
		case front == end:
			front += size
			end = front
		}
		place++
	}
	e.Data = e.Data[:end]
	t.DropFront(e, front)
}

// First returns the first record that Hold put in the entry, and the Data after it.
func (e *Entry[T]) First() (held Held, rest []byte) {
	held.owner = &e.journaled
	rest = held.read(e.Data)
	return held, rest
}
