package fluentbit

import (
	"slices"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
)

// tracker makes acknowledgements. No hook tells of delivery, but a chunk then leaves its input's list,
// and an output's count of dropped records says whether it was given up.
type tracker struct {
	outputs []abi.Destination
	dropped map[abi.Destination]int
	inputs  []abi.Input
	chunks  map[uint64]*followed
	tickets map[delivery.Ticket]*ticket
	serial  uint64 // of tickets that are no chunk's id. They are even.
	polls   int
	next    time.Time
	// retrying is true if some chunk was waiting for a retry at the last poll.
	retrying bool
}

// followed is a chunk that has results.
type followed struct {
	candidates []abi.Destination // the outputs that it may be for
	// ours is how many of its records Weir has appended.
	ours int
	seen sighting
	// polled is when it was last there. gaveUp counts outputs.
	polled, gaveUp int
	outcome        delivery.Outcome
}

// sighting is a chunk as a poll finds it. Until it is flushed, it has no outputs.
type sighting struct {
	records, outputs, working int
	retrying                  []abi.Destination
}

type ticket struct {
	chunks   []*followed
	reported delivery.Outcome
	// emitters may have some of its results, in chunks that they have yet to make.
	emitters []abi.Input
}

// pausePerChunk keeps a long outage from making the polls a burden.
const pausePerChunk = 5 * time.Microsecond

func newTracker(outputs []abi.Destination) tracker {
	return tracker{outputs: outputs, dropped: map[abi.Destination]int{}, chunks: map[uint64]*followed{}, tickets: map[delivery.Ticket]*ticket{}}
}

func (t *tracker) countsDrops() bool {
	return !slices.ContainsFunc(t.outputs, func(d abi.Destination) bool { return !d.CountsDrops() })
}

// follow returns a ticket for the chunks that a batch went into, or 0 if there are none. Batches in one chunk share its id.
func (t *tracker) follow(outputs []abi.Destination, changes ...change) delivery.Ticket {
	if len(changes) == 0 {
		return 0
	}
	id := delivery.Ticket(changes[0].chunk.ID())
	if len(changes) > 1 {
		id = t.newTicket(new(ticket))
	} else if t.tickets[id] == nil {
		t.tickets[id] = new(ticket)
	}
	t.attach(t.tickets[id], outputs, changes)
	return id
}

// followLater is follow for a batch of which emitters may have a part that they have not yet appended.
func (t *tracker) followLater(outputs []abi.Destination, changes []change, emitters []abi.Input) delivery.Ticket {
	pending := &ticket{emitters: emitters}
	t.attach(pending, outputs, changes)
	return t.newTicket(pending)
}

// giveUp returns a ticket that is to be acknowledged as given up by some of its outputs.
func (t *tracker) giveUp() delivery.Ticket {
	return t.newTicket(&ticket{chunks: []*followed{{outcome: delivery.GivenUp | delivery.Partly}}})
}

func (t *tracker) newTicket(made *ticket) delivery.Ticket {
	t.serial += 2
	t.tickets[delivery.Ticket(t.serial)] = made
	return delivery.Ticket(t.serial)
}

func (t *tracker) attach(to *ticket, outputs []abi.Destination, changes []change) {
	if len(t.chunks) == 0 {
		t.newlyDropped() // what was dropped before is not ours
	}
	for _, c := range changes {
		f := t.chunks[c.chunk.ID()]
		if f == nil {
			f = &followed{candidates: outputs}
			t.chunks[c.chunk.ID()] = f
		}
		f.ours, f.seen.records = f.ours+c.added, c.chunk.Records()
		if !slices.Contains(to.chunks, f) {
			to.chunks = append(to.chunks, f)
		}
		if !slices.Contains(t.inputs, c.input) {
			t.inputs = append(t.inputs, c.input)
		}
	}
}

// newlyDropped returns how many records each output has given up on since the last call, if any has.
func (t *tracker) newlyDropped() (dropped map[abi.Destination]int) {
	for _, output := range t.outputs {
		if total := output.Dropped(); total > t.dropped[output] {
			if dropped == nil {
				dropped = map[abi.Destination]int{}
			}
			dropped[output], t.dropped[output] = total-t.dropped[output], total
		}
	}
	return dropped
}

