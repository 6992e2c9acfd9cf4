package fluentbit

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

const filesystem = "filesystem"

// delivery runs a filter's ticks on the engine's thread, in which what cannot stay in a chunk is handed to the courier.
type delivery struct {
	site      *abi.Site
	maxMemory int
	runner    *runner.Runner
	exporter  *exporter
	log       *logger

	private   *abi.PrivateInput
	timer     *timer
	courier   courier[abi.Input]
	publisher *publisher // nil without a metric
	// watching is true if an input can be paused, which the host does without telling anyone.
	watching bool
	// watchingThread is true if such an input is threaded.
	watchingThread bool
	keepsState     bool // the service or the instance has a place on disk
	followsWeir    bool
	met            bool // the pipeline has started, and its emitters have been found
	stop           stopState
	stopping       atomic.Bool // a processor reads it on its input's thread
}

const (
	// pausedTick is how often a paused input is looked at, and failedTick how soon a failed append is tried again.
	pausedTick = 10 * time.Millisecond
	failedTick = 250 * time.Millisecond
)

func startDelivery(f *filter) (d *delivery, err error) {
	d = &delivery{site: f.site, maxMemory: f.request.MaxMemory(), runner: f.runner, exporter: f.exporter, log: f.log}
	d.keepsState = f.plan.StoragePath != "" || f.plan.StoreFile != ""
	d.timer, err = newTimer()
	if err != nil {
		return nil, err
	}
	storage := "memory"
	if f.plan.StoragePath != "" {
		storage = filesystem
	}
	storage = cmp.Or(f.plan.QueueStorage, storage)
	if f.plan.Traits().Metric != nil {
		storage = "memory" // old values from disk would stand beside the new ones after a restart
	}
	d.private, err = f.site.NewPrivateInput("emitter_for_"+f.plan.ID, storage, d.timer.fd, d)
	if err != nil {
		return nil, errors.Join(err, d.timer.close())
	}
	d.courier = courier[abi.Input]{appender: d.private, flush: f.site.Engine.Flush, report: f.runner.Report, window: f.plan.QueueLimit}
	d.courier.reportsOnce = f.plan.Traits().ReportsOnce
	d.publisher = d.startPublisher(f.plan)
	d.courier.own = d.courier.newFeeder(d.private.Input, reach{})
	if f.site.Filter.IsProcessor() {
		source := d.addFeeder(f.site.Owner)
		source.Spill = d.resubmit
		if f.site.Owner.Threaded() {
			source.Spill = nil // it would wait for the engine with the runner's lock held; see process
		}
	}
	d.timer.fireWithin(0)
	return d, nil
}

// addFeeder works out which results can go back to an input. Its routes would keep a filter's new
// tags from the outputs that match them, but a processor's results are the input's own records.
func (d *delivery) addFeeder(in abi.Input) *feeder[abi.Input] {
	routed, conditional := in.Routes()
	to := reach{routed: routed, ownTags: abi.CanReturn(in)}
	if d.site.Filter.IsProcessor() {
		to.newTags, to.splits = to.ownTags, len(conditional) > 0
	} else {
		to.newTags, to.ownTags = to.ownTags && !routed, to.ownTags && len(conditional) == 0
	}
	f := d.courier.newFeeder(in, to)
	// Where a crash is to lose nothing, a result is better off in the chunk that is written before the input commits.
	f.PrefersBatches = to.ownTags && !routed && !d.keepsState
	f.Receipt = func(tag []byte) runner.Receipt {
		if d.keepsWholeChunks(f) {
			return nil
		}
		return d.courier.receiptFor(f, in, tag, d.site.Engine.Stopping(), false)
	}
	d.courier.feeders = append(d.courier.feeders, f)
	d.watching = d.watching || in.CanPause()
	d.watchingThread = d.watchingThread || in.CanPause() && in.Threaded()
	return f
}

// meetPipeline looks at what did not exist yet when the filter started.
func (d *delivery) meetPipeline() {
	d.met = true
	filters := d.site.Engine.Filters()
	place := slices.Index(filters, d.site.Filter)
	later := describeFilters(filters[place+1:])
	names := emitterNames(later)
	d.followsWeir = slices.ContainsFunc(filters[:max(place, 0)], abi.Filter.IsWeir)
	if d.keepsState {
		d.courier.onward = func(tag string) onward[abi.Input] { return d.onward(later, tag) }
	}
	own := describeFilters([]abi.Filter{d.site.Filter})[0]
	for _, in := range d.site.Engine.Inputs() {
		if in.IsEmitter() && slices.Contains(names, in.Name()) {
			d.courier.emitters = append(d.courier.emitters, in)
		}
		// Restored results need such an input before it has fed anything.
		if routed, _ := in.Routes(); routed && len(d.courier.feeders) == 0 && own.matches(cmp.Or(in.Tag(), anyTag)) {
			d.addFeeder(in)
		}
	}
}

