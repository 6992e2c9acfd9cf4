package delivery

import (
	"math/bits"

	"weir/pkg/record"
)

// Batch is entries of one tag.
type Batch struct {
	Tag     []byte
	Records int
	Source  *Source
	Route   *Route
	// Retagged is true if Tag is not one that Source gave.
	Retagged bool
	// Results is false for records that only pass through. Only an ordered log keeps the two apart.
	Results bool
	// Held is true if some entries are made of what the operator held, which their input will not bring again.
	Held bool
	// NewChunk is true if the host's open chunk ends in an entry that outputs cannot decode, which
	// would hide whatever is appended to it. Such a batch may be empty.
	NewChunk bool

	// Next sets these. Largest is the size that the host's chunk is not to pass for this batch's sake,
	// and Alone is true if nothing else is in the route's window.
	Pace    Pace
	Largest int
	Alone   bool

	stream   *Stream
	serial   uint64
	writer   record.Writer
	sealed   bool
	restored bool
	tries    int
	// guarded is true while the journal is to have it. In a parking file, lot, it has no bytes here.
	guarded   bool
	lot       uint64
	journaled journaled
}

// Chunk returns the entries.
func (b *Batch) Chunk() []byte { return b.writer.Bytes() }

// batchOverhead is charged for each batch beside its bytes.
const batchOverhead = 264

func (b *Batch) cost() int {
	if b.lot != 0 {
		return 0 // there is one for each of the host's chunks, which cost far more
	}
	return batchOverhead + len(b.Tag) + len(b.Chunk())
}

// spares lets one burst reuse the buffers of the last. A sync.Pool would lose them to
// the very collections that their replacements cause.
type spares struct {
	// batches are by the bits of their size, so that a few bytes do not hold a large buffer.
	batches     [bits.UintSize][]*Batch
	bytes, most int
}

func (b *Batch) spareCost() int { return batchOverhead + cap(b.Tag) + cap(b.Chunk()) }

// take returns an empty batch with the smallest buffer that has room for least bytes and is below twice most, if there is one.
func (s *spares) take(least, most int) *Batch {
	for class := bits.Len(uint(max(least, 1) - 1)); class <= bits.Len(uint(max(most, 1)-1)); class++ {
		if pool := s.batches[class]; len(pool) > 0 {
			b := pool[len(pool)-1]
			pool[len(pool)-1], s.batches[class] = nil, pool[:len(pool)-1]
			s.bytes -= b.spareCost()
			return b
		}
	}
	return new(Batch)
}

func (s *spares) give(b *Batch) {
	b.writer.Trim()
	*b = Batch{Tag: b.Tag, writer: b.writer}
	if class := bits.Len(uint(cap(b.Chunk()))) - 1; class >= 0 && s.bytes+b.spareCost() <= s.most {
		s.batches[class] = append(s.batches[class], b)
		s.bytes += b.spareCost()
	}
}

// fit gives a batch that is to be kept a buffer of about its size.
func (s *spares) fit(b *Batch) {
	if size := len(b.Chunk()); cap(b.Chunk()) > 2*size+2*batchOverhead {
		snug := s.take(size, size)
		snug.writer.Resume(b.Chunk(), nil)
		b.writer, snug.writer = snug.writer, b.writer
		s.give(snug)
	}
}
