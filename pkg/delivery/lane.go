package delivery

import (
	"slices"
	"time"
)

// lane is the queue of one source's batches for one route.
type lane struct {
	source    *Source
	route     *Route
	batchSize int
	batches   []*Batch // batches[head:] wait
	head      int
	bytes     int
	movedAt   time.Duration
	// blocked is true for the rest of a round in which its first batch could not leave.
	blocked bool
	// touched is true if the arriving chunk has added to it.
	touched bool

	// credit is what traffic has paid for, and earned all that it has in this period. A period's credit lasts through the next.
	credit, earned amount
	period         int64
	// owed is the input that has been withheld from the host while batches waited. As much of them is forced.
	owed int
	// fed is the bytes that have paid for it lately, within fedFor. They last did at fedAt.
	fed           int
	fedFor, fedAt time.Duration
}

type amount struct{ bytes, chunks int }

func (l *Log) laneOf(s *Stream) *lane {
	if s.lane != nil {
		return s.lane
	}
	route := &l.anyRoute
	if s.source.Route != nil {
		route = s.source.Route([]byte(s.tag))
	}
	for _, n := range l.lanes {
		if n.source == s.source && n.route == route {
			s.lane = n
			return n
		}
	}
	s.lane = &lane{source: s.source, route: route, batchSize: min(largestBatch, l.MaxMemory/8)}
	for _, limit := range []int{s.source.Limit, route.Limit} {
		if limit > 0 {
			s.lane.batchSize = min(s.lane.batchSize, limit/8)
		}
	}
	l.lanes = append(l.lanes, s.lane)
	return s.lane
}

// isFull reports whether an entry would make a batch too large, or more than a tenth of a second of the route's rate.
func (n *lane) isFull(b *Batch, e *Entry) bool {
	return b.Records > 0 && (len(b.Chunk())+len(e.Raw) > n.batchSize || n.route.Rate > 0 && float64(b.Records) >= n.route.Rate/10)
}

func (n *lane) first() *Batch {
	if n.head == len(n.batches) {
		return nil
	}
	return n.batches[n.head]
}

func (n *lane) last() *Batch { return n.batches[len(n.batches)-1] }

func (n *lane) pop() {
	n.batches[n.head] = nil
	if n.head++; n.head > len(n.batches)/2 {
		kept := copy(n.batches, n.batches[n.head:])
		clear(n.batches[kept:])
		n.batches, n.head = n.batches[:kept], 0
	}
	if n.first() == nil {
		n.owed = 0
	}
}

func (n *lane) creditIn(period int64) *amount {
	if period != n.period {
		if period != n.period+1 {
			n.earned = amount{}
		}
		n.credit = amount{min(n.credit.bytes, n.earned.bytes), min(n.credit.chunks, n.earned.chunks)}
		n.owed, n.earned, n.period = min(n.owed, n.credit.bytes), amount{}, period
	}
	return &n.credit
}

// timeAtRate returns how long a burst's batch takes at half of its route's rate, which leaves the rest to the traffic.
// A stop is no slower than the traffic was, since what came faster than the rate would have been dropped anyway.
func (l *Log) timeAtRate(n *lane, b *Batch) time.Duration {
	seconds := float64(b.Records) / (n.route.Rate / 2)
	if l.stop.begun && n.fed > 0 {
		seconds = min(seconds, float64(len(b.Chunk()))/float64(n.fed)*max(n.fedFor, time.Second).Seconds())
	}
	return time.Duration(seconds * float64(time.Second))
}

func (l *Log) earn(n *lane, bytes, withheld int, opensChunk bool) {
	if n.fed > 0 {
		n.fedFor += l.now - n.fedAt
	}
	if n.fed, n.fedAt = n.fed+max(0, bytes), l.now; n.fedFor > time.Minute {
		n.fed, n.fedFor = n.fed/2, n.fedFor/2
	}
	credit := n.creditIn(l.period)
	bytes += max(0, bytes/4) // a result is a little larger than its records
	credit.bytes, n.earned.bytes = max(0, credit.bytes+bytes), n.earned.bytes+max(0, bytes)
	if opensChunk {
		credit.chunks++
		n.earned.chunks++
	}
	if n.first() != nil {
		n.owed += max(0, withheld)
	}
}

// paceOf returns why the lane's first batch may leave, if there is anything but the window.
func (l *Log) paceOf(n *lane, b *Batch) Pace {
	credit, half := n.creditIn(l.period), len(b.Chunk())/2
	switch {
	case l.Crowded() && n.bytes*len(l.lanes) >= l.queued, l.hasOnlyTheHostsDisk(n):
		return Forced
	case l.stop.begun || credit.bytes <= half || credit.chunks <= 0 && b.stream.sentIn != l.period:
		return Burst
	case n.owed > half:
		return Forced
	}
	return Traffic
}

// spend pays for a batch that has left as traffic.
func (l *Log) spend(n *lane, b *Batch) {
	size := len(b.Chunk())
	n.credit.bytes, n.owed = n.credit.bytes-size, max(0, n.owed-size)
	if b.stream.sentIn != l.period {
		n.credit.chunks--
	}
	n.credit = amount{max(-size, n.credit.bytes), max(0, n.credit.chunks)}
	b.stream.sentIn = l.period
}

func (l *Log) isStuck(n *lane) bool {
	return n.first() != nil && (l.now-n.movedAt >= stuckAfter || l.isClosed(n.route))
}

// Moving reports whether some lane has batches, and is not stuck.
func (l *Log) Moving() bool {
	return slices.ContainsFunc(l.lanes, func(n *lane) bool { return n.first() != nil && !l.isStuck(n) })
}

// MustSpill reports whether a source's results cannot wait for a tick. An engine that reads a
// backlog has none for as long as the input keeps up, and only the input's limit ends that.
func (l *Log) MustSpill(source *Source) bool {
	most, owed := min(l.MaxMemory, mostAhead)/4, 0
	if source.Limit > 0 {
		most = min(most, source.Limit/2)
	}
	for _, n := range l.lanes {
		if n.source == source {
			owed += min(n.owed, n.bytes)
		}
	}
	return owed >= most || l.Crowded()
}
