package sampling

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// eventClock is a unit's time in a replay. It moves with the unit's own records, so one host's wrong
// clock refills no other's budget. It follows two streams of timestamps, so that a stray one, or
// a second host in the unit, moves it once and neither stops it nor moves it at every turn.
type eventClock struct {
	now time.Duration
	// What is added to the times of the stream that is ahead, and of the one that is behind, to give now.
	ahead, behind int64
	started       bool
}

const (
	// lateWithin is how far a record may lag and still belong to a stream.
	lateWithin = time.Minute
	// longestStep keeps stray dates from running the clock over. A budget is full again long before.
	longestStep = time.Hour
)

func (c *eventClock) state(codec *keyed.Codec) {
	keyed.Int(codec, &c.now)
	keyed.Int(codec, &c.ahead)
	keyed.Int(codec, &c.behind)
	keyed.Bool(codec, &c.started)
}

func (c *eventClock) observe(at int64) {
	// These sums may wrap around, and their differences are right all the same.
	lead := func(offset int64) time.Duration { return time.Duration(at+offset) - c.now }
	offset := &c.ahead
	if lead(c.ahead) < -lateWithin {
		offset = &c.behind
	}
	step := lead(*offset)
	c.now += max(0, min(step, longestStep))
	if step < -lateWithin || step > longestStep {
		*offset = int64(c.now) - at
	}
}

// timeOf returns the time by which a unit's minutes and tokens are measured.
func (s *sampler) timeOf(u *unit, now operator.Now, r *record.Record) time.Duration {
	if !s.env.Replay || s.minimumRate == 0 && s.maxRate == 0 {
		return now.Uptime
	}
	c, earlier := &u.clock, r.Err
	at := s.env.EventTime(r)
	switch {
	case r.Err != earlier: // it has no time of its own
	case c.started:
		c.observe(at)
	default:
		offset := int64(now.Uptime) - at
		*c = eventClock{now: now.Uptime, ahead: offset, behind: offset, started: true}
	}
	return c.now
}
