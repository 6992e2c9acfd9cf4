package numericcounter

import (
	"slices"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// period is the interval that the wall clock is in. Under clock arrival, it is the one being counted.
type period struct {
	end int64 // Unix nanoseconds
	// The counts cover the monotonic time since from. seen is the last known to be inside the interval.
	from, seen      time.Duration
	counted, lacked bool // whether a record had the field, and whether one did not
}

func (p *period) due(now operator.Now, interval time.Duration) time.Duration {
	// After the wall clock is set back, the end is found again within an interval.
	return now.Monotonic + min(time.Duration(p.end-now.Wall), interval)
}

func (p *period) state(now operator.Now, codec *keyed.Codec) {
	keyed.Int(codec, &p.end)
	keyed.Int(codec, &p.from)
	keyed.Bool(codec, &p.counted)
	keyed.Bool(codec, &p.lacked)
	// The monotonic clock stands still from a save to the restore, whatever the wall clock does.
	seen := max(p.seen, now.Monotonic-max(0, time.Duration(now.Wall-p.end)))
	keyed.Int(codec, &seen)
	if codec.Restoring() {
		p.seen = seen
	}
}

// advance reports the current interval if it has ended.
func (c *counter) advance(now operator.Now, out operator.Emitter) {
	p := &c.current
	if now.Wall < p.end {
		p.seen = now.Monotonic
		if p.end-now.Wall > int64(c.interval)+int64(time.Second) {
			p.end = c.endOf(now.Wall) // the wall clock was set back
		}
		return
	}
	c.warnIfNeverSeen(out)
	// If the process was frozen past the end, the time since belongs to the
	// next interval, as do the records that queued up meanwhile.
	ended := max(p.seen, now.Monotonic-time.Duration(now.Wall-p.end))
	if !c.byEventTime() {
		c.reportWhole(now, ended-p.from, out)
	}
	*p = period{end: c.endOf(now.Wall), from: ended, seen: now.Monotonic}
}

// reportWhole reports an interval that has ended. A silent group is reported once, with zeros.
func (c *counter) reportWhole(now operator.Now, covered time.Duration, out operator.Emitter) {
	if !c.byTag() && len(c.groupBy) == 0 && c.groups.Len() == 0 {
		c.key, c.identity = c.key[:0], append(c.identity[:0], emptyTag...)
		c.insert(now, 0)
	}
	c.result.write(c.groups.All(), c.current.end, covered, out)
	for g := range c.groups.All() {
		if !g.Value.counted {
			c.groups.Remove(g)
			continue
		}
		g.Value.reset()
		c.groups.Charge(g, g.Value.size())
	}
}

// emptyTag is the identity of the one group of aggregate all.
const emptyTag = "\xa0"

// reportPart reports what the interval has counted so far, and forgets every group.
func (c *counter) reportPart(now operator.Now, out operator.Emitter) {
	counted := slices.DeleteFunc(slices.Collect(c.groups.All()), func(g *group) bool { return !g.Value.counted })
	c.result.write(slices.Values(counted), now.Wall, now.Monotonic-c.current.from, out)
	for g := range c.groups.All() {
		c.groups.Remove(g)
	}
	c.current.from = now.Monotonic
}

func (c *counter) warnIfNeverSeen(out operator.Emitter) {
	if c.current.lacked && !c.current.counted {
		out.Warn(c.neverSeen)
	}
	c.current.lacked = false
}
