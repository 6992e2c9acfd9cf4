package runner

import (
	"time"

	"weir/pkg/operator"
)

// Send delivers a batch, which is borrowed. It is called without the runner's
// lock. After an error the batch stays first in the queue. A nil Send means
// that nothing can be delivered for now.
type Send func(*Batch) error

const (
	// releaseStep is how much is released between deliveries, so that state
	// which is all due at once is never in memory twice over.
	releaseStep = 1 << 20
	// longestWait is the most that passes between ticks, whatever is due.
	longestWait = time.Second
	trimEvery   = time.Minute
	// savePoll is how often a report that waits for a save is looked at.
	savePoll = 5 * time.Millisecond
)

// Tick releases what is due and delivers what waits. It returns how soon it
// has work again, and the error if delivery failed.
func (r *Runner) Tick(send Send) (time.Duration, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replay != nil {
		r.replay.idleUntil(r.clock().UnixNano())
	}
	step := r.expireOne
	if r.draining {
		step = r.drainOne
	}
	err := r.releaseAndDeliver(step, send)
	r.trim()
	return r.wait(), err
}

// trim frees the buffers that are kept for reuse, so that a burst does not cost its memory for ever.
func (r *Runner) trim() {
	if r.now.Monotonic-r.trimmed >= trimEvery {
		r.trimmed = r.now.Monotonic
		r.budget.DropSpares()
		r.out.writer.Trim()
	}
}

// Deliver delivers what waits, and lets no time pass.
func (r *Runner) Deliver(send Send) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.deliver(send)
}

// Stop delivers everything that is held or, with a store_file, saves it. It is
// called again after records that come late. It returns the error if delivery failed.
func (r *Runner) Stop(send Send) error {
	r.mu.Lock()
	first := !r.stopping
	r.stopping, r.dirty = true, r.dirty || first // the monotonic clock has moved, at least
	var err error
	if r.saver != nil && !r.draining {
		err = r.releaseAndDeliver(r.expireOne, send)
		r.mu.Unlock()
		if r.saveAtStop() {
			return err
		}
		r.mu.Lock()
	}
	defer r.mu.Unlock()
	r.draining = true
	return r.releaseAndDeliver(r.drainOne, send)
}

// Saves reports whether a stop keeps the state, and undelivered results, in store_file.
func (r *Runner) Saves() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.saver != nil && !r.draining
}

// EndDocument tells the operator that a file with this tag has ended.
func (r *Runner) EndDocument(tag []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if documents, ok := r.operator.(operator.Documents); ok {
		r.dirty = true
		r.release(func() bool { documents.EndDocument(r.now, tag, &r.out); return false }, noLimit)
	}
}

func (r *Runner) releaseAndDeliver(step func() bool, send Send) (err error) {
	for more := true; more; {
		r.readClock()
		r.lap()
		more = r.release(step, releaseStep)
		r.totals.WorkTime += r.lap()
		if err == nil {
			err = r.deliver(send)
		}
	}
	return err
}

// deliver is called with the lock held, and gives it up for each send.
func (r *Runner) deliver(send Send) (err error) {
	clear(r.out.overflowed)
	// What other goroutines add meanwhile waits for the next call, so that this one ends.
	count := len(r.queue.waiting())
	for ; send != nil && err == nil && count > 0 && r.mayLeave(); count-- {
		batch := r.queue.waiting()[0]
		r.queue.seal(batch)
		r.mu.Unlock()
		start := time.Now()
		err = send(batch)
		took := time.Since(start)
		r.mu.Lock()
		r.blocked = err != nil
		if err == nil {
			r.dirty = true
			r.totals.Out += int64(batch.Records)
			r.totals.SendTime += took
			r.queue.pop()
		}
	}
	if send == nil || err != nil {
		r.blocked = true
		r.returnToSaves()
	} else if count == 0 {
		r.blocked = false
	}
	// Results that cannot leave count toward the limit. Evicting only adds to
	// them, so half of it stays for the state.
	r.budget.MaxBytes = r.plan.maxMemory
	if r.blocked {
		r.budget.MaxBytes -= min(r.queue.bytes, r.plan.maxMemory/2)
	}
	return err
}

// wait returns how soon Tick has work.
func (r *Runner) wait() time.Duration {
	longest := longestWait
	if waiting := r.queue.waiting(); len(waiting) > 0 && waiting[0].leavesAfter != 0 {
		longest = savePoll
	} else if len(waiting) > 0 && !r.blocked {
		return 0
	}
	return min(max(r.due(), r.now.Monotonic), r.now.Monotonic+longest) - r.now.Monotonic
}
