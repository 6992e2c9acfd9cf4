package fluentbit

import (
	"slices"
	"time"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// input is what the courier asks of one of the host's inputs.
type input interface {
	comparable
	Paused() bool
	Limit() int
	Durable() bool
	Backlog() (bytes, chunks int)
	Chunks(withTags bool) []abi.Chunk
	Tasks() (inFlight, retrying int)
	ReviewLimits()
}

// appender is the ways in which results continue from a filter's place. See abi.PrivateInput.
type appender[I input] interface {
	Return(to I, entries abi.Entries) error
	CarryFor(principal I, entries abi.Entries) error
	Carry(entries abi.Entries) error
}

// feeder is an input whose records have reached the filter, or the filter's own.
type feeder[I input] struct {
	runner.Source
	input I
	reach reach
	pacer pacer

	round      int  // in which the pacer last saw the backlog
	paused     bool // as the runner was last told
	charged    bool // the private input has carried results for it
	usedAtStop bool
	failures   int // appends in a row that it refused without being paused
}

// reach is which results can go back to an input.
type reach struct {
	ownTags, newTags bool
	// routed inputs send their records to outputs that a Match alone may not find.
	routed bool
	// splits is true if the host copies what is returned for each conditional route.
	splits bool
}

// courier gives each batch to the input that fed it. So results count against that
// input's own limits, and the host alone decides when it pauses.
type courier[I input] struct {
	appender appender[I]
	flush    func()
	report   func(kind string, err error)
	window   int

	own     *feeder[I]
	feeders []*feeder[I]
	// emitters belong to later rewrite_tag filters, which leave a record its old tag past their limit.
	emitters    []I
	emittersFed time.Time

	now   time.Time
	round int
	// unflushed is true if the outputs have not been offered all that a waiting burst waits behind.
	unflushed bool
	// stopping lifts the inputs' limits, unless what waits can be saved instead.
	stopping, canSave bool

	// onward is nil without a journal. reportsOnce spares a running counter the receipts that could repeat a report.
	onward      func(tag string) onward[I]
	reportsOnce bool
	hasReceipts bool
	nextReview  time.Time
}

// emitterDelay is how long an emitter may keep records before they show in its backlog.
const emitterDelay = 30 * time.Millisecond

// mostFailures is how often a batch is offered to an input that may have taken a part of it each time.
const mostFailures = 3

func (c *courier[I]) newFeeder(in I, reach reach) *feeder[I] {
	f := &feeder[I]{input: in, reach: reach, round: -1}
	f.Source = runner.Source{Limit: in.Limit(), Durable: in.Durable(), Spill: c.spill, Owner: f}
	f.pacer = pacer{window: c.window, chunkWindow: mostChunks, limit: f.Limit, stopping: c.stopping}
	if f.Durable {
		f.pacer.chunkWindow = mostChunksOnDisk
	}
	return f
}

// everyFeeder includes the filter's own input.
func (c *courier[I]) everyFeeder() []*feeder[I] { return append(c.feeders, c.own) }

func (c *courier[I]) find(in I) *feeder[I] {
	for _, f := range c.feeders {
		if f.input == in {
			return f
		}
	}
	return nil
}

// beginRound is called before the runner is asked to deliver.
func (c *courier[I]) beginRound(now time.Time) {
	c.now = now
	c.round++
}

// paused reports whether an input's records cannot arrive. An emitter at its limit pauses those that feed it.
func (c *courier[I]) paused(f *feeder[I]) bool {
	if f.charged && f.input.Paused() {
		f.input.ReviewLimits() // the host does so only when one of the input's own chunks has gone
	}
	for _, emitter := range c.emitters {
		if emitter.Paused() {
			return true
		}
	}
	return f.input.Paused()
}

// beginStop lets all that is held leave at once, since the grace period is short.
func (c *courier[I]) beginStop(maxMemory int) {
	c.stopping, c.window = true, maxMemory
	for _, f := range c.everyFeeder() {
		f.pacer.window, f.pacer.limit, f.pacer.stopping = maxMemory, 0, true
	}
}

// flowing reports whether the outputs have kept taking the results of a stop.
func (c *courier[I]) flowing() bool {
	return slices.ContainsFunc(c.everyFeeder(), func(f *feeder[I]) bool {
		return f.usedAtStop && c.now.Sub(f.pacer.takenAt) < patience
	})
}

// stopWaiting lets the next round append to each input, whatever its backlog.
func (c *courier[I]) stopWaiting() {
	for _, f := range c.everyFeeder() {
		f.pacer.stopWaiting()
	}
}

// send is the runner's Send during a tick.
func (c *courier[I]) send(batch *runner.Batch) error {
	if batch.NewChunk {
		c.flush()
		batch.NewChunk = false
	}
	err := c.deliver(batch, true)
	if err == runner.ErrLater && c.unflushed {
		c.flush() // so that the outputs make room now, and not at the next Flush
		c.unflushed = false
	}
	return err
}

// spill is the runner's Send from inside the filter, where the host is in the middle of an append.
func (c *courier[I]) spill(batch *runner.Batch) error {
	if !batch.Urgent && !c.stopping {
		return runner.ErrLater
	}
	c.now = time.Now()
	return c.deliver(batch, false)
}

func (c *courier[I]) deliver(batch *runner.Batch, mayReturn bool) error {
	f := c.feederOf(batch)
	if mayReturn && c.wouldPause(f, batch) {
		_, chunks := c.own.input.Backlog()
		if chunks == 0 {
			defer c.flush() // so that the input's later records do not overtake it
			f = c.own
		} else if _, retrying := c.own.input.Tasks(); retrying == 0 && !batch.Urgent {
			return runner.ErrLater
		}
	}
	returns := f != c.own && (batch.Retagged && f.reach.newTags || !batch.Retagged && f.reach.ownTags)
	switch {
	case batch.NewChunk && batch.Records == 0, !mayReturn && returns && f.reach.routed:
		return runner.ErrLater
	case batch.Records == 0:
		return nil
	case f.input.Paused() && (!c.stopping || c.canSave), !c.admits(f, batch):
		return runner.ErrLater
	}
	entries := abi.Entries{Tag: batch.Tag, Chunk: batch.Chunk(), Records: batch.Records}
	var err error
	carrier := c.own.input
	switch {
	case f == c.own:
		err = c.appender.Carry(entries)
	case returns && mayReturn:
		carrier = f.input
		err = c.giveUpIfSplit(f, c.appender.Return(f.input, entries))
	default:
		f.charged = true
		err = c.appender.CarryFor(f.input, entries)
	}
	if err == nil {
		f.pacer.sent(len(entries.Chunk), batch.Urgent)
		f.usedAtStop, c.unflushed = c.stopping, true
		if mayReturn || c.stopping { // a spill is of a flood, whose records would not have left yet without Weir either
			c.giveReceipt(f, carrier, batch)
		}
		if len(c.emitters) > 0 && !batch.Urgent {
			c.emittersFed = c.now
		}
	}
	return err
}

// wouldPause reports whether a batch is too large for its input's limit, however quick the outputs are.
// The filter's own input carries such results, one at a time, so an output that is down still pauses the feeder.
func (c *courier[I]) wouldPause(f *feeder[I], batch *runner.Batch) bool {
	return f.Limit > 0 && len(batch.Chunk()) > f.Limit/2 && !c.stopping && !f.reach.routed && !f.input.Paused()
}

// feederOf returns the input that is to have a batch.
func (c *courier[I]) feederOf(batch *runner.Batch) *feeder[I] {
	f := c.own
	if batch.Source != nil {
		f = batch.Source.Owner.(*feeder[I])
	} else if len(c.feeders) > 0 && c.feeders[0].reach.routed {
		f = c.feeders[0] // it was restored, and only the routes may lead to its output
	}
	// Memory is lost at exit if an output is down. What was held may be older than the outage, so it goes to disk.
	if c.stopping && c.own.Durable && !f.Durable && !f.reach.routed {
		return c.own
	}
	return f
}

func (c *courier[I]) admits(f *feeder[I], batch *runner.Batch) bool {
	if f.round != c.round {
		f.round = c.round
		bytes, chunks := f.input.Backlog()
		inFlight, retrying := f.input.Tasks()
		f.pacer.observe(c.now, amount{bytes, chunks}, inFlight, retrying)
	}
	c.unflushed = c.unflushed || f.pacer.waitingSince.IsZero()
	return (batch.Urgent || c.stopping || c.emittersHaveRoom(len(batch.Chunk()))) && f.pacer.admits(c.now, len(batch.Chunk()), batch.Urgent)
}

func (c *courier[I]) emittersHaveRoom(size int) bool {
	if len(c.emitters) > 0 && c.now.Sub(c.emittersFed) < emitterDelay {
		return false
	}
	for _, emitter := range c.emitters {
		backlog, _ := emitter.Backlog()
		if limit := emitter.Limit(); emitter.Paused() || limit > 0 && backlog > 0 && backlog+2*size > limit {
			return false
		}
	}
	return true
}

// giveUpIfSplit keeps a batch from being repeated for ever. Under conditional routes an append fails
// if a later filter empties one route's copy, after the routes before it have had theirs.
func (c *courier[I]) giveUpIfSplit(f *feeder[I], err error) error {
	if err == nil || !f.reach.splits || f.input.Paused() {
		f.failures = 0
		return err
	}
	f.failures++
	if f.failures < mostFailures {
		return err
	}
	f.failures = 0
	c.report("Fluent Bit refused results for one of the input's conditional routes, so they are lost for it and the routes after it; "+
		"move any filter that drops records to the input's processors:", err)
	return nil
}
