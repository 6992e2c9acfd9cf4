package clock

import (
	"time"

	"weir/pkg/record"
)

// EventTime returns a record's, in Unix nanoseconds. It notes on the record if time_field cannot be read.
func (c *Clock) EventTime(rec *record.Record) int64 {
	if c.Field == nil {
		return rec.Timestamp()
	}
	at, invalid := c.Field.Read(rec, c.now.Wall)
	rec.Note(invalid)
	return at
}

// Exceeds reports whether one event time is more than limit after another. Where
// the input may have stamped the records as it read them, its pauses do not count.
func (c *Clock) Exceeds(earlier, later int64, limit time.Duration) bool {
	// The difference of two stray dates may not fit in an int64.
	if later <= earlier || uint64(later-earlier) <= uint64(limit) {
		return false
	}
	gap := time.Duration(later - earlier)
	if gap < 0 || c.Field != nil {
		return true
	}
	if c.Current != nil {
		gap -= c.Current.stalls.between(earlier, later)
	}
	return gap-c.standstills.between(earlier, later) > limit
}

// WasQuiet reports whether a key's next record shows that it was quiet for longer than limit. In a backlog the
// gap in event time is all there is to go by. But where records are read as they are written, it may come from a
// wrong clock, and Overdue decides alone. canWait is true for a group that has another way to end.
func (c *Clock) WasQuiet(latest, next int64, limit time.Duration, canWait bool) bool {
	isLive := func(at int64) bool { return at >= c.now.Wall-int64(limit) && at-c.now.Wall <= int64(limit) }
	// If only the next record is live, either the earlier ones' clock is behind, or a backlog has just caught up.
	return c.Exceeds(latest, next, limit) && (c.Replays || !isLive(latest) && !(canWait && isLive(next)))
}

// Overdue reports whether a tick would have released a group by now, had there been room for
// its results. A limit of 0 is none. In a replay only a key's own records can close its group.
func (c *Clock) Overdue(since, limit time.Duration) bool {
	return limit > 0 && c.now.Monotonic-since > limit && !c.Replays
}

// Stream is the time of one series of records. It goes at least as fast as the real time, and jumps
// forward to any record that is ahead of it. So a backlog runs through its own minutes, a timestamp
// that stands still does not stop it, and one that is behind does not take it back.
type Stream struct {
	// Offset is its time less the uptime. The zero Stream has had no record.
	Offset int64
}

// lateWithin is how far a record may lag and still be of a stream's present.
const lateWithin = time.Minute

// Observe takes an event time, of which one in the future counts as now. It returns that
// time, the stream's own, and whether the record belongs to a minute that the stream has left.
func (s *Stream) Observe(at int64, now Now) (event, present int64, behind bool) {
	event = max(0, min(at, now.Wall))
	offset := event - int64(now.Uptime)
	if s.Offset == 0 || offset > s.Offset {
		s.Offset = offset
	}
	s.Offset = min(s.Offset, now.Wall-int64(now.Uptime)) // the wall clock may have been set back
	present = s.Offset + int64(now.Uptime)
	return event, present, event < present-int64(lateWithin)
}

// replay makes the monotonic clock follow a Stream, as the real one would have in a live log, however fast a file is read.
type replay struct {
	monotonic time.Duration
	stream    Stream
	behindFor int   // records in a row
	idleSince int64 // when the clock last had a record or a tick
}

const (
	// longestStep and LatestMonotonic keep stray dates from running the clock over.
	longestStep     = 30 * 24 * time.Hour
	LatestMonotonic = time.Duration(1 << 62)
	// After this many records in a row that are an hour behind, the log has started again, or its time was a stray.
	mostBehind = 100
)

// Replay moves a replay to a record's event time.
func (c *Clock) Replay(rec *record.Record) {
	if at, invalid := c.Field.Read(rec, c.now.Wall); invalid == nil {
		c.replay.observe(at)
	}
}

func (r *replay) observe(at int64) {
	before := r.stream.Offset
	_, present, _ := r.stream.Observe(at, Now{Wall: 1<<63 - 1, Uptime: r.monotonic})
	if r.behindFor++; at >= present-int64(time.Hour) {
		r.behindFor = 0
	} else if r.behindFor == mostBehind {
		present, r.behindFor = at, 0
	}
	if before != 0 {
		r.monotonic = min(r.monotonic+min(time.Duration(r.stream.Offset-before), longestStep), LatestMonotonic)
	}
	r.stream.Offset = present - int64(r.monotonic)
}

// Idle lets the real time pass in a replay that went by without a record.
func (c *Clock) Idle() {
	wall := c.Real().UnixNano()
	c.replay.monotonic += time.Duration(max(0, wall-c.replay.idleSince))
	c.replay.idleSince = wall
}

// InThePast reports whether a replay is at records that are not live.
func (c *Clock) InThePast() bool {
	s := c.replay.stream
	return c.Replays && s.Offset != 0 && time.Duration(c.now.Wall-s.Offset-int64(c.replay.monotonic)).Abs() > lateWithin
}
