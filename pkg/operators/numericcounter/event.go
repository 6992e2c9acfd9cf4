package numericcounter

import (
	"container/heap"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// eventInterval is an interval that has records under clock event.
type eventInterval struct {
	end     int64
	groups  []*group
	touched time.Duration
	// checkAt is no later than when it is due. Records do not move it: it is
	// worked out again when it comes, which keeps the heap off their path.
	checkAt time.Duration
	place   int
}

// eventIntervals is the open intervals, by end and in a heap by checkAt.
type eventIntervals struct {
	byEnd map[int64]*eventInterval
	queue []*eventInterval
	// reported has the ends of the intervals that were last reported, each at a place that its number gives.
	reported [64]int64
}

func (e *eventIntervals) due() time.Duration {
	if len(e.queue) == 0 {
		return keyed.Never
	}
	return e.queue[0].checkAt
}

// enlist adds a group to its interval, which it opens if need be.
func (c *counter) enlist(g *group) {
	interval := c.events.byEnd[g.Value.end]
	if interval == nil {
		interval = &eventInterval{end: g.Value.end, checkAt: g.Touched + c.lateness}
		c.events.byEnd[interval.end] = interval
		heap.Push(&c.events, interval)
	}
	interval.groups, interval.touched = append(interval.groups, g), max(interval.touched, g.Touched)
}

func (c *counter) expireEvents(now operator.Now, out operator.Emitter) {
	interval := c.events.queue[0]
	// A far end is checked again each minute, in case the wall clock is set forward.
	untilEnd := min(time.Duration(interval.end-now.Wall), time.Minute)
	due := max(interval.touched+c.lateness, now.Monotonic+untilEnd)
	if due <= now.Monotonic {
		if quiet := c.putQuietFirst(now, interval); quiet == len(interval.groups) || quiet > 0 && c.top == 0 {
			c.reportGroups(now, interval, quiet, out)
			return
		}
		due = now.Monotonic + keyed.ReviewEvery
	}
	interval.checkAt = due
	heap.Fix(&c.events, 0)
}

// putQuietFirst returns how many of a quiet interval's groups do not wait for a paused input.
func (c *counter) putQuietFirst(now operator.Now, interval *eventInterval) (quiet int) {
	if c.env.Budget.Stalled == nil {
		return len(interval.groups)
	}
	for i, g := range interval.groups {
		if c.groups.QuietSince(g)+c.lateness <= now.Monotonic {
			interval.groups[i], interval.groups[quiet] = interval.groups[quiet], g
			quiet++
		}
	}
	return quiet
}

// reportEvents reports an interval's groups, until enough results wait for the host.
func (c *counter) reportEvents(now operator.Now, interval *eventInterval, out operator.Emitter) {
	c.reportGroups(now, interval, len(interval.groups), out)
}

func (c *counter) reportGroups(now operator.Now, interval *eventInterval, groups int, out operator.Emitter) {
	stamp, covered := min(interval.end, now.Wall), c.interval
	if left := time.Duration(interval.end - stamp); left < c.interval {
		covered -= left
	}
	if c.top > 0 {
		c.reportTop(now, interval.end, stamp, covered, out)
		interval.groups, groups = nil, 0
	}
	for more := true; more && groups > 0; more, groups = c.result.wantsMore(out), groups-1 {
		c.result.add(interval.groups[0], stamp, covered, out)
		c.groups.Remove(interval.groups[0])
		interval.groups = interval.groups[1:]
	}
	c.result.flush(out)
	if len(interval.groups) == 0 {
		c.warnIfSplit(interval.end, out)
		delete(c.events.byEnd, interval.end)
		heap.Remove(&c.events, interval.place)
	}
}

// warnIfSplit notes that an interval has been reported. Two results for one can be added up, but not always.
func (c *counter) warnIfSplit(end int64, out operator.Emitter) {
	last := &c.events.reported[uint64(end/int64(c.interval))%uint64(len(c.events.reported))]
	const split = "records came for an interval that was already reported, so "
	if *last == end && c.env.Having.Holds != nil {
		out.Warn(split + "having tested it in parts and may have missed it; raise lateness")
	} else if *last == end && (c.top > 0 || c.distinctKey != nil) {
		out.Warn(split + "top and distinct are for parts of it, which do not add up; raise lateness")
	}
	*last = end
}

func (e *eventIntervals) Len() int { return len(e.queue) }

func (e *eventIntervals) Less(i, j int) bool {
	a, b := e.queue[i], e.queue[j]
	return a.checkAt < b.checkAt || a.checkAt == b.checkAt && a.end < b.end
}

func (e *eventIntervals) Swap(i, j int) {
	e.queue[i], e.queue[j] = e.queue[j], e.queue[i]
	e.queue[i].place, e.queue[j].place = i, j
}

func (e *eventIntervals) Push(item any) {
	interval := item.(*eventInterval)
	interval.place, e.queue = len(e.queue), append(e.queue, interval)
}

func (e *eventIntervals) Pop() any {
	last := len(e.queue) - 1
	interval := e.queue[last]
	e.queue[last], e.queue = nil, e.queue[:last]
	return interval
}
