package keyed

import "time"

// A group's timeout stands still while an input that has fed it is paused, since that may have more for it.
// When all inputs are paused the clock itself stands still, and none of this is needed.

// ReviewEvery is how often the groups that wait for a paused input are looked at.
const ReviewEvery = 500 * time.Millisecond

// QuietSince returns when the entry was last used, moved on by the pauses of its inputs since then.
func (t *Table[T]) QuietSince(e *Entry[T]) time.Duration {
	if t.budget.Stalled == nil {
		return e.Touched
	}
	return e.Touched + t.budget.Stalled(e.feeders, e.Touched)
}

// SetFeeders replaces the inputs for which an entry waits, as bits of Budget.Feeder.
func (e *Entry[T]) SetFeeders(inputs uint32) { e.feeders = inputs }

// TimeoutAt is QuietAt for groups that wait for records. Once that time has come, TimedOut returns the group.
func (t *Table[T]) TimeoutAt(limit time.Duration) time.Duration {
	if t.budget.Stalled == nil || limit == 0 {
		return t.QuietAt(limit)
	}
	now, due := t.budget.Now, Never
	if now >= t.reviewAt {
		t.waiting, t.reviewAt = nil, now+ReviewEvery
	}
	e := t.afterWaiting()
	for ; e != nil && e.Touched+limit < now && t.QuietSince(e)+limit >= now; e = e.links[byUse].newer {
		t.waiting = e
	}
	if e != nil {
		due = e.Touched + limit + 1
	}
	if t.waiting != nil {
		due = min(due, t.reviewAt)
	}
	return due
}

// TimedOut returns the entry of which TimeoutAt has told.
func (t *Table[T]) TimedOut() *Entry[T] { return t.handOut(t.afterWaiting()) }

func (t *Table[T]) afterWaiting() *Entry[T] {
	if t.waiting == nil {
		return t.oldest[byUse]
	}
	return t.waiting.links[byUse].newer
}
