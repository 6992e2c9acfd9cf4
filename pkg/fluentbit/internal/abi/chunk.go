package abi

// #include "host.h"
import "C"

import (
	"iter"
	"unsafe"
)

// Chunk is one that outputs have yet to take. It is valid until the host next appends, flushes or hears from an output.
type Chunk struct{ c *C.weir_chunk }

// NewestChunk returns the last chunk with this tag, or the zero Chunk.
func (in Input) NewestChunk(tag []byte) Chunk {
	return Chunk{C.flb_hash_table_get_ptr(*at[*C.weir_hash_table](in.c, layout.openChunks), pointerTo(tag), C.int(len(tag)))}
}

// Chunks yields the input's chunks, the newest first.
func (in Input) Chunks() iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		head := &in.buffer().chunks
		for link := head.prev; link != head && in.findsChunkAt(link); link = link.prev {
			if !yield(Chunk{(*C.weir_chunk)(unsafe.Add(unsafe.Pointer(link), -int(layout.chunkLink)))}) {
				return
			}
		}
	}
}

// findsChunkAt learns where a chunk has its link. The fields before it vary, so it looks for those that name the chunk and its input.
func (in Input) findsChunkAt(link *C.weir_link) bool {
	const largestChunk = 256
	for offset := uintptr(C.sizeof_weir_chunk); layout.chunkLink == 0 && offset <= largestChunk; offset += wordWidth {
		if c := (*C.weir_chunk)(unsafe.Add(unsafe.Pointer(link), -int(offset))); uintptr(c.self) == uintptr(unsafe.Pointer(c)) && c.input == in.c {
			layout.chunkLink = offset
		}
	}
	return layout.chunkLink != 0
}

// ID is not 0, and tells the chunk from a later one at the same address: its name has the time when it was made.
func (c Chunk) ID() uint64 {
	const prime = 1099511628211
	id := uint64(uintptr(unsafe.Pointer(c.c)))
	for letter := c.c.stored.name; *letter != 0; letter = at[C.char](letter, 1) {
		id = (id ^ uint64(byte(*letter))) * prime
	}
	return id | 1
}

// Records returns how many the chunk has.
func (c Chunk) Records() int { return int(c.c.records) }

// Size returns the bytes of its records.
func (c Chunk) Size() int { return int(C.cio_chunk_get_content_size(c.c.stored)) }

// Flushed reports whether the outputs have been given the chunk.
func (c Chunk) Flushed() bool { return c.c.busy != 0 && c.c.task != nil }

// Seal has later records go into a new chunk.
func (c Chunk) Seal() { C.cio_chunk_lock(c.c.stored) }

// Progress is for a chunk that is Flushed. It returns how many outputs it is for, and how many are working on it.
// It appends those that are to retry it.
func (c Chunk) Progress(retrying []Destination) (outputs, working int, _ []Destination) {
	for range items[C.weir_link](&c.c.task.routes, 0) {
		outputs++
	}
	for retry := range items[C.weir_retry](&c.c.task.retries, unsafe.Offsetof(C.weir_retry{}.link)) {
		retrying = append(retrying, Destination{retry.output})
	}
	return outputs, int(c.c.task.users), retrying
}

// Withdraw deletes a chunk that no output is working on, with its retries.
func (c Chunk) Withdraw() { C.flb_task_destroy(c.c.task, 1) }
