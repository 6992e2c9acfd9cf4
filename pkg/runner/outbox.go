package runner

import (
	"iter"

	"weir/pkg/record"
	"weir/pkg/store"
)

// outbox holds what has left the operator until the host has taken it. Each input has a lane of its
// own, so one that is paused holds up no other. Within a lane, each tag's entries keep their order.
type outbox struct {
	// ordered keeps the order across tags too, at the price of smaller batches.
	ordered   bool
	batchSize int

	lanes          []*lane
	serial         uint64
	bytes, records int
	kept           kept
	log            outboxLog
	spares         spareBatches
}

type lane struct {
	source    *Source
	batchSize int
	batches   []*Batch // batches[head:] wait
	head      int
	newest    map[string]*Batch // of each tag that has one waiting
	last      *Batch            // the one added to last
	// credit is the input that has arrived while batches waited. As much of them is urgent. Where the input
	// has a limit, a few records do not make a far larger batch urgent, since that could pause it.
	credit int
	// newChunk is for the next batch that leaves.
	newChunk bool
	sending  bool
}

// route is where an entry goes in the outbox.
type route struct {
	source           *Source
	tag              []byte
	retagged, result bool
}

func newOutbox(form Form, maxMemory int) outbox {
	spares := spareBatches{most: maxMemory / 8 * 3} // a full outbox, whose batches are not all full
	if form.Inline {
		// In a turn of its loop, Fluent Bit frees one chunk and can take in a whole
		// message. So at full rate, a backlog of smaller chunks would only grow.
		return outbox{batchSize: record.LargestChunk, spares: spares}
	}
	return outbox{ordered: form.Replays, batchSize: record.SinkBatch, spares: spares}
}

func (o *outbox) lane(source *Source) *lane {
	for _, l := range o.lanes {
		if l.source == source {
			return l
		}
	}
	l := &lane{source: source, batchSize: o.batchSize, newest: map[string]*Batch{}}
	if source != nil && source.Limit > 0 {
		l.batchSize = min(l.batchSize, source.Limit/4) // so that one batch does not pause the input
	}
	o.lanes = append(o.lanes, l)
	return l
}

func (l *lane) waiting() []*Batch { return l.batches[l.head:] }

// has reports whether entries of the tag wait. Later ones must then follow them here.
func (l *lane) has(tag []byte) bool { return l.newest[string(tag)] != nil }

// all yields the batches that the journal needs: those that are kept, and then those that wait and have entries.
func (o *outbox) all() iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		for _, b := range o.kept.batches {
			if !b.SurvivesCrash && !yield(b) {
				return
			}
		}
		for _, l := range o.lanes {
			for _, b := range l.waiting() {
				if b.Records > 0 && !yield(b) {
					return
				}
			}
		}
	}
}

// add appends an entry, and returns the batch that has it.
func (o *outbox) add(to route, group, entry []byte) *Batch {
	b := o.open(to, len(entry))
	before := len(b.Chunk())
	b.writer.Write(group, entry)
	b.Records++
	o.log.grew(b)
	o.records++
	o.bytes += len(b.Chunk()) - before
	return b
}

// open returns the route's batch with room for an entry of this size.
func (o *outbox) open(to route, size int) *Batch {
	l := o.lane(to.source)
	b := l.last
	if b == nil || string(b.Tag) != string(to.tag) || o.ordered && b.Results != to.result {
		if o.ordered && b != nil {
			o.seal(b)
		}
		b = l.newest[string(to.tag)]
	}
	if b != nil && b.Records > 0 && len(b.Chunk())+size > l.batchSize {
		o.seal(b)
	}
	if b == nil || b.sealed {
		b = o.push(l, to)
	}
	l.last = b
	return b
}

func (o *outbox) push(l *lane, to route) *Batch {
	b := o.spares.take()
	o.serial++
	b.Tag = append(b.Tag[:0], to.tag...)
	b.Source, b.Retagged, b.Results, b.serial = to.source, to.retagged, to.result, o.serial
	l.batches = append(l.batches, b)
	delete(l.newest, string(b.Tag)) // the key borrows the older batch's tag
	l.newest[record.View(b.Tag)] = b
	o.bytes += b.cost()
	return b
}

// restore adds a batch that was saved.
func (o *outbox) restore(saved store.Batch) {
	b := o.push(o.lane(nil), route{tag: saved.Tag, result: true})
	b.fill(saved)
	o.records += b.Records
	o.bytes += len(b.Chunk())
}

// seal closes the batch to further entries, so it can be read without the lock.
func (o *outbox) seal(b *Batch) {
	if b.sealed {
		return
	}
	before := len(b.Chunk())
	b.writer.Enter(nil)
	o.bytes += len(b.Chunk()) - before
	b.sealed = true
}

// peek returns the lane's first batch, which stays there until it is acknowledged.
func (o *outbox) peek(l *lane) *Batch {
	b := l.waiting()[0]
	o.seal(b)
	b.Urgent = l.credit > 0 && (l.source == nil || l.source.Limit == 0 || l.credit >= len(b.Chunk())/2)
	b.NewChunk = b.NewChunk || l.newChunk
	l.newChunk = false
	return b
}

// acknowledge removes the lane's first batch, which the host has taken.
func (o *outbox) acknowledge(l *lane, keep bool) {
	b := l.waiting()[0]
	l.batches[l.head] = nil
	l.head++
	if l.head > len(l.batches)/2 {
		kept := copy(l.batches, l.waiting())
		clear(l.batches[kept:])
		l.batches, l.head = l.batches[:kept], 0
	}
	if l.newest[string(b.Tag)] == b {
		delete(l.newest, string(b.Tag))
	}
	if l.last == b {
		l.last = nil
	}
	if len(l.waiting()) == 0 {
		l.credit = 0
	} else if l.credit > 0 {
		l.credit -= len(b.Chunk())
	}
	o.records -= b.Records
	o.bytes -= b.cost()
	if keep {
		o.keepTaken(b)
	} else {
		o.log.left(b)
		o.spares.give(b)
	}
}
