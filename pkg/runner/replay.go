package runner

import (
	"slices"
	"time"
)

// replayClock is the monotonic clock of an instance that reads a file with
// time_field. It moves with the event times, as the real clock would have in a
// live stream, however fast the file is read.
type replayClock struct {
	monotonic time.Duration
	// streams is the event time that monotonic stands for in each stream, the last used first. A stream
	// is the records of one file or of hosts whose clocks agree, so that a switch between them takes no time.
	streams []int64
	wall    int64 // when the clock last had a record or a tick
}

const (
	// longestStep and latestMonotonic keep stray dates from running the clock over.
	longestStep     = 30 * 24 * time.Hour
	latestMonotonic = time.Duration(1 << 62)
	// newStreamBehind is how far back a time must be to start a new stream. Less is a late record.
	newStreamBehind = time.Hour
	mostStreams     = 32
	// liveWithin is how near the real time event times are when the input is live.
	liveWithin = time.Minute
)

// observe moves the clock to a record's event time, and returns it.
func (c *replayClock) observe(at int64) time.Duration {
	latest := at
	if own := c.streamOf(at); own >= 0 {
		c.advance(min(time.Duration(max(0, at-c.streams[own])), longestStep))
		latest = max(at, c.streams[own])
		c.streams = slices.Delete(c.streams, own, own+1)
	}
	c.streams = slices.Insert(c.streams[:min(len(c.streams), mostStreams-1)], 0, latest)
	return c.monotonic
}

// streamOf returns the stream whose time is nearest, of those that an event time is not far behind, or -1.
func (c *replayClock) streamOf(at int64) int {
	nearest, least := -1, time.Duration(0)
	for i, latest := range c.streams {
		if step := time.Duration(at - latest); step >= -newStreamBehind && (nearest < 0 || step.Abs() < least) {
			nearest, least = i, step.Abs()
		}
	}
	return nearest
}

func (c *replayClock) advance(step time.Duration) {
	c.monotonic = min(c.monotonic+step, latestMonotonic)
	for i := range c.streams {
		c.streams[i] += int64(step)
	}
}

// idleUntil lets the real time pass that went by without a record.
func (c *replayClock) idleUntil(wall int64) {
	c.advance(time.Duration(max(0, wall-c.wall)))
	c.wall = wall
}

// Replaying reports whether the instance is reading old records by their event
// times. While more are at hand it should not be ticked: one key's timestamps
// would then close another's group.
func (r *Runner) Replaying() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.replay != nil && len(r.replay.streams) > 0 && time.Duration(r.now.Wall-r.replay.streams[0]).Abs() > liveWithin
}
