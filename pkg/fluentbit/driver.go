package fluentbit

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

const filesystem = "filesystem"

// driver does for a filter or an input's processor what its runner asks: it takes chunks, ticks on the
// engine's thread, appends the batches that may leave, and brings back the acknowledgements.
type driver struct {
	site     *abi.Site
	plan     *runner.Plan
	runner   *runner.Runner
	exporter *exporter
	log      *logger

	private   *abi.PrivateInput
	timer     *timer
	own       *feeder // the private input
	feeders   []*feeder
	pipeline  pipeline
	tracker   tracker
	publisher *publisher // nil without a metric

	stop     stopState
	stopping atomic.Bool // a processor reads it on its input's thread
}

const (
	// pausedTick is how often a paused input or a retried chunk is looked at, and failedTick how soon a failed append is tried again.
	pausedTick = 10 * time.Millisecond
	failedTick = 250 * time.Millisecond
	// longestHoldUp is how long a threaded processor waits for the engine, as the host's own queue does when it is full.
	longestHoldUp = time.Second
)

// newDriver tells the plan what it needs of the host. The driver does nothing until start.
func newDriver(site *abi.Site, plan *runner.Plan, log *logger) (d *driver, err error) {
	d = &driver{site: site, plan: plan, log: log, stop: stopState{grace: site.Engine.Grace()}}
	d.timer, err = newTimer()
	if err != nil {
		return nil, err
	}
	storage := plan.QueueStorage
	if plan.Traits().Metric != nil {
		storage = "memory" // old values from disk would stand beside the new ones after a restart
	}
	d.private, err = site.NewPrivateInput("emitter_for_"+plan.ID, storage, d.timer.fd, d)
	if err != nil {
		return nil, errors.Join(err, d.timer.close())
	}
	d.private.Peer.Set(peerJournals, plan.Journals())
	d.pipeline.describe(site)
	d.tracker = newTracker(d.pipeline.outputs)
	d.own = d.newFeeder(d.private.Input)
	plan.Own, plan.Flush, plan.SeveralRoutes = &d.own.Source, site.Engine.FlushInterval(), len(d.pipeline.outputs) > 1
	if site.Filter.IsProcessor() {
		d.feederOf(site.Owner)
	}
	for _, in := range site.Engine.Inputs() {
		// Restored results need such an input before it has fed anything, since only its routes may lead to their output.
		routed, _ := in.Routes()
		if routed && (in == site.Owner || !site.Filter.IsProcessor() && site.Filter.Matches(cmp.Or(in.Tag(), anyTag))) {
			plan.Own = &d.feederOf(in).Source
			break
		}
	}
	return d, nil
}

func (d *driver) start(r *runner.Runner, e *exporter) {
	d.runner, d.exporter = r, e
	d.publisher = d.startPublisher(d.plan)
	d.timer.fireWithin(0)
}

// filter takes a chunk on the engine's thread.
func (d *driver) filter(source abi.Input, tag, chunk []byte, replace func([]byte)) {
	d.meetPipeline()
	f := d.feederOf(source)
	in := runner.Arrival{Source: &f.Source, Tag: tag, Chunk: chunk}
	d.pipeline.noteRelay(&in, d.plan.Journals())
	var open abi.Chunk
	if f.takesInline {
		// The host has made the chunk that this one is to join, but has yet to write to it.
		if open = source.NewestChunk(tag); open != (abi.Chunk{}) {
			in.Open, in.OpenSize = delivery.Receipt{Ticket: delivery.Ticket(open.ID()), Stored: f.Durable}, open.Size()
		}
	}
	ready := d.runner.Process(in)
	if ready.Returned {
		d.tracker.follow(d.pipeline.outputs, change{source, open, 0})
	}
	d.finishChunk(f, ready, replace)
	if d.stopping.Load() {
		d.private.Anchor(true)
	}
}

// process takes a chunk as a processor, on its input's thread. The host runs processors before it asks whether
// the input has room. So a chunk that it is about to refuse is left alone, and its sender learns of that as usual.
func (d *driver) process(tag, chunk []byte, replace func([]byte)) {
	f := d.feeders[0]
	in := runner.Arrival{Source: &f.Source, Tag: tag, Chunk: chunk}
	isResult := d.pipeline.noteRelay(&in, d.plan.Journals())
	if !isResult && !f.threaded && f.input.Paused() {
		return
	}
	ready := d.runner.Process(in)
	if f.threaded { // only the engine's thread can append
		if ready.Spill && !isResult {
			d.awaitEngine(f)
		}
		ready.Spill = false
	}
	d.finishChunk(f, ready, replace)
}

func (d *driver) awaitEngine(f *feeder) {
	d.timer.fireWithin(0)
	deadline := time.Now().Add(longestHoldUp)
	for d.runner.MustSpill(&f.Source) && !f.input.Paused() && !d.stopping.Load() && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

func (d *driver) finishChunk(f *feeder, ready runner.Ready, replace func([]byte)) {
	if ready.Changed {
		replace(ready.Inline)
	}
	if ready.Spill {
		_ = d.runner.Spill(d.spill) // the tick tries again, and reports a failure
	}
	d.private.Peer.Set(peerFull, ready.Full)
	if f.threaded && f.Limit > 0 || d.stopping.Load() {
		ready.Wait = 0
	}
	d.timer.fireWithin(ready.Wait)
}

// Tick is called when the timer fires.
func (d *driver) Tick() {
	d.timer.fired()
	defer d.log.flush()
	if d.stopping.Load() {
		d.continueStop()
		return
	}
	now := time.Now()
	d.notePauses()
	ready, err := d.round(d.runner.Tick)
	wait := ready.Wait
	if err != nil && !errors.Is(err, runner.ErrLater) {
		d.runner.Report("results wait, because Fluent Bit did not take them", err)
		wait = failedTick
	}
	if d.hasThreadToPause() {
		// A threaded input reads on until it is paused, which takes an append. The host would look at its queue much later.
		d.site.Engine.DrainThreadedInputs()
	}
	// The sooner a chunk is seen to have gone, the more surely a count of dropped records is its own.
	if d.notePauses() || d.tracker.retrying {
		wait = min(wait, pausedTick)
	}
	if d.publisher != nil {
		wait = min(wait, d.publish())
	}
	if d.exporter.isStale(now) {
		d.exporter.update(d.runner.Totals())
	}
	d.timer.fireWithin(min(wait, d.warnSupervisor(now)))
}

// round gives the runner the acknowledgements, and then the host to deliver to.
func (d *driver) round(step func(runner.Send) (runner.Ready, error)) (runner.Ready, error) {
	d.meetPipeline()
	if d.site.Filter.IsProcessor() && d.feeders[0].threaded {
		if waiting, _ := d.runner.Backlog(); waiting > 0 {
			d.site.Engine.DrainThreadedInputs() // so that results do not overtake earlier records
		}
	}
	if acks := d.tracker.poll(d.site.Engine); len(acks) > 0 {
		d.runner.Advance(acks)
	}
	ready, err := step(d.send)
	if ready.Flush {
		d.site.Engine.Flush()
	}
	d.private.Peer.Set(peerFull, ready.Full)
	return ready, err
}

func (d *driver) meetPipeline() {
	if d.pipeline.meet(d.site.Engine, d.private.Peer) && !d.tracker.countsDrops() {
		d.log.log(runner.Warning, "this Fluent Bit does not tell when an output gives up, so such results are taken for delivered")
	}
}

func (d *driver) close() {
	setGCPercent(gcPercent)
	d.private.Close()
	if err := d.timer.close(); err != nil {
		d.log.log(runner.Warning, err.Error())
	}
}