// filter takes a chunk on the engine's thread. What has another tag waits for the tick, a moment later.
func (d *delivery) filter(source abi.Input, tag, chunk []byte, replace func([]byte)) {
	f := d.courier.find(source)
	if f == nil {
		f = d.addFeeder(source)
	}
	if !d.met {
		d.meetPipeline()
	}
	var wait time.Duration
	if d.keepsWholeChunks(f) {
		wait = d.processAndKeep(f, tag, chunk, replace)
	} else {
		wait = d.runner.ProcessFrom(&f.Source, tag, chunk, replace)
	}
	if d.stopping.Load() {
		// The engine may end before the next tick, unless it sees the results pending.
		_ = d.runner.Deliver(d.courier.spill) // the tick tries again, and reports a failure
	}
	d.tickAfterChunk(wait)
}

// process takes a chunk as a processor, on its input's thread. The host runs processors before it asks whether
// the input has room. So a chunk that it is about to refuse is left alone, and its sender learns of that as usual.
func (d *delivery) process(tag, chunk []byte, replace func([]byte)) {
	f := d.courier.feeders[0]
	if !f.input.Threaded() && f.input.Paused() {
		return
	}
	if _, full := d.runner.Backlog(); full && f.input.Threaded() && errors.Is(d.runner.Deliver(d.resubmit), abi.ErrRefused) {
		return // the input's queue is full too
	}
	d.tickAfterChunk(d.runner.ProcessFrom(&f.Source, tag, chunk, replace))
}

// resubmit is a processor's spill.
func (d *delivery) resubmit(batch *runner.Batch) error {
	owner := d.site.Owner
	if !batch.Urgent || batch.NewChunk && batch.Records == 0 || !owner.Threaded() && owner.Paused() {
		return runner.ErrLater
	}
	return d.private.Resubmit(abi.Entries{Tag: batch.Tag, Chunk: batch.Chunk(), Records: batch.Records})
}

func (d *delivery) tickAfterChunk(wait time.Duration) {
	if d.watching || d.stopping.Load() {
		wait = 0 // this chunk may be the one that pauses its input
	}
	d.timer.fireWithin(wait)
}

// Tick is called when the timer fires.
func (d *delivery) Tick() {
	d.timer.fired()
	defer d.log.flush()
	if d.stopping.Load() {
		d.continueStop()
		return
	}
	if !d.met {
		d.meetPipeline()
	}
	now := time.Now()
	d.beginRound(now)
	d.notePauses()
	wait, err := d.runner.Tick(d.courier.send)
	if d.watchingThread {
		// A threaded input reads on until it is paused, which takes an append. The host would look at its queue much later.
		d.site.Engine.DrainThreadedInputs()
	}
	paused := d.notePauses()
	switch {
	case paused:
		wait = min(wait, pausedTick)
	case errors.Is(err, runner.ErrLater):
		wait = 0
	case err != nil:
		d.runner.Report("results wait, because Fluent Bit did not take them", err)
		wait = failedTick
	}
	wait = min(wait, d.courier.reviewReceipts(d.runner.Confirm))
	if d.publisher != nil {
		wait = min(wait, d.publish())
	}
	if d.exporter.isStale(now) {
		d.exporter.update(d.runner.Totals())
	}
	d.timer.fireWithin(wait)
}

func (d *delivery) beginRound(now time.Time) {
	d.courier.beginRound(now)
	if d.site.Filter.IsProcessor() && d.site.Owner.Threaded() {
		if waiting, _ := d.runner.Backlog(); waiting > 0 {
			d.site.Engine.DrainThreadedInputs() // so that results do not overtake earlier records
		}
	}
}

// notePauses tells the runner which inputs are paused, and reports whether any is.
func (d *delivery) notePauses() (any bool) {
	for _, f := range d.courier.feeders {
		paused := d.courier.paused(f)
		if paused != f.paused {
			f.paused = paused
			d.runner.SetPaused(&f.Source, paused)
		}
		any = any || paused
	}
	return any
}

func (d *delivery) close() {
	d.private.Close()
	if err := d.timer.close(); err != nil {
		d.log.log(runner.Warning, err.Error())
	}
}
