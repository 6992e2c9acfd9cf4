package runner

import (
	"weir/pkg/record"
	"weir/pkg/store"
)

// Batch is entries of one tag that wait for delivery.
type Batch struct {
	Tag     []byte
	Records int
	// Source is the input that fed them, or nil if they were restored.
	Source *Source
	// Retagged is true if Tag is not one that Source gave.
	Retagged bool
	// Results is false for records that only pass through. Only a host that replays gets the two apart.
	Results bool
	// Urgent batches take the place of input that has just arrived, or of room that the runner lacks.
	// The others are a burst, which the host may spread out.
	Urgent bool
	// NewChunk is true if the host's open chunk ends in an entry that outputs cannot decode, which
	// would hide whatever is appended to it. Such a batch may be empty.
	NewChunk bool
	// Made is true if some entries are made of what the operator held.
	Made bool
	// Receipt may be set by the Send that takes the batch.
	Receipt Receipt
	// SurvivesCrash is set with it if only a stop could lose the batch. Until one begins, the journal leaves it out.
	SurvivesCrash bool

	serial    uint64 // orders the batches of all lanes
	writer    record.Writer
	sealed    bool
	journaled journaled
}

// Chunk returns the entries.
func (b *Batch) Chunk() []byte { return b.writer.Bytes() }

// fill makes a sealed batch of a copy of one that the journal has.
func (b *Batch) fill(saved store.Batch) {
	b.writer.Resume(saved.Chunk, nil)
	if saved.InGroup {
		b.writer.EndGroup()
	}
	b.Records, b.sealed, b.Made = saved.Records, true, true
}

// batchOverhead is charged for each batch beside its bytes.
const batchOverhead = 264

func (b *Batch) cost() int { return batchOverhead + len(b.Tag) + len(b.Chunk()) }

// spareBatches lets one burst reuse the buffers of the last. A sync.Pool would lose them to
// the very collections that their replacements cause.
type spareBatches struct {
	batches     []*Batch
	bytes, most int
}

func (b *Batch) spareCost() int { return batchOverhead + cap(b.Tag) + cap(b.Chunk()) }

func (s *spareBatches) take() *Batch {
	last := len(s.batches) - 1
	if last < 0 {
		return new(Batch)
	}
	b := s.batches[last]
	s.batches[last], s.batches = nil, s.batches[:last]
	s.bytes -= b.spareCost()
	return b
}

func (s *spareBatches) give(b *Batch) {
	b.writer.Trim()
	*b = Batch{Tag: b.Tag, writer: b.writer}
	if s.bytes+b.spareCost() <= s.most {
		s.batches = append(s.batches, b)
		s.bytes += b.spareCost()
	}
}

func (s *spareBatches) drop() { s.batches, s.bytes = nil, 0 }
