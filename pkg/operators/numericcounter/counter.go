package numericcounter

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// overflow is the tag and the values of the group that takes what does not fit.
const overflow = "_overflow"

type counter struct {
	*settings
	env     operator.Env
	groups  *keyed.Table[tally]
	current period
	events  eventIntervals
	result  resultWriter

	key, identity        []byte
	notNumber, badWeight *record.Error
	neverSeen            string
}

func (s *settings) Build(env operator.Env) operator.Operator {
	return &counter{
		settings: s, env: env,
		groups:    keyed.NewTable[tally](env.Budget),
		current:   period{end: s.endOf(env.Start.Wall), from: env.Start.Monotonic, seen: env.Start.Monotonic},
		events:    eventIntervals{byEnd: map[int64]*eventInterval{}},
		result:    resultWriter{settings: s},
		notNumber: s.countKey.NewError("not_a_number", "is not a number; the record is counted as unmatched"),
		badWeight: record.WeightError(s.weightKey),
		neverSeen: fmt.Sprintf("no record of a whole interval had the field %q; check count_key and the parser", s.countKey.Source),
	}
}

// endOf returns the end of the interval that holds the given Unix nanoseconds.
func (s *settings) endOf(at int64) int64 { return at - at%int64(s.interval) + int64(s.interval) }

func (c *counter) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	c.advance(now, out)
	value := r.Get(c.countKey)
	if value == nil {
		c.current.lacked = true
		return operator.Unused
	}
	c.current.counted = true
	n, isNumber := value.Number()
	if !isNumber {
		r.Note(c.notNumber)
	}
	weight := r.Weight(c.weightKey, c.badWeight)
	c.count(c.groupOf(now, r, out), n.Float, isNumber, weight)
	if !c.keepInput {
		return operator.Absorbed
	}
	out.Keep()
	return operator.Passed
}

func (c *counter) count(g *group, value float64, isNumber bool, weight float64) {
	t := &g.Value
	t.counted = true
	if !isNumber {
		t.counts[len(c.patterns)] += weight
		return
	}
	t.counts[match(c.patterns, value)] += weight
	if weight == 0 || !c.summary && len(c.quantiles) == 0 {
		return
	}
	t.addNumber(value, weight)
	if len(c.quantiles) > 0 {
		t.sketch.add(value, weight)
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
	// A chunk has one tag, so without groups the last one is nearly always the one.
	if g := c.groups.LastUsed(); g != nil && len(c.groupBy) == 0 && !c.byEventTime() && (!c.byTag() || record.IsTagKey(g.Key(), tag)) {
		g.Touched = now.Monotonic
		return g
	}
	c.key = record.Reuse(c.key)
	if c.byEventTime() {
		end = c.endOf(c.env.EventTime(r))
		c.key = binary.LittleEndian.AppendUint64(c.key, uint64(end))
	}
	intervalKey := len(c.key)
	if c.byTag() {
		c.key = record.AppendTagKey(c.key, tag)
	}
	c.key, _ = r.AppendKey(c.key, c.groupBy)
	g := c.groups.Find(c.key)
	if g == nil {
		c.identity = msgp.AppendStringFromBytes(record.Reuse(c.identity), tag)
		for _, field := range c.groupBy {
			c.identity = r.Get(field).Append(c.identity)
		}
		if len(c.key) > intervalKey && !c.makeRoom(now, end, out) {
			out.Warn("max_keys or max_memory is reached; new tags and groups are counted together as " + overflow)
			c.useOverflow(intervalKey)
			g = c.groups.Find(c.key)
		}
	}
	if g == nil {
		g = c.insert(now, end)
	}
	c.groups.Touch(g, now.Monotonic)
	if c.byEventTime() {
		c.events.byEnd[end].touched = now.Monotonic
	}
	return g
}

// overflowKey is shorter than any real key, each of which ends with a length and a class.
const overflowKey = "+"

// useOverflow sets the key and identity to the overflow's.
func (c *counter) useOverflow(intervalKey int) {
	c.key, c.identity = append(c.key[:intervalKey], overflowKey...), c.identity[:0]
	for range 1 + len(c.groupBy) {
		c.identity = msgp.AppendString(c.identity, overflow)
	}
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
		switch idle := c.groups.LeastUsed(); {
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
	return min(c.current.due(now, c.interval), c.events.due())
}

func (c *counter) Expire(now operator.Now, out operator.Emitter) {
	c.advance(now, out)
	if c.events.due() <= now.Monotonic {
		c.expireEvents(now, out)
	}
}

// Evict reports early when sketches have outgrown max_memory, or when event
// times have opened too many intervals. One overflow group may be past max_keys.
func (c *counter) Evict(now operator.Now, out operator.Emitter) bool {
	if budget := c.env.Budget; budget.Bytes <= budget.MaxBytes && budget.Keys <= budget.MaxKeys+1 || c.groups.Len() == 0 {
		return false
	}
	out.Evicted()
	if c.byEventTime() {
		c.reportEvents(now, c.events.byEnd[c.groups.LeastUsed().Value.end], out)
	} else {
		c.reportPart(now, out)
	}
	return true
}

func (c *counter) Drain(now operator.Now, out operator.Emitter) bool {
	c.advance(now, out)
	c.warnIfNeverSeen(out)
	if c.groups.Len() == 0 {
		return false
	}
	if c.byEventTime() {
		c.reportEvents(now, c.events.byEnd[c.groups.Oldest().Value.end], out)
	} else {
		c.reportPart(now, out)
	}
	return true
}

func (c *counter) State(now operator.Now, codec *keyed.Codec) {
	c.current.state(now, codec)
	c.groups.State(codec, func(g *group) {
		g.Value.state(codec)
		codec.Require(len(g.Value.counts) == len(c.patterns)+1)
		c.groups.Charge(g, g.Value.size())
	})
	if codec.Restoring() && c.byEventTime() {
		for g := range c.groups.All() {
			c.enlist(g)
		}
	}
}
