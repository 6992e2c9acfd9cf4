package keyed

import (
	"math/bits"
	"time"
)

// Budget is what one instance may hold, and what its tables hold now.
// It also recycles their buffers, so a steady load allocates nothing.
type Budget struct {
	MaxKeys, MaxBytes int
	Keys, Bytes       int

	// Recalls counts the times that an entry from an earlier chunk was used, if there is a journal.
	// A result that was made meanwhile may have records that only the journal had.
	Recalls uint64

	// Feeder has a bit for the input whose chunk is being taken, and Now is the monotonic time.
	Feeder uint32
	Now    time.Duration
	// Stalled returns how long any of these inputs has been paused since then, while others went on. It is nil until one has.
	Stalled func(feeders uint32, since time.Duration) time.Duration

	spare      [classCount][][]byte
	spareBytes int
}

// Exceeded reports whether a group has to be released.
func (b *Budget) Exceeded() bool { return b.Keys > b.MaxKeys || b.Bytes > b.MaxBytes }

// isPlentiful reports whether a buffer of n bytes leaves half of the memory free.
func (b *Budget) isPlentiful(n int) bool { return b.Bytes+BufferSize(n) <= b.MaxBytes/2 }

// Buffers come in classes of 16, 24, 32, 48, 64, … bytes, so at most a third of one is unused.
const (
	smallestBuffer = 16
	classCount     = 80
	// What is kept for reuse may take an instance past MaxBytes by this part of it.
	spareShare = 8
)

// classOf returns the smallest class that holds n bytes, and its size.
func classOf(n int) (class, size int) {
	power := bits.Len(uint(max(n, smallestBuffer) - 1))
	if between := 3 << (power - 2); n <= between && between > smallestBuffer {
		return 2*power - 9, between
	}
	return 2*power - 8, 1 << power
}

// BufferSize returns what a buffer of n bytes is charged.
func BufferSize(n int) int {
	_, size := classOf(n)
	return size
}

// take returns an empty buffer with room for n bytes, and charges for it.
func (b *Budget) take(n int) []byte {
	class, size := classOf(n)
	b.Bytes += size
	if len(b.spare[class]) == 0 {
		for b.spareBytes > 0 && b.Bytes+b.spareBytes > b.MaxBytes+b.MaxBytes/spareShare {
			b.dropSpare()
		}
		return make([]byte, 0, size)
	}
	return b.takeSpare(class)
}

func (b *Budget) takeSpare(class int) []byte {
	spare := b.spare[class]
	last := len(spare) - 1
	buffer := spare[last]
	spare[last], b.spare[class] = nil, spare[:last]
	b.spareBytes -= cap(buffer)
	return buffer
}

// give takes back a buffer that came from take.
func (b *Budget) give(buffer []byte) {
	size := cap(buffer)
	b.Bytes -= size
	if size > 0 {
		class, _ := classOf(size)
		b.spare[class], b.spareBytes = append(b.spare[class], buffer[:0]), b.spareBytes+size
	}
}

// dropSpare leaves one buffer to the collector, from the class that has the most bytes to spare.
func (b *Budget) dropSpare() {
	fullest, most := 0, 0
	for class, spare := range b.spare {
		if len(spare) > 0 && len(spare)*cap(spare[0]) > most {
			fullest, most = class, len(spare)*cap(spare[0])
		}
	}
	b.takeSpare(fullest)
}

// DropSpares leaves the buffers that are kept for reuse to the collector.
func (b *Budget) DropSpares() { b.spare, b.spareBytes = [classCount][][]byte{}, 0 }
