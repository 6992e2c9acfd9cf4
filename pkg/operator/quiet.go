package operator

import "time"

// Exceeds reports whether one event time is more than limit after another, pauses aside.
func (e *Env) Exceeds(earlier, later int64, limit time.Duration) bool {
	// The difference of two stray dates may not fit in an int64.
	if later <= earlier || uint64(later-earlier) <= uint64(limit) {
		return false
	}
	return later-earlier < 0 || int64(e.Gap(earlier, later)) > int64(limit)
}

// Overdue reports whether Expire would have released a group by now, had there been room for
// its results. A limit of 0 is none. In a replay only a key's own records can close its group.
func (e *Env) Overdue(now Now, since, limit time.Duration) bool {
	return limit > 0 && now.Monotonic-since > limit && !e.Replay
}
