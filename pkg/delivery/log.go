package delivery

import (
	"slices"
	"time"

	"weir/pkg/record"
)

// Log has every result from when it is made until it is safe or lost. A result is in one of three
// places: queued in a lane, in flight with the host, or set aside for the next start.
type Log struct {
	Settings
	now    time.Duration
	period int64 // of the host's flushes
	// state is the bytes that the operator holds.
	state int

	arriving *Stream // of the chunk that is being taken
	sources  []*Source
	lanes    []*lane
	anyRoute Route
	flights  map[Ticket]*flight
	aside    []*Batch
	// storing went back in a chunk that the host writes to its disk before it calls again.
	storing []*Batch

	serial uint64
	// queued and restored are bytes in the lanes, and kept bytes elsewhere. unflushed is the part of kept that is new in this period.
	queued, restored, kept, unflushed int
	totals                            Totals
	wantsFlush                        bool
	stop                              stop
	journal                           journal
	spares                            spares
}

// Totals is numbers of results.
type Totals struct {
	// Queued is those that wait now. The others are sums.
	Queued, Out, BytesOut, Lost int64
}

const (
	// largestBatch is what Weir may give any receiver at once, whatever the input's own chunks are like.
	largestBatch = 256 << 10
	// mostAhead bounds the results that are made before the host has room for them.
	mostAhead = 16 << 20
	// stuckAfter is how long a lane may take nothing before it no longer holds up the others.
	stuckAfter = time.Second
)

// New returns an empty log.
func New(settings Settings) *Log {
	if settings.Own == nil {
		settings.Own = new(Source)
	}
	if settings.Flush <= 0 {
		settings.Flush = time.Second
	}
	l := &Log{Settings: settings, flights: map[Ticket]*flight{}}
	l.spares.most = min(settings.MaxMemory/8*3, 2*mostAhead)
	return l
}

// Observe begins a step. It takes the time, which never jumps, and the bytes of the operator's state.
func (l *Log) Observe(now time.Duration, state int) {
	l.now, l.state = now, state
	if period := int64(now/l.Flush) + 2; period != l.period { // so that 0 is long ago
		l.period, l.unflushed = period, 0
	}
}

// Totals returns what the log has counted.
func (l *Log) Totals() Totals { return l.totals }

// Queued returns the bytes that wait for the host.
func (l *Log) Queued() int { return l.queued }

// Charged returns the bytes that count toward MaxMemory. Restored results were not made by this run, and only shrink.
func (l *Log) Charged() int { return l.queued - l.restored }

// Crowded reports whether the results that wait leave the state too little memory.
func (l *Log) Crowded() bool {
	return l.Charged() > l.MaxMemory/2 && l.Charged()+l.state > l.MaxMemory
}

// Room returns how much the operator may release now. What is due stays in its state until the host can
// take it. Only where a lane is stuck, and others may not be, is it turned into results that wait.
func (l *Log) Room() int {
	if l.stop.abandoned {
		return 0
	}
	most := mostAhead
	if l.stop.begun { // the state is at its largest, and what it frees is not yet collected
		most /= 4
	}
	room := max(1, min(l.MaxMemory/4, most)) - l.queued
	if room > 0 || !l.SeveralRoutes {
		return room
	}
	for _, n := range l.lanes {
		if l.isStuck(n) {
			room += n.bytes
		}
	}
	return min(room, l.MaxMemory-l.state-l.queued)
}

// Trim frees the buffers that are kept for reuse.
func (l *Log) Trim() { l.spares = spares{most: l.spares.most} }

// Entry is something that leaves the operator.
type Entry struct {
	Tag, Group, Raw []byte
	// Origin is the stream whose records it is made of, or nil if that is not known.
	Origin           *Stream
	Retagged, Result bool
	// Held is true if the operator held it, or what it is made of.
	Held bool
	// Cut is true if it would swallow any bytes that were put after it.
	Cut bool
}

// Add queues an entry. Within a source, each tag's entries keep their order.
func (l *Log) Add(e *Entry) {
	b := l.open(e)
	before := len(b.Chunk())
	b.writer.Write(e.Group, e.Raw)
	b.Records++
	b.Held = b.Held || e.Held
	l.totals.Queued++
	l.grow(b, len(b.Chunk())-before)
	l.journal.grew(b)
	if e.Cut {
		l.seal(b)
	}
}

// EndChunk has the stream's later entries go into a new chunk of the host's.
func (l *Log) EndChunk(s *Stream) { l.open(&Entry{Tag: []byte(s.tag), Origin: s}).NewChunk = true }

// open returns the batch that has room for the entry.
func (l *Log) open(e *Entry) *Batch {
	s := e.Origin
	if s == nil {
		s = l.stream(l.safest(), e.Tag)
	} else if e.Retagged {
		s = l.stream(s.source, e.Tag)
	}
	n := l.laneOf(s)
	n.touched = true
	if e.Origin != nil && e.Result {
		e.Origin.results = n
	}
	b := s.newest
	full := b != nil && n.isFull(b, e)
	if full || b != nil && l.Ordered && (b != n.last() || b.Results != e.Result) {
		l.seal(b)
		s.usual = len(b.Chunk())
	}
	if b != nil && !b.sealed {
		return b
	}
	if b = l.newBatch(s, s.usual); full {
		b.writer.Reserve(s.usual)
	}
	b.Retagged, b.Results, s.newest = e.Retagged, e.Result, b
	l.push(b)
	return b
}

func (l *Log) newBatch(s *Stream, size int) *Batch {
	b := l.spares.take(size, max(size, largestBatch)) // it may grow
	l.serial++
	b.Tag, b.Source, b.Route = append(b.Tag[:0], s.tag...), s.source, l.laneOf(s).route
	b.stream, b.serial, b.guarded = s, l.serial, true
	return b
}

func (l *Log) push(b *Batch) {
	n := b.stream.lane
	if n.first() == nil {
		n.movedAt = l.now
	}
	n.batches = append(n.batches, b)
	l.totals.Queued += int64(b.Records)
	l.grow(b, b.cost())
}

func (l *Log) grow(b *Batch, size int) {
	l.queued += size
	b.stream.lane.bytes += size
	if b.restored {
		l.restored += size
	}
}

// seal closes the batch to further entries, so that it can be read while the log goes on.
func (l *Log) seal(b *Batch) {
	if !b.sealed {
		before := len(b.Chunk())
		b.writer.Enter(nil)
		l.grow(b, len(b.Chunk())-before)
		b.sealed = true
	}
}

// Restore queues results that an earlier run left.
func (l *Log) Restore(tag, chunk []byte) {
	record.NewReader(nil).Records(tag, chunk, func(r *record.Record) {
		l.Add(&Entry{Tag: tag, Group: r.Group, Raw: r.Raw, Result: true, Held: true, Cut: r.Malformed == record.ErrCut})
	})
}

// Restored says that all that is queued came from an earlier run.
func (l *Log) Restored() {
	for b := range l.waiting {
		l.seal(b)
		b.restored = true
	}
	l.restored = l.queued
}

// waiting yields the queued batches.
func (l *Log) waiting(yield func(*Batch) bool) {
	for _, n := range l.lanes {
		if slices.ContainsFunc(n.batches[n.head:], func(b *Batch) bool { return !yield(b) }) {
			return
		}
	}
}

// forget ends a batch that is in none of the three places.
func (l *Log) forget(b *Batch) {
	l.unguard(b)
	l.spares.give(b)
}
