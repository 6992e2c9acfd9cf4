package transaction

import (
	"time"

	"weir/pkg/operator"
)

// trustsGap reports whether a gap in event time, up to the key's next record, closes its transaction.
// In a backlog that gap is all there is to go by. But where records are read as they are written, it may
// come from a wrong clock, and the real time, which closeOverdue has tested, decides alone.
func (c *collector) trustsGap(now operator.Now, p *progress, at int64) bool {
	if c.env.Replay {
		return true
	}
	// The record is from the future, since timeout has not yet passed after the latest one.
	if isWithin(p.latest, now.Wall, c.timeout) {
		return false
	}
	// Either the earlier records' clock is behind, or a backlog has just caught up. Where gaps are what
	// ends a transaction, it must be taken for a backlog. One that waits for its end can go on waiting.
	return !c.end.isSet() || !isWithin(at, now.Wall, c.timeout)
}

func isWithin(at, wall int64, limit time.Duration) bool {
	return at >= wall-int64(limit) && at-wall <= int64(limit)
}
