package runner

import (
	"slices"
	"sort"
	"time"

	"weir/pkg/operator"
)

const (
	// frozenAfter is how late a tick must be to mean that the process was frozen.
	frozenAfter = 250 * time.Millisecond
	// leastProgress is what a late tick still counts, so that timeouts pass on a host that is always late.
	leastProgress = 50 * time.Millisecond
	// stampSlack is how far inside a pause the records on either side of it may be stamped.
	stampSlack = time.Second
	// mostPauses bounds the memory of pauses. The older half is forgotten.
	mostPauses = 4096
)

// clocks gives operators their time. The monotonic clock leaves out the time in which records
// could not arrive, so that a source is only ever quiet by its own doing.
type clocks struct {
	real func() time.Time
	last time.Time
	now  operator.Now

	paused bool
	// punctual hosts tick when they are asked to, and expected is how soon that was.
	punctual bool
	expected time.Duration
	pauses   []pause
}

// pause is a span of Unix nanoseconds in which the monotonic clock stood still.
type pause struct{ from, to int64 }

// resume starts from saved values, so that time spent stopped counts toward nothing.
func (c *clocks) resume(monotonic, uptime time.Duration) {
	c.last, c.expected = c.real(), longestWait
	c.now = operator.Now{Wall: c.last.UnixNano(), Monotonic: monotonic, Uptime: uptime}
}

func (c *clocks) read() operator.Now {
	at := c.real()
	passed := at.Sub(c.last)
	counted := passed
	switch {
	case c.paused:
		counted = 0
	case c.punctual && passed > c.expected+frozenAfter:
		counted = leastProgress
	}
	if counted < passed {
		c.notePause(c.now.Wall, at.UnixNano())
	}
	c.last = at
	c.now = operator.Now{Wall: at.UnixNano(), Monotonic: c.now.Monotonic + counted, Uptime: c.now.Uptime + passed}
	return c.now
}

func (c *clocks) notePause(from, to int64) {
	last := len(c.pauses) - 1
	switch {
	case last >= 0 && c.pauses[last].to == from:
		c.pauses[last].to = to
	case last >= 0 && c.pauses[last].to > from: // the wall clock was set back
		c.pauses = append(c.pauses[:0], pause{from, to})
	default:
		c.pauses = append(c.pauses, pause{from, to})
	}
	if len(c.pauses) > mostPauses {
		c.pauses = slices.Delete(c.pauses, 0, mostPauses/2)
	}
}

// gap returns the time between two records' timestamps, less the pauses between them. An input that
// stamps records as it reads them has none inside a pause. Where one is, the stamps are the records' own.
func (c *clocks) gap(earlier, later int64) time.Duration {
	gap := later - earlier
	first := sort.Search(len(c.pauses), func(i int) bool { return c.pauses[i].from >= earlier-int64(stampSlack) })
	for _, p := range c.pauses[first:] {
		if p.to > later+int64(stampSlack) {
			break
		}
		gap -= max(0, min(p.to, later)-max(p.from, earlier))
	}
	return time.Duration(gap)
}
