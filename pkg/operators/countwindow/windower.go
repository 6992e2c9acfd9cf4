package countwindow

import (
	"encoding/binary"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

type windower struct {
	*settings
	env     operator.Env
	windows *keyed.Table[queue]
	cooling *keyed.Table[burst]
	backlog backlog
	result  resultWriter
	// planned is the window whose first plannedBytes the resultWriter has read, or nil.
	planned      *window
	plannedBytes int

	newest map[valueIn]moment // the record that stands for each value

	key, noted, leavers, stayers []byte
	timesPool                    timesPool
	missingKey                   []*record.Error // by key field
	missingValue, badWeight      *record.Error
}

// backlog is the windows that have something to send, in order. Only the first is worked on.
type backlog struct{ first, last *window }

func (b *backlog) push(win *window) {
	if b.first == nil {
		b.first = win
	} else {
		b.last.Value.next = win
	}
	b.last, win.Value.inBacklog = win, true
}

func (b *backlog) pop() {
	q := &b.first.Value
	b.first, q.next, q.inBacklog = q.next, nil, false
}

func (s *settings) Build(env operator.Env) operator.Operator {
	w := &windower{
		settings: s, env: env,
		windows: keyed.NewTable[queue](env.Budget),
		cooling: keyed.NewTable[burst](env.Budget),
		result:  newResultWriter(s, &env),
	}
	const missing = "is missing; the record passes through unchanged"
	for _, field := range s.keyFields {
		w.missingKey = append(w.missingKey, field.NewError("missing_key", missing))
	}
	if s.distinctField != nil {
		w.missingValue, w.newest = s.distinctField.NewError("missing_key", missing), map[valueIn]moment{}
	}
	w.badWeight = record.WeightError(s.weightKey)
	return w
}

func (w *windower) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	note, invalid := w.read(r, out)
	if invalid != nil {
		r.Note(invalid)
		out.Keep()
		w.result.writeError(r, invalid, out)
		return operator.Unused
	}
	at := w.env.Clock.EventTime(r)
	if w.cooldown > 0 && w.isCooling(now, at, w.weightOf(note) >= w.fullWeight(), out) {
		return operator.Unused
	}
	fate := operator.Held
	if w.keepInput {
		out.Keep()
		fate = operator.Passed
	}
	win := w.windowOf(now, out)
	held := r.Entry
	if w.hasNotes() {
		w.noted = append(binary.LittleEndian.AppendUint64(record.Reuse(w.noted), note), r.Tag...)
		held.Tag = w.noted
	}
	w.hold(win, &held, at)
	if q := &win.Value; !q.inBacklog {
		w.admit(win, at)
		if q.hasOutput() {
			w.backlog.push(win)
		}
	}
	w.work(out)
	return fate
}

// read leaves the record's key in w.key and returns its note, or returns why it cannot join a window.
func (w *windower) read(r *record.Record, out operator.Emitter) (note uint64, invalid *record.Error) {
	var missing int
	if w.key, missing = w.AppendKey(record.Reuse(w.key), r, w.keyFields); missing >= 0 {
		invalid = w.missingKey[missing]
	} else {
		note, invalid = w.noteFor(r)
	}
	switch room := w.maxSize - len(r.Raw) - len(w.key) - w.result.envelope; {
	case invalid != nil:
		out.Count(operator.MissingKey, 1)
		return 0, invalid
	case room < len(r.Raw) && room < len(operator.PodOf(&r.Entry)):
		return 0, operator.ErrOverMaxSize
	case w.result.lists.TooDeep(&r.Entry):
		return 0, operator.ErrTooDeepToWrap
	}
	return note, w.env.CannotWrap(r)
}

// windowOf returns the window of the key in w.key, ready for another record.
func (w *windower) windowOf(now operator.Now, out operator.Emitter) *window {
	win := w.windows.Find(w.key)
	if win != nil && w.env.Clock.Overdue(w.windows.QuietSince(win), w.within) {
		if w.empty(win); w.cooldown > 0 {
			win = w.finish(out)
		}
	}
	if win == nil {
		win = w.windows.Insert(w.key, now.Monotonic)
		win.Value.times = w.timesPool.take()
	}
	w.windows.Touch(win, now.Monotonic)
	return win
}

// finish sends all that the window of the key in w.key has to, and returns it if it is still there.
// Under cooldown no record can wait, since it may decide the next one's fate.
func (w *windower) finish(out operator.Emitter) *window {
	win := w.windows.Find(w.key)
	for ; win != nil && win.Value.inBacklog; win = w.windows.Find(w.key) {
		w.step(out)
	}
	return win
}

func (w *windower) hold(win *window, e *record.Entry, at int64) {
	w.windows.Hold(win, e, at)
	if w.planned == win {
		w.planned = nil // its records may have moved
	}
}

// empty makes all of a window's records leave, once what came before has been sent.
func (w *windower) empty(win *window) {
	if win.Value.inBacklog {
		w.hold(win, &record.Entry{}, 0)
		return
	}
	win.Value.emptying = true
	w.backlog.push(win)
}

// work makes results for as long as the host has room for them.
func (w *windower) work(out operator.Emitter) {
	for w.backlog.first != nil && !out.Full() {
		w.step(out)
	}
}

// step sends one thing from the first window of the backlog.
func (w *windower) step(out operator.Emitter) {
	win := w.backlog.first
	w.windows.Changed(win)
	if w.advance(win) {
		w.send(win, out)
	}
	if w.advance(win) {
		return
	}
	w.backlog.pop()
	if len(win.Data) == 0 {
		w.timesPool.give(win.Value.times)
		w.windows.Remove(win)
	}
}

func (w *windower) Due(now operator.Now) time.Duration {
	if w.backlog.first != nil {
		return now.Monotonic
	}
	return min(w.windows.TimeoutAt(w.within), w.cooling.TimeoutAt(w.cooldown))
}

func (w *windower) Expire(_ operator.Now, out operator.Emitter) {
	switch {
	case w.backlog.first != nil:
	case w.windows.TimeoutAt(w.within) <= w.cooling.TimeoutAt(w.cooldown):
		w.empty(w.windows.TimedOut())
	default:
		w.cooling.Remove(w.cooling.TimedOut())
		return
	}
	w.step(out)
}

func (w *windower) Evict(_ operator.Now, out operator.Emitter) bool {
	if w.backlog.first != nil {
		w.step(out)
		return true
	}
	switch win, cooling := w.windows.LeastUsed(), w.cooling.LeastUsed(); {
	case win != nil && (cooling == nil || win.Touched <= cooling.Touched):
		w.empty(win)
		w.step(out)
	case cooling != nil:
		w.cooling.Remove(cooling)
	default:
		return false
	}
	out.Evicted()
	return true
}

// Drain leaves the cooldowns, so records that come late raise no second alert.
func (w *windower) Drain(_ operator.Now, out operator.Emitter) bool {
	if w.windows.Len() == 0 {
		return false
	}
	if w.backlog.first == nil {
		w.empty(w.windows.Oldest())
	}
	w.step(out)
	return true
}

// Remembers keeps the cooldowns in the journal over a stop, or else each key would alert again.
func (w *windower) Remembers(operator.Now) bool { return w.cooling.Len() > 0 }

// emitsPartial is true by default in the output form, where the records of an unfilled window have no other way out.
func (w *windower) emitsPartial() bool {
	return w.emitPartial || w.partialIsDefault && w.env.ResultsOnly && !w.keepInput
}
