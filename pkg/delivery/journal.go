package delivery

import (
	"cmp"
	"maps"
	"slices"

	"weir/pkg/record"
	"weir/pkg/store"
)

// journal is what has happened to the log since the instance's journal was last written.
// A batch that comes and goes between two writes leaves no trace.
type journal struct {
	generation uint32 // counts the files; 0 without a journal
	grown      []*Batch
	delivered  []uint64
	// lots has the number of batches in each parking file, and emptied the files that have none left.
	lots      map[uint64]int
	emptied   []uint64
	wantsPark bool
}

// journaled is how a batch relates to the journal's copy of it.
type journaled struct {
	generation uint32 // of the last file that was given the batch whole; 0 if no file has it
	written    int    // bytes of its chunk
	place      int    // in journal.grown, from 1; else 0
}

func (j *journal) grew(b *Batch) {
	if j.generation != 0 && b.journaled.place == 0 {
		j.grown = append(j.grown, b)
		b.journaled.place = len(j.grown)
	}
}

// guard puts a batch back in the journal, which the host had on its disk and has deleted.
func (l *Log) guard(b *Batch) {
	if !b.guarded {
		l.serial++
		b.guarded, b.serial = true, l.serial
		l.journal.grew(b)
	}
}

// unguard strikes a batch off the journal.
func (l *Log) unguard(b *Batch) {
	j := &l.journal
	if b.journaled.generation != 0 {
		j.delivered = append(j.delivered, b.serial)
	}
	if place := b.journaled.place; place != 0 {
		last := len(j.grown) - 1
		j.grown[place-1] = j.grown[last]
		j.grown[place-1].journaled.place = place
		j.grown[last], j.grown = nil, j.grown[:last]
	}
	if b.lot != 0 {
		if j.lots[b.lot]--; j.lots[b.lot] == 0 {
			delete(j.lots, b.lot)
			j.emptied = append(j.emptied, b.lot)
		}
	}
	b.guarded, b.lot, b.journaled = false, 0, journaled{}
}

// mostKept is the memory for results that the host has. A stop adds what the state no longer needs.
func (l *Log) mostKept() int {
	most := max(l.MaxMemory/4, largestBatch)
	if l.stop.begun {
		return max(most, l.MaxMemory-l.state-l.queued)
	}
	return most
}

func (l *Log) isInJournal(b *Batch) bool { return b.guarded && l.journal.generation != 0 }

// keep keeps a batch that the host has taken: for the journal's sake, or else to send it again if there is the memory.
func (l *Log) keep(f *flight, b *Batch) {
	if !b.Held || !l.isInJournal(b) && !f.burst && l.kept > l.mostKept()/2 {
		l.forget(b)
		return
	}
	l.spares.fit(b)
	f.batches = append(f.batches, b)
	l.kept += b.cost()
	if l.isInJournal(b) && !f.stored {
		l.unflushed += b.cost()
	}
	if l.kept > l.mostKept() && !l.journal.wantsPark {
		l.forgetKept(func(f *flight, b *Batch) bool {
			if f.burst || b.lot != 0 || f.stored && b.guarded {
				return false
			}
			l.journal.wantsPark = l.journal.wantsPark || l.isInJournal(b)
			return !l.isInJournal(b)
		})
	}
}

// forgetKept gives up the copies of some batches. The host still has them, and they are counted if it loses them.
func (l *Log) forgetKept(chosen func(*flight, *Batch) bool) {
	for _, f := range l.flights {
		f.batches = slices.DeleteFunc(f.batches, func(b *Batch) bool {
			if !chosen(f, b) {
				return false
			}
			l.kept -= b.cost()
			l.forget(b)
			return true
		})
	}
}

// NotParked is part of store.Source.
func (l *Log) NotParked(lot uint64) {
	l.forgetKept(func(_ *flight, b *Batch) bool { return b.lot == lot })
}

// park moves a flight's batches to a parking file, as one.
func (l *Log) park(f *flight, frame *store.Frame) {
	var whole *Batch
	f.batches = slices.DeleteFunc(f.batches, func(b *Batch) bool {
		if !b.guarded || b.lot != 0 {
			return false
		}
		l.kept -= b.cost()
		if whole == nil {
			whole = b
			return false
		}
		whole.writer.Write(nil, b.Chunk())
		whole.Records += b.Records
		l.forget(b)
		return true
	})
	if whole == nil {
		return
	}
	l.unguard(whole)
	l.serial++
	whole.guarded, whole.serial, whole.journaled.generation = true, l.serial, l.journal.generation
	whole.lot, whole.writer = frame.Park(whole.serial, whole.stored()), record.Writer{}
	l.journal.lots[whole.lot]++
}

func (b *Batch) stored() store.Batch {
	return store.Batch{Tag: b.Tag, Chunk: b.Chunk(), Records: b.Records, InGroup: b.writer.InGroup()}
}

// Changed reports whether QueueChanges has anything to write.
func (l *Log) Changed() bool {
	return len(l.journal.grown)+len(l.journal.delivered) > 0 || l.journal.wantsPark
}

// WantsPark reports whether memory waits for the journal to be written.
func (l *Log) WantsPark() bool { return l.journal.wantsPark }

// Size returns the bytes that a new file of the journal would need for the log.
func (l *Log) Size() int { return l.queued + l.kept }

// QueueChanges is part of store.Source.
func (l *Log) QueueChanges(frame *store.Frame) {
	j := &l.journal
	if j.wantsPark {
		j.wantsPark = false
		for _, f := range slices.SortedFunc(maps.Values(l.flights), func(a, b *flight) int { return cmp.Compare(a.serial, b.serial) }) {
			if !f.burst && !f.stored {
				l.park(f, frame)
			}
		}
	}
	for _, serial := range j.delivered {
		frame.Delivered(serial)
	}
	for _, b := range j.grown {
		j.write(frame, b, b.journaled.written)
		b.journaled.place = 0
	}
	for _, lot := range j.emptied {
		frame.Unpark(lot)
	}
	clear(j.grown)
	j.grown, j.delivered, j.emptied = j.grown[:0], j.delivered[:0], j.emptied[:0]
}

// RestartQueue is part of store.Source.
func (l *Log) RestartQueue() {
	if l.journal.generation++; l.journal.lots == nil {
		l.journal.lots = map[uint64]int{}
	}
}

// CopyQueue is part of store.Source.
func (l *Log) CopyQueue(frame *store.Frame, size int) bool {
	for b := range l.guarded {
		if b.journaled.generation == l.journal.generation {
			continue
		}
		if frame.Size() >= size {
			return false
		}
		l.journal.write(frame, b, 0)
	}
	return true
}

// guarded yields the batches that are not yet safe.
func (l *Log) guarded(yield func(*Batch) bool) {
	stops := func(b *Batch) bool { return b.guarded && b.Records > 0 && !yield(b) }
	for _, f := range l.flights {
		if slices.ContainsFunc(f.batches, stops) {
			return
		}
	}
	if !slices.ContainsFunc(l.aside, stops) {
		l.waiting(func(b *Batch) bool { return !stops(b) })
	}
}

func (j *journal) write(frame *store.Frame, b *Batch, offset int) {
	if b.lot != 0 {
		frame.Parked(b.serial, b.lot)
	} else {
		frame.Queued(b.serial, offset, b.stored())
	}
	b.journaled.written = len(b.Chunk())
	if offset == 0 {
		b.journaled.generation = j.generation
	}
}
