package numericcounter

import (
	"encoding/binary"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

type counter struct {
	*reportSettings
	reader
	limits
	env      operator.Env
	groups   *keyed.Table[tally]
	current  period
	closing  closing
	events   eventIntervals
	result   resultWriter
	sketches *sketches[tally]
	silences silences

	key, restKey, identity []byte
	lastEnd                int64 // of the last record's interval, under clock event
	// fieldWasSeen tells a field that has gone from one that never came, of which the runner warns.
	fieldWasSeen bool
}

func newCounter(s *reportSettings, env operator.Env) *counter {
	groups := keyed.NewTable[tally](env.Budget)
	sketches := &sketches[tally]{table: groups}
	return &counter{
		reportSettings: s, env: env, groups: groups, sketches: sketches,
		reader:   newReader(s.counting, "is not a number; the record is counted as unmatched"),
		limits:   newLimits(env.Budget, len(s.quantiles) > 0 || s.distinctKey != nil),
		current:  period{end: s.endOf(env.Start.Wall), from: env.Start.Uptime, seen: env.Start.Uptime},
		events:   eventIntervals{byEnd: map[int64]*eventInterval{}},
		result:   resultWriter{reportSettings: s, sketches: sketches},
		silences: silences{watches: keyed.NewSideTable[watch](env.Budget)},
	}
}

// endOf returns the end of the interval that holds the given Unix nanoseconds.
func (s *reportSettings) endOf(at int64) int64 { return at - at%int64(s.interval) + int64(s.interval) }

func (c *counter) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	c.advance(now, out)
	s, ok := c.read(r, out)
	if !ok {
		c.current.lacked = true
		return operator.Unused
	}
	c.current.counted, c.fieldWasSeen = true, true
	g := c.groupOf(now, r, out)
	if g.Value.end != 0 && !c.byEventTime {
		c.reportBeforeCounting(now, g, out)
	}
	c.count(g, s)
	return c.fate(out)
}

func (c *counter) count(g *group, s sample) {
	t := &g.Value
	t.counted = true
	t.counts[c.rangeOf(s)] += s.weight
	if s.hash != 0 {
		c.sketches.add(g, &t.distinct, s.hash)
	}
	if !s.isNumber || s.weight == 0 || !c.summary && len(c.quantiles) == 0 && c.top == 0 {
		return
	}
	t.addNumber(s.value, s.weight)
	if len(c.quantiles) > 0 {
		t.sketch.Add(binOf(s.value), s.weight)
		c.groups.Charge(g, t.size())
	}
}

// groupOf finds or makes the record's group, which past the limits is the overflow.
func (c *counter) groupOf(now operator.Now, r *record.Record, out operator.Emitter) *group {
	var end int64
	var tag []byte
	if c.byTag {
		tag = record.TrimTagPrefix(r.Tag, c.removePrefix)
	}
	at := now.Wall
	if c.byEventTime {
		at = c.env.Clock.EventTime(r)
		end = c.endOfEvent(at)
	}
	if c.silentAfter > 0 {
		c.see(now, r, tag, at, out)
	}
	// A chunk has one tag and close times, so without group_by the last group is nearly always the one.
	g := c.groups.LastUsed()
	if g == nil || len(c.groupBy) > 0 || c.byEventTime && g.Value.end != end ||
		c.byTag && !record.IsTagKey(g.Key()[c.intervalKeySize():], tag) {
		g = c.findGroup(now, r, tag, end, out)
	}
	if c.byEventTime && g.Touched != now.Monotonic {
		c.events.byEnd[end].touched = now.Monotonic
	}
	c.groups.Touch(g, now.Monotonic)
	return g
}

// endOfEvent is endOf, without its division for a time in the same interval as the last.
func (c *counter) endOfEvent(at int64) int64 {
	if at >= c.lastEnd || at < c.lastEnd-int64(c.interval) {
		c.lastEnd = c.endOf(at)
	}
	return c.lastEnd
}

func (c *counter) findGroup(now operator.Now, r *record.Record, tag []byte, end int64, out operator.Emitter) *group {
	var missing int
	c.key, missing = c.appendKey(c.appendEnd(record.Reuse(c.key), end), r, tag)
	if missing >= 0 {
		out.Count(operator.MissingKey, 1)
	}
	if g := c.groups.Find(c.key); g != nil {
		return g
	}
	return c.newGroup(now, r, tag, end, out)
}

// appendEnd starts a key with its interval's part.
func (s *reportSettings) appendEnd(key []byte, end int64) []byte {
	if s.byEventTime {
		key = binary.LittleEndian.AppendUint64(key, uint64(end))
	}
	return key
}

func (s *reportSettings) appendKey(key []byte, r *record.Record, tag []byte) (_ []byte, missing int) {
	if s.byTag {
		key = record.AppendTagKey(key, tag)
	}
	return r.AppendKey(key, s.groupBy)
}

// readIdentity leaves the group's tag and values in c.identity, and reports whether they fit in a result.
func (c *counter) readIdentity(r *record.Record, tag []byte) (fits bool) {
	c.identity, fits = msgp.AppendStringFromBytes(record.Reuse(c.identity), tag), true
	for _, field := range c.groupBy {
		value := r.Get(field)
		c.identity, fits = value.Append(c.identity), fits && !value.DeeperThan(record.HostMaxDepth-1)
	}
	return fits && len(c.identity) <= largestIdentity
}

