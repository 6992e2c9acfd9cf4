package clock

import (
	"testing"
	"time"
)

func TestOnlyTimeInWhichRecordsCouldArriveIsQuiet(t *testing.T) {
	at, input := time.Unix(1000, 0), &Input{Used: true}
	c := New(Settings{Real: func() time.Time { return at }, Punctual: true}, Now{})
	c.Enter(input)
	pass := func(d time.Duration, paused bool) {
		input.paused, at = paused, at.Add(d)
		c.Read()
	}
	pass(time.Second, false)
	for range 10 {
		pass(time.Second, true) // 1001 to 1011
	}
	pass(time.Second, false)
	pass(7*time.Second, false) // frozen from 1012 to 1019
	if want := 2*time.Second + leastProgress; c.Now().Monotonic != want || c.Now().Uptime != 19*time.Second {
		t.Errorf("got %+v, want %v of it quiet", c.Now(), want)
	}
	for span, want := range map[[2]int64]time.Duration{
		{1000, 1012}: 2 * time.Second,
		{1000, 1020}: 3 * time.Second,
		{1004, 1009}: 5 * time.Second, // stamped inside a pause, so by the source
		{500, 900}:   400 * time.Second,
	} {
		if from, to := span[0]*1e9, span[1]*1e9; !c.Exceeds(from, to, want-1) || c.Exceeds(from, to, want) || c.Exceeds(to, from, 0) {
			t.Errorf("from %d to %d is not %v", span[0], span[1], want)
		}
	}
}

func TestAStreamBelievesOnlyTimeThatMovesOnAndHasCome(t *testing.T) {
	const wall = 1000 * time.Hour
	var s Stream
	for i, c := range []struct {
		at, uptime, present time.Duration
		behind              bool
	}{
		{wall - time.Hour, 0, wall - time.Hour, false},
		{wall - 30*time.Minute, time.Second, wall - 30*time.Minute, false},
		{wall - 30*time.Minute, 11 * time.Second, wall - 30*time.Minute + 10*time.Second, false},
		{wall - time.Hour, 11 * time.Second, wall - 30*time.Minute + 10*time.Second, true},
		{2 * wall, 12 * time.Second, wall + 12*time.Second, false},
	} {
		_, present, behind := s.Observe(int64(c.at), Now{Wall: int64(wall + c.uptime), Uptime: c.uptime})
		if present != int64(c.present) || behind != c.behind {
			t.Errorf("step %d: got %v, behind: %v", i, time.Duration(present), behind)
		}
	}
}

func TestAReplayTakesNoTimeToSwitchBetweenHosts(t *testing.T) {
	const start, seconds = 1000 * time.Hour, 100
	for _, c := range []struct {
		aheadBy []time.Duration
		// Where a host is first seen far ahead, that cannot be told from a gap in the log.
		gap time.Duration
	}{
		{[]time.Duration{0}, 0},
		{[]time.Duration{2 * time.Hour, 0}, 0},
		{[]time.Duration{0, 2 * time.Hour}, 2 * time.Hour},
		{[]time.Duration{9 * time.Hour, 0, -5 * time.Hour, -5*time.Hour - time.Minute}, 0},
	} {
		var r replay
		for second := range time.Duration(seconds + 1) {
			for _, ahead := range c.aheadBy {
				r.observe(int64(start + ahead + second*time.Second))
			}
		}
		if want := c.gap + seconds*time.Second; r.monotonic != want {
			t.Errorf("hosts ahead by %v: %v have passed, want %v", c.aheadBy, r.monotonic, want)
		}
	}
}

func TestAReplayFollowsALogThatStartsAgainButNoStray(t *testing.T) {
	var r replay
	for _, at := range []time.Duration{1000 * time.Hour, time.Second, 1000*time.Hour + time.Second} {
		r.observe(int64(at))
	}
	for second := range time.Duration(mostBehind + 10) {
		r.observe(int64(500*time.Hour + second*time.Second))
	}
	if r.monotonic != 11*time.Second {
		t.Errorf("%v have passed", r.monotonic)
	}
}
