package keyed

import (
	"encoding/binary"
	"iter"
	"slices"

	"weir/pkg/record"
)

// CutHeld splits the first record off a run of held records, which is a part of an entry's Data.
// The record is for reading only.
func CutHeld(run []byte) (held Held, rest []byte) {
	rest = held.read(run)
	return held, rest
}

// PeekHeld returns the event time and the size of a run's first record.
func PeekHeld(run []byte) (eventTime int64, size int) {
	_, _, size = heldParts(run)
	return int64(binary.LittleEndian.Uint64(run)), size
}

// AppendEntries appends the records of a run, which they borrow from.
func AppendEntries(entries []record.Entry, run []byte) []record.Entry {
	for len(run) > 0 {
		entries = slices.Grow(entries, 1)[:len(entries)+1]
		run = run[readEntry(&entries[len(entries)-1], run):]
	}
	return entries
}

// HeldIn yields the records of a run of held records, for reading only.
func HeldIn(run []byte) iter.Seq[Held] {
	return func(yield func(Held) bool) {
		var held Held
		for len(run) > 0 {
			run = held.read(run)
			if !yield(held) {
				return
			}
		}
	}
}