// newGroup makes the group of the key that findGroup has built, or returns the overflow group.
func (c *counter) newGroup(now operator.Now, r *record.Record, tag []byte, end int64, out operator.Emitter) *group {
	switch {
	case !c.readIdentity(r, tag):
		out.Warn("the group_by values of a record are too large or too deeply nested for a result; it is counted in the overflow group")
	case len(c.key) == c.intervalKeySize() || c.makeRoom(now, end, out):
		return c.insert(now, end, c.key, c.identity)
	default:
		out.Warn(limitReached)
	}
	return c.overflowOf(now, end)
}

func (c *counter) overflowKeyOf(end int64) []byte {
	c.restKey = append(c.appendEnd(c.restKey[:0], end), overflowKey...)
	return c.restKey
}

func (c *counter) overflowOf(now operator.Now, end int64) *group {
	if g := c.groups.Find(c.overflowKeyOf(end)); g != nil {
		return g
	}
	return c.insert(now, end, c.restKey, nil)
}

// intervalKeySize returns how many bytes at the start of a key name its interval.
func (s *reportSettings) intervalKeySize() int {
	if s.byEventTime {
		return 8
	}
	return 0
}

func (s *reportSettings) isOverflow(g *group) bool {
	return string(g.Key()[s.intervalKeySize():]) == overflowKey
}

func (c *counter) insert(now operator.Now, end int64, key, identity []byte) *group {
	g := c.groups.Insert(key, now.Monotonic)
	g.Value = tally{counts: make([]float64, len(c.patterns)+1), end: end, distinct: distinct{at: len(identity)}}
	if c.top > 0 {
		if other := c.groups.Find(c.overflowKeyOf(end)); other != nil {
			g.Value.missed = other.Value.missed
		}
	}
	c.groups.Append(g, identity)
	c.groups.Charge(g, g.Value.size())
	if c.byEventTime {
		c.enlist(g)
	}
	return g
}

// makeRoom reports whether a new group fits, after giving up what can go
// without loss: a silent group, or under clock event another interval.
func (c *counter) makeRoom(now operator.Now, end int64, out operator.Emitter) bool {
	size := c.groups.Cost(len(c.key)) + keyed.BufferSize(len(c.identity)) + 8*len(c.patterns)
	for !c.admits(c.groups.Len(), size) {
		idle := c.groups.LeastUsed()
		switch {
		case idle == nil || size > c.room:
			return false
		case !idle.Value.counted:
			c.groups.Remove(idle)
		case c.byEventTime && idle.Value.end != end && idle.Value.end != c.current.end:
			c.reportEvents(now, c.events.byEnd[idle.Value.end], out)
			out.Evicted()
		case c.top == 0 || !c.thin(now, end, out):
			return false
		}
	}
	return true
}

func (c *counter) Due(now operator.Now) time.Duration {
	if c.isClosing() {
		return now.Monotonic
	}
	return min(c.current.due(now, c.interval), c.events.due(), c.silenceDue())
}

func (c *counter) Expire(now operator.Now, out operator.Emitter) {
	if c.isClosing() {
		c.reportClosed(now, out)
		return
	}
	c.advance(now, out)
	if c.events.due() <= now.Monotonic {
		c.expireEvents(now, out)
	} else if c.silenceDue() <= now.Monotonic {
		c.expireSilence(now, out)
	}
}

// Evict reports early when sketches have outgrown max_memory, or when event
// times have opened too many intervals.
func (c *counter) Evict(now operator.Now, out operator.Emitter) bool {
	watches := c.silences.watches
	switch {
	case !c.exceeded(c.groups.Len()) || c.groups.Len()+watches.Len() == 0:
		return false
	case c.groups.Len() == 0: // max_memory has been lowered
		watches.Remove(watches.LastUsed())
		return true
	case c.top > 0 && c.groups.Len() > 2*c.top && c.thin(now, c.groups.LeastUsed().Value.end, out):
		return true
	}
	out.Evicted()
	if c.byEventTime {
		c.reportEvents(now, c.events.byEnd[c.groups.LeastUsed().Value.end], out)
	} else {
		c.reportEarly(now, out)
	}
	return true
}

func (c *counter) Drain(now operator.Now, out operator.Emitter) bool {
	c.advance(now, out)
	if c.groups.Len() == 0 {
		return false
	}
	if c.byEventTime {
		c.reportEvents(now, c.events.byEnd[c.groups.Oldest().Value.end], out)
	} else {
		c.reportEarly(now, out)
	}
	return true
}

func (c *counter) State(now operator.Now, codec *keyed.Codec) {
	c.current.state(now, codec)
	keyed.Int(codec, &c.closing.covered)
	keyed.Bool(codec, &c.closing.early)
	c.groups.State(codec, func(g *group) {
		g.Value.state(codec)
		if c.distinctKey != nil {
			g.Value.distinct.state(codec, g.Data)
		}
		if c.top > 0 {
			keyed.Float(codec, &g.Value.missed)
		}
		if codec.Restoring() {
			codec.Require(len(g.Value.counts) == len(c.patterns)+1 && len(g.Key()) >= c.intervalKeySize())
			c.groups.Charge(g, g.Value.size())
		}
	})
	c.silenceState(codec)
	if codec.Restoring() && c.byEventTime {
		for g := range c.groups.View() {
			c.enlist(g)
		}
	}
}
