package numericcounter

import (
	"fmt"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// period is the interval that the wall clock is in. Under clock arrival, it is the one being counted.
type period struct {
	end int64 // Unix nanoseconds
	// The counts cover the uptime since from. seen is the last known to be inside the interval.
	from, seen      time.Duration
	counted, lacked bool // whether a record had the field, and whether one did not
}

// closing describes the groups whose interval has ended under clock arrival, and
// whose results are still to be made. They are the oldest groups, and have an end.
type closing struct {
	covered time.Duration
	early   bool // a stop or a limit cut the interval short, so its groups are forgotten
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
	// Uptime stands still from a save to the restore, whatever the wall clock does.
	seen := max(p.seen, now.Uptime-max(0, time.Duration(now.Wall-p.end)))
	keyed.Int(codec, &seen)
	if codec.Restoring() {
		p.seen = seen
	}
}

// advance reports the current interval if it has ended.
func (c *counter) advance(now operator.Now, out operator.Emitter) {
	p := &c.current
	if now.Wall < p.end {
		p.seen = now.Uptime
		if p.end-now.Wall > int64(c.interval)+int64(time.Second) {
			p.end = c.endOf(now.Wall) // the wall clock was set back
		}
		return
	}
	if c.isClosing() {
		// The host has not yet taken the interval before, so this one runs on into the next.
		p.end, p.seen = c.endOf(now.Wall), now.Uptime
		return
	}
	c.warnIfFieldIsGone(out)
	// If the process was frozen past the end, the time since belongs to the
	// next interval, as do the records that queued up meanwhile.
	ended := max(p.seen, now.Uptime-time.Duration(now.Wall-p.end))
	if !c.byEventTime {
		c.closeWhole(now, ended-p.from, out)
	}
	*p = period{end: c.endOf(now.Wall), from: ended, seen: now.Uptime}
}

// closeWhole ends an interval at its end. A silent group is reported once, with zeros.
func (c *counter) closeWhole(now operator.Now, covered time.Duration, out operator.Emitter) {
	if c.top > 0 {
		c.reportTop(now, 0, c.current.end, covered, out)
		return
	}
	if !c.byTag && len(c.groupBy) == 0 && c.groups.Len() == 0 {
		c.insert(now, 0, nil, []byte(emptyTag))
	}
	c.closing = closing{covered: covered}
	for g := range c.groups.All() {
		g.Value.end = c.current.end
	}
	if !out.Full() {
		c.reportClosed(now, out)
	}
}

// emptyTag is the identity of the one group of aggregate all.
const emptyTag = "\xa0"

// reportEarly reports a piece of what has been counted so far, and forgets those groups.
func (c *counter) reportEarly(now operator.Now, out operator.Emitter) {
	if !c.isClosing() {
		c.closing = closing{covered: now.Uptime - c.current.from, early: true}
		if c.current.from = now.Uptime; c.top > 0 {
			c.reportTop(now, 0, now.Wall, c.closing.covered, out)
		}
		for g := range c.groups.All() {
			g.Value.end = now.Wall
			if !g.Value.counted {
				c.groups.Remove(g)
			}
		}
	}
	c.reportClosed(now, out)
}

func (c *counter) isClosing() bool {
	oldest := c.groups.Oldest()
	return oldest != nil && oldest.Value.end != 0 && !c.byEventTime
}

// reportClosed reports the groups whose interval has ended, until enough results wait for the host.
func (c *counter) reportClosed(now operator.Now, out operator.Emitter) {
	for more := true; more && c.isClosing(); more = c.result.wantsMore(out) {
		g := c.groups.Oldest()
		c.result.add(g, g.Value.end, c.closing.covered, out)
		if c.closing.early || !g.Value.counted {
			c.groups.Remove(g)
		} else {
			c.reopen(now, g)
		}
	}
	c.result.flush(out)
}

// reportBeforeCounting makes the result of a closed group that a record of the next interval needs.
func (c *counter) reportBeforeCounting(now operator.Now, g *group, out operator.Emitter) {
	c.result.add(g, g.Value.end, c.closing.covered, out)
	c.result.flush(out)
	c.reopen(now, g)
}

func (c *counter) reopen(now operator.Now, g *group) {
	if g.Value.reset(); c.distinctKey != nil {
		c.sketches.reset(g, &g.Value.distinct)
	}
	c.groups.Charge(g, g.Value.size())
	c.groups.Renew(g, now.Monotonic)
}

func (c *counter) warnIfFieldIsGone(out operator.Emitter) {
	if c.current.lacked && !c.current.counted && c.fieldWasSeen {
		out.Warn(fmt.Sprintf("no record of a whole interval had the field %q, which earlier records had; check the parser", c.countKey.Source))
	}
}
