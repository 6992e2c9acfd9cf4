package runner

import (
	"testing"
	"time"
)

func TestTheReplayClockTakesNoTimeToSwitchBetweenHosts(t *testing.T) {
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
		var clock replayClock
		for second := range time.Duration(seconds + 1) {
			for _, ahead := range c.aheadBy {
				clock.observe(int64(start + ahead + second*time.Second))
			}
		}
		if want := c.gap + seconds*time.Second; clock.monotonic != want {
			t.Errorf("hosts ahead by %v: %v have passed, want %v", c.aheadBy, clock.monotonic, want)
		}
	}
}

func TestAStrayEarlyTimeDoesNotMoveTheReplayClock(t *testing.T) {
	var clock replayClock
	for _, at := range []time.Duration{1000 * time.Hour, 0, 1000*time.Hour + time.Second} {
		clock.observe(int64(at))
	}
	if clock.monotonic != time.Second {
		t.Errorf("%v have passed", clock.monotonic)
	}
}
