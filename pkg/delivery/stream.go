package delivery

import (
	"maps"
	"slices"
	"time"
)

// Stream is one tag of one source.
type Stream struct {
	source *Source
	tag    string
	// lane is where entries with this tag wait, and results where those that are made of its records last did.
	lane, results *lane
	newest        *Batch  // if any waits
	flight        *flight // that the last batch joined
	usual         int     // the size of that batch

	fed   bool
	fedAt time.Duration
	// bytes has arrived in the flush period arrivedIn. opensChunk is true for the first chunk of a period.
	bytes             int
	arrivedIn, sentIn int64
	opensChunk        bool
}

// Source returns the input that the stream belongs to.
func (s *Stream) Source() *Source { return s.source }

// Waits reports whether entries of the stream are queued. Later ones must then follow them.
func (s *Stream) Waits() bool { return s.newest != nil }

// Idle streams are forgotten past these numbers. With several sources they say where a result belongs, so more are kept.
const (
	mostStreams       = 1 << 12
	mostSharedStreams = 1 << 16
)

func (l *Log) stream(source *Source, tag []byte) *Stream {
	if s := source.streams[string(tag)]; s != nil {
		return s
	}
	if len(source.streams) >= source.sweepAt {
		l.sweep(source)
	}
	s := &Stream{source: source, tag: string(tag)}
	source.streams[s.tag] = s
	return s
}

func (l *Log) sweep(source *Source) {
	kept := maps.Collect(func(yield func(string, *Stream) bool) {
		for tag, s := range source.streams {
			if s.Waits() || s == l.arriving {
				yield(tag, s)
			}
		}
	})
	source.streams, source.sweepAt = kept, 2*len(kept)+mostStreams
	if len(l.sources) > 1 {
		source.sweepAt += mostSharedStreams
	}
}

// Origin returns the stream that last brought records of a tag, or nil if that is not known.
func (l *Log) Origin(tag []byte) (latest *Stream) {
	if l.arriving != nil && l.arriving.tag == string(tag) {
		return l.arriving
	}
	for _, source := range l.sources {
		if s := source.streams[string(tag)]; s != nil && s.fed && (latest == nil || s.fedAt > latest.fedAt) {
			latest = s
		}
	}
	return latest
}

// safest returns the source for results that belong to none, such as a count over all tags.
func (l *Log) safest() *Source {
	if len(l.sources) == 0 {
		return l.Own
	}
	rank := func(s *Source) int {
		switch {
		case s.Paused:
			return 0
		case s.Durable:
			return 2
		}
		return 1
	}
	return slices.MaxFunc(l.sources, func(a, b *Source) int { return rank(a) - rank(b) })
}

// UsesDisk reports whether some input that has fed the log buffers on disk.
func (l *Log) UsesDisk() bool {
	return slices.ContainsFunc(l.sources, func(s *Source) bool { return s.Durable })
}

// Arrive begins a chunk of input. Depart ends it.
func (l *Log) Arrive(source *Source, tag []byte) *Stream {
	l.Stored()
	if !slices.Contains(l.sources, source) {
		l.sources = append(l.sources, source)
	}
	s := l.stream(source, tag)
	s.fed, s.fedAt, l.arriving = true, l.now, s
	for _, n := range l.lanes {
		n.touched = false
	}
	return s
}

// InlineRoom returns how large a chunk may become by results that go back in it. It came with
// the given size, and the host's chunk that it is to join has open bytes so far.
func (l *Log) InlineRoom(s *Stream, size, open int) int {
	room := min(size+l.laneOf(s).creditIn(l.period).bytes, l.largest(s.source)-open)
	if s.source.Limit > 0 {
		room = min(room, size+s.source.Limit/16)
	}
	return max(size+size/8+4<<10, room) // a result is a little larger than its records
}

// largest returns the size of the largest chunk that the source's own traffic makes, or largestBatch.
func (l *Log) largest(source *Source) int {
	if source.period != l.period {
		source.largest = [2]int{0, source.largest[0]}
		if source.period != l.period-1 {
			source.largest[1] = 0
		}
		source.period = l.period
	}
	return max(largestBatch, source.largest[0], source.largest[1])
}

// Depart ends a chunk that came with size bytes, of which the operator used some, and inline went on in its place. If it
// was traffic, and not the burst of an earlier instance, it pays for as much to leave as it would have taken to the outputs.
func (l *Log) Depart(size, used, inline int, isTraffic bool) {
	s := l.arriving
	l.arriving = nil
	if !isTraffic {
		return
	}
	if s.arrivedIn != l.period {
		s.arrivedIn, s.bytes, s.opensChunk = l.period, 0, true
	}
	s.bytes += size
	l.largest(s.source)
	s.source.largest[0] = max(s.source.largest[0], s.bytes)
	withheld, paid := size-inline, false
	for _, n := range l.lanes {
		if n.touched {
			l.earn(n, size, withheld, s.opensChunk)
			paid = true
		}
	}
	kept := withheld
	if withheld == 0 { // the operator may have kept copies, of which it will make results
		kept = used
	}
	if !paid && kept != 0 {
		n := s.results
		if n == nil || kept < 0 {
			n = l.laneOf(s)
		}
		l.earn(n, kept, withheld, s.opensChunk)
	}
	s.opensChunk = s.opensChunk && !paid && kept == 0
}
