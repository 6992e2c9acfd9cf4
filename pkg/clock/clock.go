// Package clock is all the time that operators have: the real time, and the time of events as
// records tell it. It is the same in Fluent Bit and in weir run, and alone decides when a timestamp is believed.
package clock

import (
	"slices"
	"time"

	"weir/pkg/record/eventtime"
)

// Now is one instant in each of the clocks that operators use.
type Now struct {
	// Wall is Unix nanoseconds. It stamps results and aligns intervals, and may jump.
	Wall int64
	// Monotonic measures timeouts. It never jumps, and stands still while no record can
	// arrive: the instance is stopped, all its inputs are paused, or the process is frozen.
	Monotonic time.Duration
	// Uptime measures rates. It never jumps, and stands still only while the instance is stopped.
	Uptime time.Duration
}

const (
	// frozenAfter is how late a tick must be to mean that the process was frozen.
	frozenAfter = 250 * time.Millisecond
	// leastProgress is what a late tick still counts, so that timeouts pass on a host that is always late.
	leastProgress = 50 * time.Millisecond
)

// Settings is what a clock is made with.
type Settings struct {
	// Real is time.Now, but in tests.
	Real func() time.Time
	// Punctual hosts tick when they are asked to, so a tick that is late means a frozen process.
	Punctual bool
	// Field reads time_field, if there is one. With Replays, the monotonic clock and the uptime follow it.
	Field   *eventtime.Reader
	Replays bool
}

// Clock is one instance's.
type Clock struct {
	Settings
	// Expected is how soon the host was asked to tick.
	Expected time.Duration
	// Current is the input whose chunk is being taken, or nil.
	Current *Input

	last   time.Time
	now    Now
	inputs []*Input
	// standstills is when the monotonic clock stood still. anyStalled is true once it has gone on beside a paused input.
	standstills pauses
	anyStalled  bool
	replay      replay
}

// Input is what the clock knows of one that feeds the instance.
type Input struct {
	// Bit stands for it in the groups that it has touched.
	Bit uint32
	// Used is true once the operator has had a use for one of its records.
	Used   bool
	paused bool
	stalls pauses // in which other inputs went on
}

// New returns a clock that starts at a saved instant, so that time spent stopped counts toward nothing.
func New(settings Settings, saved Now) *Clock {
	settings.Replays = settings.Replays && settings.Field != nil
	c := &Clock{Settings: settings, Expected: time.Second, last: settings.Real()}
	c.now = Now{Wall: c.last.UnixNano(), Monotonic: saved.Monotonic, Uptime: saved.Uptime}
	c.replay = replay{monotonic: saved.Monotonic, idleSince: c.now.Wall}
	if 0 < saved.Wall && saved.Wall < c.now.Wall {
		c.standstills.add(pause{from: saved.Wall, to: c.now.Wall}) // what was logged meanwhile is stamped only now
	}
	return c
}

// Enter begins a chunk of an input. Leave ends it.
func (c *Clock) Enter(in *Input) {
	c.Current = in
	c.meet(in)
}

func (c *Clock) meet(in *Input) {
	if in.Bit == 0 {
		in.Bit = 1 << (len(c.inputs) % 32)
		c.inputs = append(c.inputs, in)
	}
}

// Leave ends a chunk.
func (c *Clock) Leave() { c.Current, c.replay.idleSince = nil, c.now.Wall }

// SetPaused says whether the host refuses an input's records. It pauses one at the end of
// a chunk, which is when the clock was last read, so the time since then counts as paused.
func (c *Clock) SetPaused(in *Input, paused bool) {
	c.meet(in)
	in.paused = true
	c.Read()
	in.paused = paused
}

// Read moves the clock to the present.
func (c *Clock) Read() {
	at := c.Real()
	passed := at.Sub(c.last)
	var paused, running bool
	for _, in := range c.inputs {
		paused, running = paused || in.Used && in.paused, running || in.Used && !in.paused
	}
	counted := passed
	switch {
	case paused && !running:
		counted = 0
	case c.Punctual && passed > c.Expected+frozenAfter:
		counted = leastProgress
	}
	if counted < passed {
		c.standstills.add(pause{from: c.now.Wall, to: at.UnixNano()})
	} else if slices.ContainsFunc(c.inputs, func(in *Input) bool { return in.paused }) {
		c.stall(pause{from: c.now.Wall, to: at.UnixNano(), monotonic: c.now.Monotonic, length: passed})
	}
	c.last = at
	c.now = Now{Wall: at.UnixNano(), Monotonic: c.now.Monotonic + counted, Uptime: c.now.Uptime + passed}
}

// Now returns the time of the last Read or, in a replay, of the last record.
func (c *Clock) Now() Now {
	if c.Replays { // a file is never paused
		return Now{Wall: c.now.Wall, Monotonic: c.replay.monotonic, Uptime: c.replay.monotonic}
	}
	return c.now
}

// Running returns how long the instance has really run, also in a replay.
func (c *Clock) Running() time.Duration { return c.now.Uptime }

func (c *Clock) stall(p pause) {
	c.anyStalled = true
	for _, in := range c.inputs {
		if in.paused {
			in.stalls.add(p)
		}
	}
}

// AnyStalled reports whether Stalled may return more than 0.
func (c *Clock) AnyStalled() bool { return c.anyStalled }

// Stalled returns how long any of these inputs has been paused since then, while others went on.
func (c *Clock) Stalled(inputs uint32, since time.Duration) (longest time.Duration) {
	for _, in := range c.inputs {
		if in.Bit&inputs != 0 {
			longest = max(longest, in.stalls.since(since))
		}
	}
	return longest
}
