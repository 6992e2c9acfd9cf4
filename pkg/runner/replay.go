package runner

import "time"

// replayClock is the monotonic clock of an instance that reads a file with
// time_field. It moves with the event times, as the real clock would have in a
// live stream, however fast the file is read.
type replayClock struct {
	monotonic time.Duration
	latest    int64 // the event time that monotonic stands for
	started   bool
	wall      int64 // when the clock last had a record or a tick
}

const (
	// longestStep and latestMonotonic keep stray dates from running the clock over.
	longestStep     = 30 * 24 * time.Hour
	latestMonotonic = time.Duration(1 << 62)
	// newStreamBehind is how far back a time must be to start a new stream. Less is a late record.
	newStreamBehind = time.Hour
	// liveWithin is how near the real time event times are when the input is live.
	liveWithin = time.Minute
)

// observe moves the clock to a record's event time, and returns it.
func (c *replayClock) observe(at int64) time.Duration {
	switch step := time.Duration(at - c.latest); {
	case !c.started || step < -newStreamBehind:
		c.latest, c.started = at, true
	case step > 0:
		c.latest, c.monotonic = at, min(c.monotonic+min(step, longestStep), latestMonotonic)
	}
	return c.monotonic
}

// idleUntil lets the real time pass that went by without a record.
func (c *replayClock) idleUntil(wall int64) {
	idle := max(0, wall-c.wall)
	c.wall, c.latest, c.monotonic = wall, c.latest+idle, c.monotonic+time.Duration(idle)
}

// Replaying reports whether the instance is reading old records by their event
// times. While more are at hand it should not be ticked: one key's timestamps
// would then close another's group.
func (r *Runner) Replaying() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.replay != nil && r.replay.started && time.Duration(r.now.Wall-r.replay.latest).Abs() > liveWithin
}
