package delivery

import (
	"slices"
	"time"
)

// flight is the results that the host has under one ticket.
type flight struct {
	route          *Route
	serial         uint64
	records, bytes int
	// batches are those that can be sent again, if they are in memory, or else after a restart.
	batches []*Batch
	outcome Outcome
	// burst is true while it has a place in the window, and flushed once the host was asked to flush it.
	burst, flushed, stored bool
	// since is when it was sent, or flushed, or first failed.
	since  time.Duration
	period int64
}

const (
	// mostTries is how often a result that no output has taken is offered, while the host runs.
	mostTries = 3
	// resendAfter is the pause before it is offered again.
	resendAfter = time.Second
)

// BeginRound lets Next try every lane again.
func (l *Log) BeginRound() {
	for _, n := range l.lanes {
		n.blocked = false
		l.review(&n.route.window)
	}
}

// Next returns a batch that may leave at the given pace or a more urgent one, or nil.
// The caller offers it to the host, and then calls Taken or Refused.
func (l *Log) Next(least Pace) *Batch {
	for _, n := range l.lanes {
		b, w := n.first(), &n.route.window
		if b == nil || n.blocked || l.isClosed(n.route) {
			continue
		}
		b.Pace = l.paceOf(n, b)
		if b.Pace < least {
			continue
		}
		if w.active >= mostActive || b.Pace == Burst && !l.admits(w, b) {
			l.Refused(b)
			continue
		}
		l.seal(b)
		b.Largest, b.Alone = largestBatch, len(w.flights) == 0
		if b.Pace != Burst {
			b.Largest = l.largest(n.source)
		}
		return b
	}
	return nil
}

// Refused leaves a batch first in its lane, until the next round.
func (l *Log) Refused(b *Batch) {
	b.stream.lane.blocked = true
	l.hurry(&b.Route.window)
}

// WantsFlush reports, once, that the host should flush now and not at its usual time.
func (l *Log) WantsFlush() bool {
	wants := l.wantsFlush || l.unflushed > l.mostKept()/4
	if wants {
		l.wantsFlush, l.unflushed = false, 0
	}
	return wants
}

// Taken moves a batch from its lane to the host.
func (l *Log) Taken(b *Batch, receipt Receipt) {
	s, n := b.stream, b.stream.lane
	if b.Pace != Burst {
		l.spend(n, b)
	} else if n.route.Rate > 0 {
		n.route.pausedUntil = l.now + l.timeAtRate(n, b)
	}
	n.pop()
	n.movedAt, s.usual = l.now, len(b.Chunk())
	if s.newest == b {
		s.newest = nil
	}
	l.grow(b, -b.cost())
	l.totals.Queued -= int64(b.Records)
	if b.tries++; b.tries == 1 {
		l.totals.Out += int64(b.Records)
		l.totals.BytesOut += int64(len(b.Chunk()))
	}
	if receipt.Ticket == 0 {
		l.stop.progressAt = l.now
		l.forget(b)
		return
	}
	f := l.board(s, receipt, b.Records, len(b.Chunk()))
	if w := &f.route.window; b.Pace == Burst && !f.burst {
		f.burst, w.flights, w.usedAt = true, append(w.flights, f), l.now
	}
	if receipt.Stored {
		l.unguard(b)
	}
	l.keep(f, b)
}

// Returned takes note of results that went back in the arriving chunk. held has those of them,
// heldRecords in number, that its input would not bring again after a crash.
func (l *Log) Returned(receipt Receipt, records int, held []byte, heldRecords int) {
	f := l.board(l.arriving, receipt, records, 0)
	if heldRecords == 0 {
		return
	}
	b := l.newBatch(l.arriving, len(held))
	b.writer.Resume(held, nil)
	b.Records, b.Results, b.sealed, b.Held, b.tries = heldRecords, true, true, true, 1
	l.journal.grew(b)
	if receipt.Stored && l.isInJournal(b) {
		l.storing = append(l.storing, b)
	} else if receipt.Stored {
		l.unguard(b)
	}
	l.keep(f, b)
}

