package runner

import (
	"testing"
	"time"
)

func TestOnlyTimeInWhichRecordsCouldArriveIsQuiet(t *testing.T) {
	at := time.Unix(1000, 0)
	c := clocks{real: func() time.Time { return at }, punctual: true}
	c.resume(0, 0)
	pass := func(d time.Duration, paused bool) {
		c.paused = paused
		at = at.Add(d)
		c.read()
	}
	pass(time.Second, false)
	for range 10 {
		pass(time.Second, true) // 1001 to 1011
	}
	pass(time.Second, false)
	pass(7*time.Second, false) // frozen from 1012 to 1019
	if want := 2*time.Second + leastProgress; c.now.Monotonic != want || c.now.Uptime != 19*time.Second {
		t.Errorf("got %+v, want %v of it quiet", c.now, want)
	}
	for span, want := range map[[2]int64]time.Duration{
		{1000, 1012}: 2 * time.Second,
		{1000, 1020}: 3 * time.Second,
		{1004, 1009}: 5 * time.Second, // stamped inside a pause, so by the source
		{500, 900}:   400 * time.Second,
		{1012, 1000}: -12 * time.Second,
	} {
		if got := c.gap(span[0]*1e9, span[1]*1e9); got != want {
			t.Errorf("from %d to %d: got %v, want %v", span[0], span[1], got, want)
		}
	}
}
