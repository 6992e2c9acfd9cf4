package fluentbit

// #include "host.h"
import "C"

import (
	"runtime/cgo"
	"time"

	"weir/pkg/runner"
)

// filter is one instance of the filter form.
type filter struct {
	instance *C.weir_filter
	engine   *engine
	head     *C.weir_link // of the list of filters; nil for a processor
	request  runner.Request
	plan     *runner.Plan
	log      *logger

	handle    cgo.Handle
	releaseID func()
	runner    *runner.Runner
	exporter  *exporter
	// A processor has none of the rest.
	input    *privateInput
	pressure pressure
	feeders  feeders
	stopping bool
}

// check tests the host and the configuration, and changes nothing.
func (f *filter) check(config *C.weir_config) (err error) {
	f.log = newLogger("filter", "weir", runner.Error) // until the instance's fields can be trusted
	f.engine, err = checkHost(f.instance, config)
	if err != nil {
		return err
	}
	form, filters, place := runner.OutputProcessor, []filterConfig{describeFilter(f.instance)}, 0
	if f.instance.parent_processor == nil {
		f.head, err = f.engine.filterListHead(f.instance)
		if err != nil {
			return err
		}
		form = runner.Filter
		filters, place = describeFilters(f.head, f.instance)
	}
	if filters[place].inactive {
		return nil
	}
	f.request = requestAt(filters, place)
	f.request.Definition, f.request.Form = definition, form
	f.log = newLogger("filter", f.request.ID(), runner.Error)
	f.plan, err = runner.Configure(f.request)
	if err != nil {
		return err
	}
	if form == runner.Filter && f.plan.QueueStorage == filesystem && f.engine.storage.path == nil {
		return f.plan.Errorf("emitter_storage.type", "the service has no storage.path; set one, or use memory")
	}
	return checkNeighbours(filters, place)
}

func (f *filter) start(config *C.weir_config) (err error) {
	if err := f.check(config); err != nil {
		return err
	}
	f.releaseID = claimID(&f.request)
	f.plan.ID = f.request.ID()
	f.log = newLogger("filter", f.plan.ID, runner.Level(max(0, f.instance.log_level)))
	f.handle = cgo.NewHandle(f)
	f.runner, err = f.log.start(f.plan)
	if err == nil && f.head != nil {
		f.widenLaterEmitters()
		f.input, err = newPrivateInput(f)
		f.pressure = newPressure(f.plan.QueueLimit, time.Second)
	}
	if err != nil {
		f.close()
		return err
	}
	f.exporter = newExporter(f.instance.cmt, f.plan)
	f.exporter.update(f.runner.Totals())
	C.flb_filter_set_context(f.instance, C.uintptr_t(f.handle))
	return nil
}

// status turns an error into what the host expects, after logging it.
func (f *filter) status(err error) C.int {
	if err != nil {
		f.log.refuse(err)
		return -1
	}
	return 0
}

// process filters a chunk. What has another tag waits for the tick, a moment
// later: this may be on a coroutine's small stack, with no room for the later filters.
func (f *filter) process(source *C.weir_input, tag, chunk []byte, replace func([]byte)) {
	wait := f.runner.Process(tag, chunk, replace)
	switch {
	case f.input == nil:
		f.exporter.update(f.runner.Totals())
	case f.stopping:
		f.deliverLate()
	default:
		f.feeders.saw(source)
		f.input.timer.fireWithin(wait)
	}
	f.log.flush()
}

// pressureTick is how often a backlog is looked at.
const pressureTick = 50 * time.Millisecond

func (f *filter) tick() {
	f.input.timer.fired()
	defer f.log.flush()
	if f.stopping {
		f.continueStop()
		return
	}
	now := time.Now()
	f.pressure.observe(now, f.input.backlog())
	wait, err := f.runner.Tick(f.sender())
	if err != nil {
		f.runner.Report("results wait, because Fluent Bit did not take them", err)
	}
	f.pressure.delivered(now, f.input.backlog(), f.runner.QueuedBytes() > 0 && (err != nil || f.pressure.blocked()))
	f.feeders.setPaused(now, f.pressure.pausesInputs(now), f.log)
	if f.pressure.needsWatching() {
		wait = min(wait, pressureTick)
	}
	if f.exporter.isStale(now) {
		f.exporter.update(f.runner.Totals())
	}
	f.input.timer.fireWithin(wait)
}

// sender returns nil while results have to wait.
func (f *filter) sender() runner.Send {
	if f.pressure.blocked() {
		return nil
	}
	return f.input.send
}

func (f *filter) resume() {
	f.pressure.pausedByHost = false
	f.input.timer.fireWithin(0)
}

func (f *filter) close() {
	if f.input != nil {
		f.input.close(f.log)
	}
	if f.runner != nil {
		f.runner.Close()
	}
	if f.exporter != nil {
		f.exporter.texts.free()
	}
	f.releaseID()
	f.handle.Delete()
	f.log.flush()
}
