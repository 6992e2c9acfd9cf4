package main

import (
	"cmp"
	"math"
	"time"
)

// replay is the plugins' clock. It is the real one until records tell their time, and then it follows theirs.
// So timeouts, limits and budgets go as they would have in a live Fluent Bit, however fast the files are read.
type replay struct {
	// at is in Unix nanoseconds, or 0. While files without times are read, it is 0 again.
	at, nextTick int64
	began        int64
}

// replayTick is how often a host ticks a plugin that holds something.
const replayTick = int64(250 * time.Millisecond)

func (r *replay) now() time.Time {
	if r.at == 0 {
		return time.Now()
	}
	return time.Unix(0, r.at)
}

// minutes returns how many calendar minutes the records have touched, or 0 if that is not known.
func (r *replay) minutes() int64 {
	if r.at == 0 {
		return 0
	}
	return 1 + r.at/int64(time.Minute) - r.began/int64(time.Minute)
}

func (r *replay) isLive() bool { return time.Since(r.now()).Abs() < time.Minute }

// arrive moves the clock to the time of a piece, which is 0 if that is not known.
func (c *chain) arrive(at int64) (err error) {
	switch {
	case !c.started:
		c.began, c.at, c.nextTick = at, at, at+replayTick
		return c.start()
	case c.at == 0:
	case at != 0:
		return c.advance(at)
	case c.at < time.Now().UnixNano():
		err = c.advance(time.Now().UnixNano())
		c.at = 0
	}
	return err
}

// advance ticks on the way, when something is due. The steps grow, so that a gap of years takes no time.
func (c *chain) advance(to int64) (err error) {
	for from := c.at; c.nextTick <= to && err == nil; {
		var wait time.Duration
		c.at = c.nextTick
		wait, err = c.tick(false)
		c.nextTick += min(max(replayTick, int64(wait), (c.at-from)/16), to+replayTick-c.at)
	}
	c.at = max(c.at, to)
	return err
}

// passRealTime is called each runTick. In a replay, that time counts only if a pipe has been silent.
func (c *chain) passRealTime(waited bool) (err error) {
	if waited && c.at != 0 {
		c.at += int64(runTick)
	}
	if c.started && (waited || c.at == 0) {
		_, err = c.tick(waited)
	}
	return cmp.Or(err, c.out.Flush())
}

// tick returns how soon the next has work.
func (c *chain) tick(waited bool) (wait time.Duration, err error) {
	wait = math.MaxInt64
	for _, s := range c.stages {
		// A time_field may come from many hosts' clocks, so while more records are at hand, one key's must not close another's group.
		groupsByField := c.at != 0 && !s.definition.Samples && s.plan.Traits().UsesEventTime && !s.plan.NeedsTimeField()
		if waited || !groupsByField && !s.Replaying() {
			_, tickErr := s.Tick(s.next)
			if due, isDue := s.Due(); isDue {
				wait = min(wait, due)
			}
			err = cmp.Or(err, tickErr)
		}
	}
	return wait, err
}

// endReplay lets a sampler decide on what it holds, since a stop would pass it all. Other plugins that go by event time stop
// today, as a Fluent Bit that has read old files does, so that a counter's last interval is whole. No timeout passes meanwhile.
func (c *chain) endReplay(s *stage) (err error) {
	const longest = 30 * 24 * time.Hour
	switch {
	case c.at == 0:
	case s.definition.Samples:
		for !s.Saves() && s.Totals().Held > 0 && s.ranOn < longest && err == nil {
			s.ranOn += max(time.Duration(replayTick), s.ranOn/4)
			_, err = s.Tick(s.next)
		}
	case s.plan.Traits().UsesEventTime:
		s.SetPaused(s.plan.Own, true)
		s.ranOn = max(0, time.Since(c.now()))
	}
	return err
}
