package fluentbit

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// How a stop or a reload goes. The engine pauses every input, and then checks at each whole second
// of the monotonic clock whether anything is pending; if not, it ends. cb_exit comes after that,
// and a timer may not fire before it. So the filter starts delivering inside its private input's
// cb_pause, and has something pending at each check until it is done.

const (
	// lateInputMargin is how long a threaded input's last records may take to reach the filters.
	lateInputMargin = 400 * time.Millisecond
	// lateTickMargin is how late a tick may be without the engine's check coming first.
	lateTickMargin = 100 * time.Millisecond
	// stopTick is how often late records are flushed during the grace period.
	stopTick = 20 * time.Millisecond
)

type stopState struct {
	outBefore     int64       // what had left when the stop began
	droppedBefore abi.Dropped // and what the outputs had given up on
	unfinished    bool
	extendedAt    time.Time
	published     int64 // the records that a metric had used when it was last sent
}

// Stop is called when the engine has paused the inputs. Fluent Bit 3.2 does that again each second.
func (d *delivery) Stop() {
	if d.stopping.Load() {
		d.timer.fireWithin(0)
		return
	}
	waitOutCheck(lateInputMargin)
	d.site.Engine.DrainEmitters()
	d.site.Engine.DrainThreadedInputs()
	if !d.met {
		d.meetPipeline()
	}
	d.stop.outBefore = d.runner.Totals().Out
	if d.keepsState {
		d.stop.droppedBefore = d.site.Engine.Dropped()
	}
	d.courier.beginStop(d.maxMemory)
	d.stopping.Store(true)
	d.continueStop()
	d.log.flush()
	waitOutCheck(lateInputMargin) // delivering or saving may have taken most of a second
}

// continueStop delivers or saves what has come since the last call, and has the engine send it on.
func (d *delivery) continueStop() {
	for _, f := range d.courier.feeders {
		if f.input.Threaded() && f.input.Paused() {
			d.site.Engine.DrainPaused(f.input) // the host would drop its queue, which may have the rest of open groups, or results
		}
	}
	d.beginRound(time.Now())
	if d.stop.unfinished && waitOutCheck(lateTickMargin) {
		d.courier.stopWaiting() // the check is next in the engine's loop, and must find this round's chunks
	}
	d.courier.canSave = d.runner.Saves()
	err := d.runner.Stop(d.courier.send)
	if err != nil && !errors.Is(err, runner.ErrLater) {
		d.runner.Report("Fluent Bit did not take the results of the stop", err)
	}
	d.site.Engine.DrainEmitters()
	if d.publisher != nil {
		d.publishAtStop()
	}
	d.site.Engine.Flush()
	d.stop.unfinished = errors.Is(err, runner.ErrLater) && !d.runner.Saves()
	if d.stop.unfinished {
		d.extendGrace()
		d.timer.fireWithin(0)
	} else {
		d.timer.fireWithin(stopTick)
	}
}

// extendGrace gives back each second in which healthy outputs were still working through what the
// filter held. Without Weir they would have had those records before the stop.
func (d *delivery) extendGrace() {
	if d.courier.flowing() && time.Since(d.stop.extendedAt) >= time.Second {
		d.stop.extendedAt = time.Now()
		d.site.Engine.ExtendGrace()
	}
}

// Leave is called when the grace period is over, or a start has failed. What an output is still working on may yet
// arrive, so it says that results are lost only if an output has failed to take them.
func (d *delivery) Leave() {
	if d.stop.droppedBefore != nil && d.runner.Confirm(lastReview[abi.Input](d.site.Engine.DroppingSince(d.stop.droppedBefore))) {
		return // the runner says what stays in the journal
	}
	released := d.runner.Totals().Out - d.stop.outBefore
	for _, f := range d.courier.everyFeeder() {
		if _, retrying := f.input.Tasks(); f.usedAtStop && !f.Durable && retrying > 0 {
			d.log.log(runner.Error, fmt.Sprintf("lost at exit, since an output did not take them in the grace period: "+
				"up to %d results of the stop; a storage.path would have kept them", released))
			return
		}
	}
}

// waitOutCheck sleeps past the next whole second if that is nearer than margin, and reports whether it did.
func waitOutCheck(margin time.Duration) bool {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) != nil {
		return false
	}
	left := time.Second - time.Duration(now.Nsec)
	if left < margin {
		time.Sleep(left + time.Millisecond)
	}
	return left < margin
}