// poll returns the news of each ticket.
func (t *tracker) poll(engine *abi.Engine) (acks []delivery.Ack) {
	now := time.Now()
	if len(t.tickets) == 0 || now.Before(t.next) && !engine.Stopping() {
		return nil
	}
	t.findEmitted(engine)
	dropped, chunks := t.newlyDropped(), 0
	t.polls, t.retrying = t.polls+1, false
	for _, in := range t.inputs {
		for chunk := range in.Chunks() {
			chunks++
			if f := t.chunks[chunk.ID()]; f != nil {
				f.polled = t.polls
				f.note(sight(chunk), dropped)
				t.retrying = t.retrying || len(f.seen.retrying) > 0
			}
		}
	}
	for id, f := range t.chunks {
		if f.polled != t.polls {
			f.noteGone(dropped)
			delete(t.chunks, id)
		}
	}
	t.next = now.Add(time.Duration(chunks) * pausePerChunk)
	for id, ticket := range t.tickets {
		outcome := ticket.outcome()
		if outcome != ticket.reported {
			acks, ticket.reported = append(acks, delivery.Ack{Ticket: id, Outcome: outcome}), outcome
		}
		if outcome&(delivery.Delivered|delivery.GivenUp) != 0 {
			delete(t.tickets, id)
		}
	}
	return acks
}

// findEmitted gives the tickets that wait for emitters every chunk that those have yet to deliver.
func (t *tracker) findEmitted(engine *abi.Engine) {
	emitted := map[abi.Input][]change{}
	for _, ticket := range t.tickets {
		for _, emitter := range ticket.emitters {
			if _, done := emitted[emitter]; !done {
				engine.Collect(emitter)
				emitted[emitter] = nil
				for chunk := range emitter.Chunks() {
					emitted[emitter] = append(emitted[emitter], change{emitter, chunk, 0})
				}
			}
			t.attach(ticket, t.outputs, emitted[emitter])
		}
		ticket.emitters = nil
	}
}

func sight(chunk abi.Chunk) sighting {
	s := sighting{records: chunk.Records()}
	if chunk.Flushed() {
		s.outputs, s.working, s.retrying = chunk.Progress(nil)
	}
	return s
}

// note takes a sighting of a chunk that is still there, and what the outputs have dropped since the last.
func (f *followed) note(now sighting, dropped map[abi.Destination]int) {
	for _, output := range f.seen.retrying {
		if dropped[output] > 0 && !slices.Contains(now.retrying, output) {
			f.gaveUp++
		}
	}
	f.seen = now
	if len(now.retrying) > 0 || f.gaveUp > 0 {
		f.outcome |= delivery.Retried
	}
	if now.working+len(now.retrying) > 0 && now.outputs > now.working+len(now.retrying)+f.gaveUp {
		f.outcome |= delivery.Partly
	}
	if len(now.retrying) > 0 && len(now.retrying)+f.gaveUp >= now.outputs {
		f.outcome |= delivery.Refused
	}
}

// noteGone decides how a chunk has left. If an output dropped enough records at that moment, it is taken to be these.
func (f *followed) noteGone(dropped map[abi.Destination]int) {
	for _, output := range f.candidates {
		wasPending := slices.Contains(f.seen.retrying, output)
		mayBePending := f.seen.outputs == 0 || f.seen.working > 0 || len(f.seen.retrying) == 0
		if dropped[output] > 0 && (wasPending || mayBePending && dropped[output] >= f.seen.records) {
			f.gaveUp++
		}
	}
	outputs := f.seen.outputs
	if outputs == 0 {
		outputs = len(f.candidates)
	}
	switch {
	case f.gaveUp == 0:
		f.outcome |= delivery.Delivered
	case f.gaveUp < outputs:
		f.outcome |= delivery.GivenUp | delivery.Partly
	default:
		f.outcome |= delivery.GivenUp
	}
}

func (t *ticket) outcome() (outcome delivery.Outcome) {
	const ended = delivery.Delivered | delivery.GivenUp
	pending := false
	for _, f := range t.chunks {
		outcome, pending = outcome|f.outcome, pending || f.outcome&ended == 0
	}
	if outcome&delivery.Delivered != 0 && (pending || outcome&delivery.GivenUp != 0) {
		outcome = outcome&^delivery.Delivered | delivery.Partly
	}
	switch {
	case pending:
		return outcome &^ ended
	case outcome&ended == 0:
		return delivery.Delivered
	}
	return outcome
}

// withdraw takes back the chunks that wait for a retry, if they have nothing but results that can be sent again.
func (t *tracker) withdraw(canRecall func(delivery.Ticket) bool) {
	needed := map[*followed]bool{}
	for id, ticket := range t.tickets {
		for _, f := range ticket.chunks {
			needed[f] = needed[f] || !canRecall(id)
		}
	}
	for _, in := range t.inputs {
		for _, chunk := range slices.Collect(in.Chunks()) {
			f, now := t.chunks[chunk.ID()], sight(chunk)
			if f != nil && !needed[f] && f.ours >= now.records && now.working == 0 && len(now.retrying) > 0 {
				f.seen, f.gaveUp = now, f.gaveUp+len(now.retrying)
				chunk.Withdraw()
			}
		}
	}
}
