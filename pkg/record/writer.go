package record

import (
	"bytes"
	"math/bits"
)

// groupEnd is the entry that closes an OpenTelemetry group.
const groupEnd = usualHeader + "\xff\xff\xff\xfe\x00\x00\x00\x00\x80\x80"

// Writer builds a chunk, and writes the group markers that its entries need.
// The zero value is ready.
type Writer struct {
	chunk []byte
	group []byte // a copy of the marker of the open group
}

// Reset empties the chunk and keeps its memory.
func (w *Writer) Reset() { w.chunk, w.group = w.chunk[:0], w.group[:0] }

// Reserve makes room for this many more bytes. append grows a large buffer by only a quarter, and clears what it adds.
func (w *Writer) Reserve(size int) {
	if needed := len(w.chunk) + size; needed > cap(w.chunk) && needed < LargestChunk {
		w.chunk = append(make([]byte, 0, min(1<<bits.Len(uint(needed-1)), LargestChunk+len(groupEnd))), w.chunk...)
	}
}

// Resume starts from a copy of the head of a chunk that ends inside group.
func (w *Writer) Resume(head, group []byte) {
	w.Reset()
	w.Reserve(len(head))
	w.chunk, w.group = append(w.chunk, head...), append(w.group, group...)
}

// Write appends an entry that belongs to group, which is nil for none.
func (w *Writer) Write(group, entry []byte) {
	if len(group) > 0 || len(w.group) > 0 {
		w.Enter(group)
	}
	w.Reserve(len(entry))
	w.chunk = append(w.chunk, entry...)
}

// Enter makes group the open one. nil only closes the one that is open.
func (w *Writer) Enter(group []byte) {
	if bytes.Equal(group, w.group) {
		return
	}
	if len(w.group) > 0 {
		w.EndGroup()
	}
	w.chunk, w.group = append(w.chunk, group...), append(w.group, group...)
}

// EndGroup writes a closing marker.
func (w *Writer) EndGroup() { w.chunk, w.group = append(w.chunk, groupEnd...), w.group[:0] }

// Bytes returns the chunk so far, borrowed from the Writer.
func (w *Writer) Bytes() []byte { return w.chunk }

// Trim empties the chunk, and frees its memory if it has grown large.
func (w *Writer) Trim() { w.chunk, w.group = Reuse(w.chunk), w.group[:0] }

// Reuse empties a scratch buffer, and frees it if it has grown large.
func Reuse(scratch []byte) []byte {
	if cap(scratch) > maxKeptScratch {
		return nil
	}
	return scratch[:0]
}
