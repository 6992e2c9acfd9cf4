package runner

import (
	"cmp"
	"errors"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// Send delivers a batch, which is borrowed. It is called without the runner's lock. After an error
// the batch stays first in its lane. A nil Send means that nothing can be delivered for now.
type Send func(*Batch) error

// ErrLater is what a Send returns for a batch that the host has no room for yet. It is no fault.
var ErrLater = errors.New("the host has no room yet")

const (
	// releaseStep is how much is released between deliveries, so that state
	// which is all due at once is never in memory twice over.
	releaseStep = 1 << 20
	// longestWait is the most that passes between ticks, and watchingWait the
	// most while something is held, so that a freeze shows as a late tick.
	longestWait  = time.Second
	watchingWait = 250 * time.Millisecond
	trimEvery    = time.Minute
)

// Tick releases what is due and delivers what waits. It returns how soon it has work
// again, and the error if a batch could not be delivered; the host then decides when to retry.
func (r *Runner) Tick(send Send) (time.Duration, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replay != nil {
		r.replay.idleUntil(r.clocks.real().UnixNano())
	}
	err := r.releaseAndDeliver(send)
	r.trim()
	r.adviseIfDue()
	return r.wait(), err
}

// trim frees the buffers that are kept for reuse, so that a burst does not cost its memory for ever.
func (r *Runner) trim() {
	if r.now.Uptime-r.trimmed >= trimEvery {
		r.trimmed = r.now.Uptime
		r.budget.DropSpares()
		r.outbox.spares.drop()
		r.out.inline.writer.Trim()
		r.out.unconfirmed.writer.Trim()
	}
}

// Deliver delivers what waits, and lets no time pass.
func (r *Runner) Deliver(send Send) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.commit()
	return r.deliver(send)
}

// Stop delivers everything that is held or, with a store_file, saves it. It is called again
// after records that come late, and after an error, which means that something is left.
func (r *Runner) Stop(send Send) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.advise() // after the last results, which having may not have met yet
	if r.phase == running {
		r.phase = saving
		r.outbox.journalAllKept()
		r.revision++ // the clocks have moved, at least
	}
	if r.phase == saving && r.keepsState() {
		err := r.releaseAndDeliver(send)
		if r.saveAtStop() {
			return err
		}
	}
	r.phase = draining
	return r.releaseAndDeliver(send)
}

// Saves reports whether a stop keeps the state, and undelivered results, in store_file.
func (r *Runner) Saves() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keepsState() && r.phase != draining
}

// EndDocument tells the operator that a file with this tag has ended.
func (r *Runner) EndDocument(tag []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if documents, ok := r.operator.(operator.Documents); ok {
		r.revision++
		r.release(func() bool { documents.EndDocument(r.now, tag, &r.out); return false }, noLimit)
	}
}

// releaseAndDeliver releases only as fast as the host takes, so what is left stays in the operator's state.
func (r *Runner) releaseAndDeliver(send Send) error {
	step := r.expireOne
	if r.phase == draining {
		step = r.drainOne
	}
	r.commit() // confirms the last chunk's results, so that a crash does not repeat both them and this release
	for {
		r.readClock()
		r.lap()
		more := r.release(step, min(releaseStep, r.out.fullAt-r.outbox.bytes))
		r.totals.WorkTime += r.lap()
		err := r.deliver(send)
		r.commit()
		if !more || r.blocked && r.outbox.bytes >= r.out.fullAt {
			return err
		}
		if err != nil && !errors.Is(err, ErrLater) {
			send = func(*Batch) error { return err } // a sink that is down is not tried for each step
		}
	}
}

// deliver offers each lane's batches until one is refused. It returns the first error, and prefers a fault to ErrLater.
func (r *Runner) deliver(send Send) error {
	var fault, later error
	r.blocked = false
	for i := 0; i < len(r.outbox.lanes); i++ {
		err := r.deliverLane(r.outbox.lanes[i], send)
		if errors.Is(err, ErrLater) {
			later = err
		} else {
			fault = cmp.Or(fault, err)
		}
	}
	// What cannot leave counts toward max_memory. Evicting only adds to it, so half stays for the state.
	r.budget.MaxBytes = r.plan.maxMemory - min(r.outbox.bytes, r.ceiling())
	return cmp.Or(fault, later)
}

func (r *Runner) deliverLane(l *lane, send Send) error {
	// What other goroutines add meanwhile waits for the next call, so that this one ends.
	for range len(l.waiting()) {
		if send == nil || l.sending {
			r.blocked = true
			return nil
		}
		batch := r.outbox.peek(l)
		// A spill is to take the input to its limit, and so stop a flood.
		batch.Urgent = batch.Urgent || r.isCrowded() || r.midChunk && l.credit > 0
		start := time.Now()
		if err := r.offer(l, batch, send); err != nil {
			r.blocked = true
			return err
		}
		r.totals.Out += int64(batch.Records)
		r.totals.BytesOut += int64(len(batch.Chunk()))
		r.totals.SendTime += time.Since(start)
		r.revision++
		journaled := batch.journaled.generation != 0
		r.outbox.acknowledge(l, batch.Receipt != nil && r.keepsResults())
		r.noteDelivery(journaled)
	}
	return nil
}

// offer gives up the lock for the length of the send, unless a chunk is half processed.
func (r *Runner) offer(l *lane, batch *Batch, send Send) error {
	l.sending = true
	defer func() { l.sending = false }()
	if !r.midChunk {
		r.mu.Unlock()
		defer r.mu.Lock()
	}
	return send(batch)
}

// ceiling is the most that the outbox holds, but for the last result, on a host that lets it spill.
func (r *Runner) ceiling() int { return r.plan.maxMemory / 2 }

// isCrowded reports whether the outbox is so near its ceiling that nothing in it may wait.
func (r *Runner) isCrowded() bool { return r.outbox.bytes > r.ceiling()/4*3 }

// Backlog returns the size of what waits for delivery, and whether that is all that the runner has room for.
func (r *Runner) Backlog() (bytes int, full bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outbox.bytes, r.isCrowded()
}

// wait returns how soon Tick has work.
func (r *Runner) wait() time.Duration {
	due := r.due()
	wait := min(max(due, r.now.Monotonic)-r.now.Monotonic, watchingWait)
	switch {
	case r.blocked && r.outbox.bytes >= r.out.fullAt:
		wait = watchingWait
	case r.outbox.bytes > 0 && !r.blocked:
		wait = 0
	case due == keyed.Never:
		wait = longestWait
	}
	if r.journalHasWork() {
		wait = min(wait, journalWait)
	}
	r.clocks.expected = wait
	return wait
}
