package numericcounter

import (
	"math"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

const (
	silentField   = "silent"
	lastSeenField = "last_seen"
)

// watch is a group of which silent_after is to tell. It outlasts the intervals. Its entry's Data is the group's identity.
type watch struct {
	// lastSeen is the latest time of its records by the counter's clock, or 0 if the first is still awaited.
	lastSeen int64
	// anyInput is true until a record has shown which input feeds it. It is not saved.
	anyInput bool
}

// silences is the state of silent_after. It goes by the monotonic clock, and so does not count a stop or a paused input.
type silences struct {
	watches *keyed.Table[watch]
	// started is true once the wait for the very first record has begun.
	started bool
	// noteAt is when the journal is next told how long the wait has been.
	noteAt time.Duration
	key    []byte
}

// awaitFirst starts the wait of a counter without group_by. That record takes its place, whatever its tag.
func (c *counter) awaitFirst() {
	s := &c.silences
	if c.silentAfter == 0 || s.started {
		return
	}
	if s.started = true; len(c.groupBy) == 0 {
		awaitAnyInput(s.watches.Insert(nil, c.env.Start.Monotonic))
	}
}

func awaitAnyInput(w *keyed.Entry[watch]) {
	w.Value.anyInput = true
	w.SetFeeders(math.MaxUint32)
}

// see notes a record of a group. If the group was silent before, that is told first.
func (c *counter) see(now operator.Now, r *record.Record, tag []byte, at int64, out operator.Emitter) {
	s := &c.silences
	c.awaitFirst()
	if first := s.watches.LastUsed(); first != nil && first.Value.lastSeen == 0 {
		c.endWatch(now, first, now.Monotonic-s.watches.QuietSince(first) > c.silentAfter, out)
	}
	s.key, _ = c.appendKey(record.Reuse(s.key), r, tag)
	at = max(1, min(at, now.Wall))
	w := s.watches.Find(s.key)
	if w != nil {
		at = max(at, w.Value.lastSeen)
		// A backlog shows a silence only as a gap in event time.
		silent := c.env.Clock.Overdue(s.watches.QuietSince(w), c.silentAfter) || c.byEventTime && c.env.Clock.WasQuiet(w.Value.lastSeen, at, c.silentAfter, true)
		if !silent {
			if w.Value.anyInput {
				w.SetFeeders(0)
			}
			w.Value = watch{lastSeen: at}
			s.watches.Touch(w, now.Monotonic)
			return
		}
		c.endWatch(now, w, silent, out)
	}
	// Those that are watched stay, since the least used are the ones that are about to be silent.
	if fits := c.readIdentity(r, tag); !fits || s.watches.Len() >= c.maxKeys || c.budget.Bytes > c.budget.MaxBytes/2 {
		out.Warn("max_keys or half of max_memory is reached; silent_after does not watch new groups")
		return
	}
	w = s.watches.Insert(s.key, now.Monotonic)
	w.Value.lastSeen = at
	s.watches.Append(w, c.identity)
}

func (c *counter) endWatch(now operator.Now, w *keyed.Entry[watch], silent bool, out operator.Emitter) {
	if stamp := now.Wall; silent {
		if c.byEventTime && w.Value.lastSeen != 0 {
			stamp = min(stamp, w.Value.lastSeen+int64(c.silentAfter))
		}
		c.result.addSilence(w.Data, w.Value.lastSeen, stamp, out)
	}
	c.silences.watches.Remove(w)
}

func (w *resultWriter) addSilence(identity []byte, lastSeen, stamp int64, out operator.Emitter) {
	w.start(identity, stamp)
	w.builder.Put(silentField, isTrue)
	tag := tagIn(identity)
	if lastSeen == 0 {
		w.builder.Put(lastSeenField, nil)
		tag = []byte("_none")
	} else {
		w.builder.PutText(lastSeenField, time.Unix(0, lastSeen).UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	if w.havingTestsSilence {
		out.Emit(w.tagFor(tag), nil, w.builder.Finish())
	} else {
		out.EmitUntested(w.tagFor(tag), nil, w.builder.Finish())
	}
}

func (c *counter) silenceDue() time.Duration {
	s := &c.silences
	if c.silentAfter == 0 || s.started && s.watches.Len() == 0 {
		return keyed.Never
	}
	return min(s.watches.TimeoutAt(c.silentAfter), s.noteAt)
}

// expireSilence has nothing to send at noteAt, but any step is journaled with its time. So a crash loses little of a wait.
func (c *counter) expireSilence(now operator.Now, out operator.Emitter) {
	s := &c.silences
	c.awaitFirst()
	if s.noteAt = now.Monotonic + min(c.silentAfter/4, time.Minute); s.watches.TimeoutAt(c.silentAfter) <= now.Monotonic {
		c.endWatch(now, s.watches.TimedOut(), true, out)
	}
}

// Remembers keeps the journal over a stop, so that a group which does not come back is told of.
func (c *counter) Remembers(operator.Now) bool { return c.silences.started }

func (c *counter) silenceState(codec *keyed.Codec) {
	s := &c.silences
	keyed.Bool(codec, &s.started)
	s.watches.State(codec, func(w *keyed.Entry[watch]) {
		if keyed.Int(codec, &w.Value.lastSeen); codec.Restoring() {
			awaitAnyInput(w)
		}
	})
	if codec.Restoring() && c.silentAfter == 0 {
		for s.started = false; s.watches.Len() > 0; {
			s.watches.Remove(s.watches.Oldest())
		}
	}
}
