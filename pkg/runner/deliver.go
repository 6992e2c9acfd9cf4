package runner

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// Send gives the host a batch, which is borrowed. It is called without the runner's lock, and never
// in the middle of a chunk. After an error the batch stays first in its lane. A nil Send takes nothing.
type Send func(*delivery.Batch) (delivery.Receipt, error)

// Sink returns the Send of a host that has delivered a batch once write has succeeded.
func Sink(write func(*delivery.Batch) error) Send {
	return func(batch *delivery.Batch) (delivery.Receipt, error) { return delivery.Receipt{}, write(batch) }
}

// ErrLater is what a Send returns for a batch that the host has no room for yet. It is no fault.
var ErrLater = errors.New("the host has no room yet")

// Ready is what the host is to do after a step.
type Ready struct {
	// Inline goes on in place of the chunk if Changed is true. It is borrowed until the next chunk.
	Inline  []byte
	Changed bool
	// Returned is true if it has results, so that the chunk which it joins is to be acknowledged.
	Returned bool
	// Spill asks for a call of Spill now, and Flush for the host's chunks to go to the outputs now.
	Spill, Flush bool
	// Full is true if the instance should be given no more of an earlier one's burst.
	Full bool
	// Wait is how soon Tick has work.
	Wait time.Duration
	// Pending is true during a stop while more may be delivered, and Flowing if some of that is not stuck.
	// Idle is how long the outputs have kept the stop waiting.
	Pending, Flowing bool
	Idle             time.Duration
}

const (
	// releaseStep is how much is released or delivered between two writes of the journal.
	releaseStep = 1 << 20
	// longestRound is how many such steps a host that ticks gets at once.
	longestRound = 16
	// longestWait is the most that passes between ticks, and watchingWait the
	// most while something is held, so that a freeze shows as a late tick.
	longestWait  = time.Second
	watchingWait = 250 * time.Millisecond
	// ackWait is how often a host is asked for acknowledgements that no result waits for.
	ackWait   = 100 * time.Millisecond
	trimEvery = time.Minute
)

// Advance takes the host's acknowledgements. A Tick or a Stop comes next.
func (r *Runner) Advance(acks []delivery.Ack) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readClock()
	r.results.Advance(acks)
}

// Tick releases what is due and delivers what may leave. The error is that of a batch which the host did not take.
func (r *Runner) Tick(send Send) (Ready, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clock.Replays {
		r.clock.Idle()
	}
	if !r.ticked && r.plan.form.Delivers && r.plan.form.Inline { // an output would send them elsewhere
		r.ticked = true
		r.takeOverUnclaimed()
	}
	ready, err := r.round(send)
	if r.now.Uptime-r.trimmed >= trimEvery { // so that a burst does not cost its memory for ever
		r.trimmed = r.now.Uptime
		r.budget.DropSpares()
		r.results.Trim()
	}
	if r.plan.Dropped == nil && !r.plan.FollowsRecords && r.adviser.Due(r.now.Wall) { // in a replay the stop advises, since a minute may be two lines
		r.advise()
	}
	return ready, err
}

// Deliver delivers what may leave, and lets no time pass.
func (r *Runner) Deliver(send Send) error { return r.deliverAt(delivery.Burst, send) }

// Spill delivers what cannot wait for a tick.
func (r *Runner) Spill(send Send) error { return r.deliverAt(delivery.Forced, send) }

func (r *Runner) deliverAt(least delivery.Pace, send Send) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results.BeginRound()
	for more := true; more; r.commit(r.tickCommit) {
		var stepErr error
		more, stepErr = r.deliver(least, send)
		err = cmp.Or(err, stepErr)
	}
	return err
}

// BeginStop says that the inputs have been paused for good. With handsOver, what can
// be neither delivered nor saved is left in memory for the instance that a reload starts.
func (r *Runner) BeginStop(handsOver bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readClock()
	r.handsOver = handsOver
	r.results.Stop(handsOver || r.saver.works())
}

// Stop delivers what is held or, with a store_file, saves it. It is called again
// while something is Pending, and after records that come late.
func (r *Runner) Stop(send Send) (Ready, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.advise() // after the last results, which having may not have met yet
	r.readClock()
	r.results.Stop(r.handsOver || r.saver.works())
	if r.phase == running {
		r.phase = saving
		r.revision++ // the clocks have moved, at least
	}
	if r.phase == saving && r.keepsState() {
		ready, err := r.round(send)
		saveErr := r.saver.save()
		if saveErr == nil {
			return ready, err
		}
		r.Report("store_file could not be written at the stop, so the state is delivered", saveErr)
	}
	if r.phase != draining && r.saver != nil && !r.saver.works() {
		wanted := r.saver.Size()
		r.unlocked(func() { r.saver.giveWay(wanted) })
	}
	r.phase = draining
	return r.round(send)
}

// Abandon ends a stop's sending.
func (r *Runner) Abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.results.Abandon()
}

// CanRecall reports whether the host may drop a ticket's results, since the next start would get them.
func (r *Runner) CanRecall(ticket delivery.Ticket) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.results.CanRecall(ticket)
}