// Stored says that the host is done with the last chunk, and so has stored what was Returned in it.
func (l *Log) Stored() {
	for _, b := range l.storing {
		l.unguard(b)
	}
	clear(l.storing)
	l.storing = l.storing[:0]
}

func (l *Log) board(s *Stream, receipt Receipt, records, bytes int) *flight {
	f := l.flights[receipt.Ticket]
	if f == nil {
		l.serial++
		f = &flight{route: l.laneOf(s).route, serial: l.serial, stored: receipt.Stored, since: l.now, period: l.period}
		f.route.active++
		l.flights[receipt.Ticket] = f
	}
	f.records, f.bytes, s.flight = f.records+records, f.bytes+bytes, f
	return f
}

// Advance takes the host's acknowledgements.
func (l *Log) Advance(acks []Ack) {
	l.Stored()
	for _, ack := range acks {
		if f := l.flights[ack.Ticket]; f != nil {
			l.acknowledge(f, ack.Outcome)
			if ack.Outcome&(Delivered|GivenUp) != 0 {
				delete(l.flights, ack.Ticket)
				l.land(f)
			}
		}
	}
}

func (l *Log) acknowledge(f *flight, outcome Outcome) {
	const ended, failed, taken = Delivered | GivenUp, Retried | GivenUp, Partly | Delivered
	w, before := &f.route.window, f.outcome
	f.outcome |= outcome
	if before&Retried == 0 && outcome&(Retried|ended) != 0 {
		w.active--
	}
	w.isRefusing = w.isRefusing || outcome&Refused != 0
	if before&taken == 0 && outcome&taken != 0 || outcome&Delivered != 0 {
		l.stop.progressAt, w.everTook, w.failures, w.isRefusing = l.now, true, 0, false
	}
	switch {
	case w.oneIsDown && before&Partly == 0 && f.outcome&(Partly|Refused) == Partly, f.outcome&(failed|Delivered) == Delivered:
		w.widen(f, l.now)
	case w.oneIsDown && before&Refused == 0 && outcome&Refused != 0, !w.oneIsDown && before&failed == 0 && outcome&failed != 0:
		w.narrow(f, l.now)
		f.since = l.now
	case before&failed == 0 && outcome&failed != 0 && outcome&Partly != 0:
		f.since = l.now
	}
	if outcome&Delivered != 0 {
		w.oneIsDown = false
	} else if f.outcome&(GivenUp|Partly) == GivenUp|Partly && l.stop.begun {
		w.oneIsDown = true
	}
}

// land ends a flight that has left the host.
func (l *Log) land(f *flight) {
	w := &f.route.window
	if f.burst {
		f.burst, w.flights = false, slices.DeleteFunc(w.flights, func(other *flight) bool { return other == f })
	}
	lost := 0
	if f.outcome&GivenUp != 0 {
		lost = f.records
		if f.outcome&Partly == 0 {
			w.failures, w.pausedUntil = w.failures+1, l.now+resendAfter
		}
	}
	for _, b := range f.batches {
		l.kept -= b.cost()
		switch {
		case f.outcome&GivenUp == 0:
			l.forget(b)
		case l.mayResend(f, b):
			lost -= b.Records
			l.guard(b)
			b.NewChunk = false
			l.push(b)
		case l.stop.begun:
			lost -= b.Records
			l.guard(b)
			l.kept, l.aside = l.kept+b.cost(), append(l.aside, b)
		default:
			l.forget(b)
		}
	}
	f.batches = nil
	l.totals.Lost += int64(lost)
}

// mayResend is false if that would repeat the batch for an output that has it.
// What was saved in an outage is not given up before the outage has ended.
func (l *Log) mayResend(f *flight, b *Batch) bool {
	inOutage := b.restored && f.outcome&Retried != 0 && !f.route.everTook
	return f.outcome&Partly == 0 && b.lot == 0 && (b.tries < mostTries || l.stop.begun || inOutage)
}

// InFlight reports whether any acknowledgement is still to come.
func (l *Log) InFlight() bool { return len(l.flights) > 0 }
