package runner

import (
	"iter"

	"weir/pkg/store"
)

// outboxLog is what has happened to the outbox since the journal was last written.
// A batch that comes and goes between two writes leaves no trace.
type outboxLog struct {
	generation uint32 // counts the journal's files; 0 without a journal
	grown      []*Batch
	delivered  []uint64
}

// journaled is how a batch relates to the journal's copy of it.
type journaled struct {
	generation uint32 // of the last file that was given the batch whole; 0 if no file has it
	written    int    // bytes of its chunk
	place      int    // in outboxLog.grown, from 1; else 0
}

func (l *outboxLog) grew(b *Batch) {
	if l.generation != 0 && b.journaled.place == 0 {
		l.grown = append(l.grown, b)
		b.journaled.place = len(l.grown)
	}
}

func (l *outboxLog) left(b *Batch) {
	if b.journaled.generation != 0 {
		l.delivered = append(l.delivered, b.serial)
	}
	if place := b.journaled.place; place != 0 {
		last := len(l.grown) - 1
		l.grown[place-1] = l.grown[last]
		l.grown[place-1].journaled.place = place
		l.grown[last] = nil
		l.grown = l.grown[:last]
	}
}

func (l *outboxLog) writeChanges(f *store.Frame) {
	for _, serial := range l.delivered {
		f.Delivered(serial)
	}
	for _, b := range l.grown {
		l.write(f, b, b.journaled.written)
		b.journaled.place = 0
	}
	clear(l.grown)
	l.grown, l.delivered = l.grown[:0], l.delivered[:0]
}

// copy adds the batches that the newest file lacks, until the frame has the given size, and reports whether that was all.
func (l *outboxLog) copy(f *store.Frame, batches iter.Seq[*Batch], size int) bool {
	for b := range batches {
		if b.journaled.generation == l.generation {
			continue
		}
		if f.Size() >= size {
			return false
		}
		l.write(f, b, 0)
	}
	return true
}

func (l *outboxLog) write(f *store.Frame, b *Batch, offset int) {
	f.Queued(b.serial, offset, store.Batch{Tag: b.Tag, Chunk: b.Chunk(), Records: b.Records, InGroup: b.writer.InGroup()})
	b.journaled.written = len(b.Chunk())
	if offset == 0 {
		b.journaled.generation = l.generation
	}
}