// Saves reports whether a stop keeps the state, and undelivered results, in store_file.
func (r *Runner) Saves() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keepsState() && r.phase != draining
}

// keepsState reports whether a stop leaves the state in store_file.
func (r *Runner) keepsState() bool { return r.saver != nil && r.plan.StoreFile != "" }

// EndDocument tells the operator that a file with this tag has ended.
func (r *Runner) EndDocument(tag []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if documents, ok := r.operator.(operator.Documents); ok {
		r.revision++
		r.release(func() bool { documents.EndDocument(r.now, tag, &r.out); return false }, noLimit)
	}
}

// round releases only as fast as the host takes, so what is left stays in the operator's state.
func (r *Runner) round(send Send) (ready Ready, err error) {
	step := r.expireOne
	if r.phase == draining {
		step = r.drainOne
	}
	r.readClock()
	r.results.Stored()
	r.results.BeginRound()
	for steps, more := 0, true; more && (steps < longestRound || !r.plan.form.Inline); steps++ {
		r.lap()
		r.unreleased = r.release(step, min(releaseStep, r.results.Room()))
		r.totals.WorkTime += r.lap()
		if r.unreleased && r.results.Queued() > 2*releaseStep && r.due() <= r.now.Monotonic || r.phase == draining {
			r.budget.DropSpares() // in a burst, the state's buffers would stand beside the results that wait
		}
		moreToSend, stepErr := r.deliver(delivery.Burst, send)
		err = cmp.Or(err, stepErr)
		r.commit(r.tickCommit)
		r.readClock()
		more = moreToSend || r.unreleased && r.results.Room() > 0
	}
	r.reportLoss()
	releasing := r.unreleased && r.results.Room() > 0
	ready = Ready{Flush: r.results.WantsFlush(), Full: r.results.Room() <= 0, Wait: r.wait(), Idle: r.results.Idle()}
	ready.Pending, ready.Flowing = releasing || r.results.Pending(), releasing || r.results.Flowing()
	return ready, err
}

// deliver offers batches until none may leave, or a step's worth has. It prefers a fault to ErrLater.
func (r *Runner) deliver(least delivery.Pace, send Send) (more bool, err error) {
	if send == nil || r.sending { // a batch may come round to this instance again, under another tag
		return false, nil
	}
	r.sending = true
	defer func() { r.sending = false }()
	for sent := 0; sent < releaseStep; {
		if r.evictionWaits {
			r.keepLimits()
		}
		batch := r.results.Next(least)
		if batch == nil {
			r.limitState()
			return false, err
		}
		var receipt delivery.Receipt
		var sendErr error
		start := time.Now()
		r.unlocked(func() { receipt, sendErr = send(batch) })
		r.totals.SendTime += time.Since(start)
		if sendErr != nil {
			if err == nil || errors.Is(err, ErrLater) {
				err = sendErr
			}
			r.results.Refused(batch)
			continue
		}
		sent += len(batch.Chunk())
		r.results.Taken(batch, receipt)
		r.reported = true
	}
	return true, err
}

func (r *Runner) unlocked(work func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	work()
}

// limitState counts what cannot leave toward max_memory. Evicting only adds to that, so half stays for the state.
func (r *Runner) limitState() {
	r.budget.MaxBytes = r.plan.maxMemory - min(r.results.Charged(), r.plan.maxMemory/2)
}

// reportLoss logs the results that outputs have given up on since it last did.
func (r *Runner) reportLoss() {
	lost := r.results.Totals().Lost
	if lost > r.lossReported {
		r.problems.log(Error, fmt.Sprintf("%d results are lost, because an output gave up on them; "+
			"raise its retry_limit or, if its receiver refuses large requests, lower max_size", lost-r.lossReported))
		r.lossReported = lost
	}
}

// Backlog returns the size of what waits for delivery, and whether that is all that the runner has room for.
func (r *Runner) Backlog() (bytes int, full bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.results.Queued(), r.results.Charged() > r.plan.maxMemory/8*3
}

// wait returns how soon Tick has work.
func (r *Runner) wait() time.Duration {
	wait := longestWait
	if due := r.due(); due != keyed.Never {
		wait = watchingWait
		if r.results.Room() > 0 {
			wait = min(max(due, r.now.Monotonic)-r.now.Monotonic, wait)
		}
	}
	switch {
	case r.results.Moving():
		wait = 0
	case r.results.Pending():
		wait = min(wait, ackWait)
	}
	if r.saver != nil {
		wait = min(wait, r.saver.wait())
	}
	r.clock.Expected = wait
	return wait
}

// Due returns exactly how soon a Tick has something to release or deliver, if it ever has.
func (r *Runner) Due() (wait time.Duration, any bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.results.Queued() > 0 {
		return 0, true
	}
	due := r.due()
	return max(due, r.now.Monotonic) - r.now.Monotonic, due != keyed.Never
}

// MustSpill reports whether Process would still ask for a spill.
func (r *Runner) MustSpill(source *Source) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.results.MustSpill(&source.Source)
}

// Replaying reports whether the instance is reading old records by their event times. While
// more are at hand it should not be ticked: one key's timestamps would then close another's group.
func (r *Runner) Replaying() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clock.InThePast()
}
