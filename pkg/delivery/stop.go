package delivery

import (
	"cmp"
	"slices"
	"time"

	"weir/pkg/store"
)

type stop struct {
	begun bool
	// saves is true if what is not delivered is kept for the next start, and abandoned once nothing more is to be sent.
	saves, abandoned bool
	progressAt       time.Duration
}

// longestTransfer bounds how long a stop waits for chunks that an output neither takes nor fails.
const longestTransfer = 20 * time.Second

// Stop begins a stop, or says again whether what it leaves will be saved.
func (l *Log) Stop(saves bool) {
	if !l.stop.begun {
		l.stop.progressAt = l.now
	}
	l.stop.begun, l.stop.saves = true, saves
}

// Abandon ends the sending.
func (l *Log) Abandon() { l.stop.abandoned = true }

// isClosed is true for a route that is not worth another try, since its results are better off saved.
func (l *Log) isClosed(r *Route) bool { return l.stop.abandoned || l.stop.saves && r.failures >= 2 }

// hasOnlyTheHostsDisk reports whether a stop has met an outage, and can save the lane's results nowhere else.
func (l *Log) hasOnlyTheHostsDisk(n *lane) bool {
	return l.stop.begun && !l.stop.saves && n.source.Durable && n.route.isRefusing
}

// Pending reports whether anything may still be sent or acknowledged.
func (l *Log) Pending() bool {
	return !l.stop.abandoned && (l.InFlight() || slices.ContainsFunc(l.lanes, func(n *lane) bool { return n.first() != nil && !l.isClosed(n.route) }))
}

// Flowing reports whether some lane has more to send, and is not stuck behind an output that is down.
func (l *Log) Flowing() bool {
	return l.Moving() || l.totals.Queued > 0 && l.Pending() && l.Idle() < 0
}

// Idle returns how long the outputs have taken nothing, beyond the time that they may need for what they are working on.
func (l *Log) Idle() time.Duration {
	bytes := 0
	for _, n := range l.lanes {
		working := 0
		for _, f := range n.route.flights {
			if f.outcome&Retried == 0 {
				working += f.bytes
			}
		}
		bytes = max(bytes, working)
	}
	return l.now - l.stop.progressAt - min(transferTime(bytes), longestTransfer)
}

// Left is the results that are not safe when the host ends.
type Left struct {
	// Batches can be sent again, by whoever has them or the journal. Parked ones have no bytes.
	Batches []store.Batch
	// Records is how many they have. Waiting is those of them that no output is working on.
	Records, Waiting int
	// Gone is how many more the host loses, of which there is no copy. Unanswered is all that an output may still take.
	Gone, Unanswered int
}

// Left returns what would not be safe if the host ended now.
func (l *Log) Left() (left Left) {
	batches := slices.SortedFunc(l.guarded, func(a, b *Batch) int { return cmp.Compare(a.serial, b.serial) })
	for _, b := range batches {
		left.Batches, left.Records = append(left.Batches, b.stored()), left.Records+b.Records
	}
	left.Waiting = left.Records
	for _, f := range l.flights {
		switch {
		case f.stored:
		case f.outcome&Retried == 0:
			left.Waiting, left.Unanswered = left.Waiting-f.copied(), left.Unanswered+f.records
		default:
			left.Gone += f.records - f.copied()
		}
	}
	return left
}

func (f *flight) copied() (records int) {
	for _, b := range f.batches {
		records += b.Records
	}
	return records
}

// CanRecall reports whether the log could send all of a ticket's results again.
func (l *Log) CanRecall(ticket Ticket) bool {
	f := l.flights[ticket]
	return f != nil && f.copied() == f.records
}
