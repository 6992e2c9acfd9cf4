package fluentbit

// #include "host.h"
import "C"

import (
	"time"

	"golang.org/x/sys/unix"

	"weir/pkg/runner"
)

// How a stop or a reload goes. The engine pauses every input, and then checks
// at each whole second of the monotonic clock whether anything is pending; if
// not, it ends. cb_exit comes after that, and a timer may not fire before it.
// So the filter delivers inside its private input's cb_pause.

const (
	// lateInputMargin is how long a threaded input's last records may take to reach the filters.
	lateInputMargin = 400 * time.Millisecond
	// stopTick is how often late records are flushed during the grace period.
	stopTick = 20 * time.Millisecond
)

func (f *filter) pause() {
	switch state := f.engine.state; {
	case state.is_running == 0: // the last call, just before cb_exit
	case state.is_shutting_down == 0:
		f.pressure.pausedByHost = true
	case f.stopping || f.input.appending:
		// Fluent Bit 3.2 pauses again each second, and rewrite_tag may do so from inside our own append.
		f.stopping = true
		f.input.timer.fireWithin(0)
	default:
		f.beginStop()
	}
}

func (f *filter) beginStop() {
	waitOutImminentCheck()
	f.engine.liftEmitterLimits()
	C.flb_input_chunk_ring_buffer_collector(f.engine.config, nil) // what threaded inputs have queued
	f.stopping = true
	f.continueStop()
	f.log.flush()
	waitOutImminentCheck() // delivering or saving may have taken most of a second
}

// continueStop delivers or saves what has come since the last call, and has the engine send it on.
func (f *filter) continueStop() {
	f.pressure.observe(time.Now(), f.input.backlog())
	if err := f.runner.Stop(f.senderAtStop()); err != nil {
		f.runner.Report("Fluent Bit did not take the results of the stop", err)
	}
	f.engine.restartEmitters()
	C.flb_engine_flush(f.engine.config, nil)
	f.input.timer.fireWithin(stopTick)
}

// deliverLate hands over the results of a chunk that came after the pause,
// since the engine may end before the next tick unless it sees them pending.
func (f *filter) deliverLate() {
	_ = f.runner.Deliver(f.senderAtStop()) // the tick tries again, and reports a failure
	f.input.timer.fireWithin(0)
}

// senderAtStop ignores back-pressure, unless what waits can be saved instead.
func (f *filter) senderAtStop() runner.Send {
	if f.pressure.choked && f.runner.Saves() {
		return nil
	}
	return f.input.send
}

// waitOutImminentCheck makes sure that the engine's first check, whose timer
// it sets after the pause, is at least lateInputMargin away.
func waitOutImminentCheck() {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) != nil {
		return
	}
	if left := time.Second - time.Duration(now.Nsec); left < lateInputMargin {
		time.Sleep(left + time.Millisecond)
	}
}
