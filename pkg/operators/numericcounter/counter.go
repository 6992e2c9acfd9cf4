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
	*settings
	reader
	env     operator.Env
	groups  *keyed.Table[tally]
	current period
	closing closing
	events  eventIntervals
	result  resultWriter

	key, identity []byte
	lastEnd       int64 // of the last record's interval, under clock event
	// fieldWasSeen tells a field that has gone from one that never came, of which the runner warns.
	fieldWasSeen bool
}

func newCounter(s *settings, env operator.Env) *counter {
	return &counter{
		settings: s, env: env,
		reader:  newReader(s, "is not a number; the record is counted as unmatched"),
		groups:  keyed.NewTable[tally](env.Budget),
		current: period{end: s.endOf(env.Start.Wall), from: env.Start.Uptime, seen: env.Start.Uptime},
		events:  eventIntervals{byEnd: map[int64]*eventInterval{}},
		result:  resultWriter{settings: s},
	}
}

// endOf returns the end of the interval that holds the given Unix nanoseconds.
func (s *settings) endOf(at int64) int64 { return at - at%int64(s.interval) + int64(s.interval) }

func (c *counter) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	c.advance(now, out)
	s, ok := c.read(r, out)
	if !ok {
		c.current.lacked = true
		return operator.Unused
	}
	c.current.counted, c.fieldWasSeen = true, true
	g := c.groupOf(now, r, out)
	if g.Value.end != 0 && !c.byEventTime() {
		c.reportBeforeCounting(now, g, out)
	}
	c.count(g, s)
	return c.fate(out)
}

func (c *counter) count(g *group, s sample) {
	t := &g.Value
	t.counted = true
	t.counts[c.rangeOf(s)] += s.weight
	if !s.isNumber || s.weight == 0 || !c.summary && len(c.quantiles) == 0 {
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
	if c.byTag() {
		tag = record.TrimTagPrefix(r.Tag, c.removePrefix)
	}
	if c.byEventTime() {
		end = c.endOfEvent(c.env.EventTime(r))
	}
	// A chunk has one tag and close times, so without group_by the last group is nearly always the one.
	g := c.groups.LastUsed()
	if g == nil || len(c.groupBy) > 0 || c.byEventTime() && g.Value.end != end ||
		c.byTag() && !record.IsTagKey(g.Key()[c.intervalKeySize():], tag) {
		g = c.findGroup(now, r, tag, end, out)
	}
	if c.byEventTime() && g.Touched != now.Monotonic {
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
	c.key = record.Reuse(c.key)
	if c.byEventTime() {
		c.key = binary.LittleEndian.AppendUint64(c.key, uint64(end))
	}
	if c.byTag() {
		c.key = record.AppendTagKey(c.key, tag)
	}
	var missing int
	c.key, missing = r.AppendKey(c.key, c.groupBy)
	if missing >= 0 {
		out.Count(operator.MissingKey, 1)
	}
	if g := c.groups.Find(c.key); g != nil {
		return g
	}
	return c.newGroup(now, r, tag, end, out)
}

// newGroup makes the group of the key that findGroup has built, or returns the overflow group.
func (c *counter) newGroup(now operator.Now, r *record.Record, tag []byte, end int64, out operator.Emitter) *group {
	c.identity = msgp.AppendStringFromBytes(record.Reuse(c.identity), tag)
	tooDeep := false
	for _, field := range c.groupBy {
		value := r.Get(field)
		c.identity = value.Append(c.identity)
		tooDeep = tooDeep || value.DeeperThan(record.HostMaxDepth-1)
	}
	switch {
	case tooDeep || len(c.identity) > largestIdentity:
		out.Warn("the group_by values of a record are too large or too deeply nested for a result; it is counted in the overflow group")
	case len(c.key) == c.intervalKeySize() || c.makeRoom(now, end, out):
		return c.insert(now, end)
	default:
		out.Warn(limitReached)
	}
	c.key, c.identity = append(c.key[:c.intervalKeySize()], overflowKey...), c.identity[:0]
	if g := c.groups.Find(c.key); g != nil {
		return g
	}
	return c.insert(now, end)
}

const limitReached = "max_keys or max_memory is reached; new tags and groups are counted together in the overflow group"

// overflowKey is shorter than any real key, each of which ends with a length and a class.
const overflowKey = "+"

// intervalKeySize returns how many bytes at the start of a key name its interval.
func (s *settings) intervalKeySize() int {
	if s.byEventTime() {
		return 8
	}
	return 0
}

func (s *settings) isOverflow(g *group) bool {
	return string(g.Key()[s.intervalKeySize():]) == overflowKey
}

func (c *counter) insert(now operator.Now, end int64) *group {
	g := c.groups.Insert(c.key, now.Monotonic)
	g.Value = tally{counts: make([]float64, len(c.patterns)+1), end: end}
	c.groups.Append(g, c.identity)
	c.groups.Charge(g, g.Value.size())
	if c.byEventTime() {
		c.enlist(g)
	}
	return g
}

// makeRoom reports whether a new group fits, after giving up what can go
// without loss: a silent group, or under clock event another interval.
func (c *counter) makeRoom(now operator.Now, end int64, out operator.Emitter) bool {
	budget := c.env.Budget
	room := budget.MaxBytes - budget.MaxBytes/16 // the rest is for the overflow
	if len(c.quantiles) > 0 {
		room = budget.MaxBytes / 2 // sketches grow
	}
	room -= c.groups.Cost(len(c.key)) + keyed.BufferSize(len(c.identity)) + 8*len(c.patterns)
	for budget.Keys >= budget.MaxKeys || budget.Bytes > room {
		idle := c.groups.LeastUsed()
		switch {
		case idle == nil || room < 0:
			return false
		case !idle.Value.counted:
			c.groups.Remove(idle)
		case c.byEventTime() && idle.Value.end != end && idle.Value.end != c.current.end:
			c.reportEvents(now, c.events.byEnd[idle.Value.end], out)
			out.Evicted()
		default:
			return false
		}
	}
	return true
}

func (c *counter) Due(now operator.Now) time.Duration {
	if c.isClosing() {
		return now.Monotonic
	}
	return min(c.current.due(now, c.interval), c.events.due())
}

func (c *counter) Expire(now operator.Now, out operator.Emitter) {
	if c.isClosing() {
		c.reportClosed(now, out)
		return
	}
	c.advance(now, out)
	if c.events.due() <= now.Monotonic {
		c.expireEvents(now, out)
	}
}

// Evict reports early when sketches have outgrown max_memory, or when event
// times have opened too many intervals. One overflow group may be past max_keys.
func (c *counter) Evict(now operator.Now, out operator.Emitter) bool {
	budget := c.env.Budget
	if budget.Bytes <= budget.MaxBytes && budget.Keys <= budget.MaxKeys+1 || c.groups.Len() == 0 {
		return false
	}
	out.Evicted()
	if c.byEventTime() {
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
	if c.byEventTime() {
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
		if codec.Restoring() {
			codec.Require(len(g.Value.counts) == len(c.patterns)+1 && len(g.Key()) >= c.intervalKeySize())
			c.groups.Charge(g, g.Value.size())
		}
	})
	if codec.Restoring() && c.byEventTime() {
		for g := range c.groups.View() {
			c.enlist(g)
		}
	}
}
