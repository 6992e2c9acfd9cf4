package fluentbit

import (
	"errors"
	"slices"
	"time"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// How a stop or a reload goes. The engine pauses every input, and then checks once a second whether anything
// is pending; if not, or after the grace period, it ends. cb_exit comes after that. So the filter starts
// delivering inside its private input's cb_pause, and anchors the engine until it is done.

const (
	// lateInputMargin is how long a threaded input's last records may take to reach the filters.
	lateInputMargin = 400 * time.Millisecond
	// relayMargin is how long a later filter may take to anchor the engine for what this one has given it.
	relayMargin = 50 * time.Millisecond
	// stopTick is how often late records are flushed during the grace period.
	stopTick = 20 * time.Millisecond
	// leastGrace, in seconds, leaves the outputs a whole one for each chunk, wherever the engine's checks fall.
	leastGrace = 3
	// longestStop, in seconds, is what a supervisor is told to wait for. It fixes that before it passes a signal on.
	longestStop = 3600
)

type stopState struct {
	grace int // as it was configured
	// anchoredUntil keeps the engine even if nothing is pending.
	began, anchoredUntil time.Time
	out                  int64 // the results that had left at the last round
	// taken is the records that all outputs had delivered at takenAt.
	taken   int
	takenAt time.Time
	// handsOver is true in a reload that will start this plugin again, and abandoned once it has stopped waiting.
	handsOver, abandoned bool
	published            int64 // the records that a metric had used when it was last sent
	// The host tells its supervisor of the grace period just after the start, so the filter does so a few times after that.
	warnAt   time.Time
	warnings int
}

// warnSupervisor returns how soon it is to be called again.
func (d *driver) warnSupervisor(now time.Time) time.Duration {
	const most, first = 4, 20 * time.Millisecond
	s := &d.stop
	if s.warnings == most || d.plan.Traits().InPlace {
		return time.Hour
	}
	if !now.Before(s.warnAt) {
		d.site.Engine.TellSupervisor(longestStop)
		s.warnAt, s.warnings = now.Add(first<<(3*s.warnings)), s.warnings+1
	}
	return s.warnAt.Sub(now)
}

// Stop is called when the engine has paused the inputs. Fluent Bit 3.2 does that again each second.
func (d *driver) Stop() {
	if d.stopping.Load() {
		d.timer.fireWithin(0)
		return
	}
	engine := d.site.Engine
	engine.DrainEmitters()
	engine.DrainThreadedInputs()
	d.stop.began = time.Now()
	if slices.ContainsFunc(engine.Inputs(), abi.Input.Threaded) {
		d.stop.anchoredUntil = d.stop.began.Add(lateInputMargin)
	}
	if engine.Reloading() && !d.plan.Traits().InPlace {
		engine.TellSupervisor(longestStop)
	}
	setGCPercent(stopGCPercent)
	d.stop.handsOver = engine.Reloading() && (d.site.Filter.IsProcessor() || hasSuccessor())
	d.runner.BeginStop(d.stop.handsOver)
	d.stopping.Store(true)
	d.continueStop()
	d.log.flush()
}

// continueStop delivers or saves what has come since the last call, and has the engine send it on.
func (d *driver) continueStop() {
	engine, s := d.site.Engine, &d.stop
	for _, f := range d.feeders {
		if f.threaded && f.input.Paused() {
			engine.DrainPaused(f.input) // the host would drop its queue, which may have the rest of open groups, or results
		}
	}
	d.meetPipeline()
	step, waits := d.runner.Stop, d.pipeline.awaitsEarlier()
	if waits {
		step = d.runner.Tick
	}
	ready, err := d.round(step)
	if err != nil && !errors.Is(err, runner.ErrLater) {
		d.runner.Report("Fluent Bit did not take the results of the stop", err)
	}
	engine.DrainEmitters()
	if d.publisher != nil {
		d.publishAtStop()
	}
	engine.Flush()

	now := time.Now()
	if out := d.runner.Totals().Out; out != s.out && len(d.pipeline.next) > 0 && s.anchoredUntil.Sub(now) < relayMargin {
		s.out, s.anchoredUntil = out, now.Add(relayMargin)
	}
	d.private.Peer.Set(peerSettled, !waits && !ready.Flowing)
	d.private.Anchor(waits || ready.Pending || now.Before(s.anchoredUntil))
	if ready.Pending {
		d.keepPatience(now, ready.Idle, waits)
	}
	if s.abandoned {
		d.tracker.withdraw(d.runner.CanRecall)
	}
	if ready.Flowing {
		d.timer.fireWithin(0)
	} else {
		d.timer.fireWithin(stopTick)
	}
}

// keepPatience starts the grace period again whenever an output has taken something: it would have had the filter's
// results before the stop without Weir, and they may now wait behind other chunks. A reload has no grace period, but
// must not wait for ever for results that a new instance can send.
func (d *driver) keepPatience(now time.Time, idle time.Duration, waits bool) {
	s, grace := &d.stop, max(d.stop.grace, leastGrace)
	taken := 0
	for _, output := range d.pipeline.outputs {
		taken += output.Taken()
	}
	if taken != s.taken {
		s.taken, s.takenAt = taken, now
	}
	idle = min(idle, now.Sub(s.takenAt))
	d.site.Engine.ExtendGrace(int((now.Sub(s.began)-max(0, idle))/time.Second) + grace)
	if s.handsOver && d.site.Engine.Grace() < 0 && !waits && idle >= time.Duration(grace)*time.Second {
		s.abandoned = true
		d.runner.Abandon()
	}
}

// Leave is called when the grace period is over, or a start has failed. It is the last time that the host's chunks can be seen.
func (d *driver) Leave() {
	if d.stopping.Load() {
		d.runner.Advance(d.tracker.poll(d.site.Engine))
	}
}
