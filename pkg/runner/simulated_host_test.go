package runner_test

import (
	"errors"
	"slices"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// simulatedHost is a model of what the runner asks of a host: chunks, flushes, retries and acknowledgements.
// It stands in for no test in Fluent Bit, and only lets the core meet more orders of events.
type simulatedHost struct {
	now     time.Duration
	outputs []*simulatedOutput
	chunks  []*simulatedChunk
	tickets delivery.Ticket
	// refuses makes every append fail.
	refuses, stopping bool
	largestBurst      int
}

type simulatedOutput struct {
	// tags has the first letters of those that it matches.
	tags string
	down bool
	// connections is how many chunks it takes at once, or 0. retries is its retry_limit, or -1.
	connections, retries int
	latency              time.Duration
	// arrived counts each record. gaveUp has the results that it has given up on, by the first record of each.
	arrived map[int]int
	gaveUp  map[int][]int
	// inherited has those of them that were on the host's disk at a start, and so no longer the runner's to count.
	inherited map[int]bool
}

type simulatedChunk struct {
	ticket   delivery.Ticket
	tag      string
	source   *delivery.Source
	data     []byte
	attempts []*attempt // nil until it is flushed
	reported delivery.Outcome
	// inherited chunks were on disk at the start, and have no ticket that the runner knows.
	inherited bool
}

type attempt struct {
	output                *simulatedOutput
	at                    time.Duration // when it ends, or begins again
	failures              int
	working, took, gaveUp bool
}

func (h *simulatedHost) open(source *delivery.Source, tag string, room func(size int) bool) *simulatedChunk {
	for _, c := range slices.Backward(h.chunks) {
		if c.source == source && c.tag == tag {
			if c.attempts == nil && room(len(c.data)) {
				return c
			}
			break
		}
	}
	h.tickets++
	h.chunks = append(h.chunks, &simulatedChunk{ticket: h.tickets, tag: tag, source: source})
	return h.chunks[len(h.chunks)-1]
}

func (c *simulatedChunk) receipt() delivery.Receipt {
	return delivery.Receipt{Ticket: c.ticket, Stored: c.source.Durable}
}

func (h *simulatedHost) send(batch *delivery.Batch) (delivery.Receipt, error) {
	switch {
	case h.refuses:
		return delivery.Receipt{}, errors.New("refused")
	case batch.Source.Paused && !h.stopping:
		return delivery.Receipt{}, runner.ErrLater
	}
	c := h.open(batch.Source, string(batch.Tag), func(size int) bool { return size+len(batch.Chunk()) <= batch.Largest })
	c.data = append(c.data, batch.Chunk()...)
	if batch.Pace == delivery.Burst && batch.Records > 1 {
		h.largestBurst = max(h.largestBurst, len(c.data))
	}
	return c.receipt(), nil
}

func (h *simulatedHost) flush() {
	for _, c := range h.chunks {
		if c.attempts != nil {
			continue
		}
		for _, o := range h.outputs {
			if slices.Contains([]byte(o.tags), c.tag[0]) {
				c.attempts = append(c.attempts, &attempt{output: o, at: h.now})
			}
		}
	}
	h.work()
}

// work lets the outputs do what is due.
func (h *simulatedHost) work() {
	busy := map[*simulatedOutput]int{}
	for _, c := range h.chunks {
		for _, a := range c.attempts {
			if a.working && a.at <= h.now {
				a.working, a.took = false, true
				for _, ids := range resultsIn(c.data) {
					for _, id := range ids {
						a.output.arrived[id]++
					}
				}
			} else if a.working {
				busy[a.output]++
			}
		}
	}
	for _, c := range h.chunks {
		for _, a := range c.attempts {
			switch o := a.output; {
			case a.working || a.took || a.gaveUp || a.at > h.now:
			case !o.down && (o.connections == 0 || busy[o] < o.connections || len(c.data) == 0):
				a.working, a.at = true, h.now+o.latency
				busy[o]++
			case a.failures == o.retries:
				a.gaveUp = true
				for _, ids := range resultsIn(c.data) {
					o.gaveUp[ids[0]], o.inherited[ids[0]] = ids, c.inherited
				}
			default:
				a.failures, a.at = a.failures+1, h.now+time.Second
				if !h.stopping {
					a.at += 4 * time.Second
				}
			}
		}
	}
}

func (h *simulatedHost) poll() (acks []delivery.Ack) {
	h.chunks = slices.DeleteFunc(h.chunks, func(c *simulatedChunk) bool {
		var outcome delivery.Outcome
		took, ended := 0, 0
		for _, a := range c.attempts {
			if a.failures > 0 {
				outcome |= delivery.Retried
			}
			if a.took {
				took++
			}
			if a.took || a.gaveUp {
				ended++
			}
		}
		gone := ended > 0 && ended == len(c.attempts)
		switch {
		case gone && took == ended:
			outcome |= delivery.Delivered
		case gone && took == 0:
			outcome |= delivery.GivenUp
		case gone:
			outcome |= delivery.GivenUp | delivery.Partly
		case took > 0:
			outcome |= delivery.Partly
		}
		if outcome != c.reported && !c.inherited {
			acks, c.reported = append(acks, delivery.Ack{Ticket: c.ticket, Outcome: outcome}), outcome
		}
		return gone
	})
	return acks
}

// exit loses the chunks in memory. Those on disk are sent again.
func (h *simulatedHost) exit() {
	h.chunks = slices.DeleteFunc(h.chunks, func(c *simulatedChunk) bool { return !c.source.Durable })
	for _, c := range h.chunks {
		c.attempts, c.inherited, c.source = nil, true, &delivery.Source{Durable: true}
	}
	h.stopping = false
}

// resultsIn returns the numbers of the records in each result that has any.
func resultsIn(chunk []byte) (results [][]int) {
	var find func(value record.Value, ids []int) []int
	find = func(value record.Value, ids []int) []int {
		for item := range value.Items() {
			ids = find(item, ids)
		}
		for key, field := range value.Pairs() {
			if n, ok := field.Number(); ok && key.Is("id") {
				ids = append(ids, int(n.Int))
			}
			ids = find(field, ids)
		}
		return ids
	}
	record.NewReader(nil).Records(nil, chunk, func(r *record.Record) {
		if ids := find(r.Body(), nil); len(ids) > 0 {
			results = append(results, ids)
		}
	})
	return results
}
