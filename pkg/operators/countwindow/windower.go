package countwindow

import (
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

	key, leavers, stayers []byte
	spareTimes            timesPool
	missingKey            []*record.Error // by key field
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
	for _, field := range s.keyFields {
		w.missingKey = append(w.missingKey, field.NewError("missing_key", "is missing; the record passes through unchanged"))
	}
	return w
}

func (w *windower) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	if invalid := w.readKey(r, out); invalid != nil {
		r.Note(invalid)
		out.Keep()
		w.result.writeError(r, invalid, out)
		return operator.Unused
	}
	at := w.env.EventTime(r)
	if w.cooldown > 0 && w.isCooling(now, at, out) {
		return operator.Unused
	}
	fate := operator.Held
	if w.keepInput {
		out.Keep()
		fate = operator.Passed
	}
	win := w.windowOf(now, out)
	w.hold(win, &r.Entry, at)
	if q := &win.Value; !q.inBacklog {
		w.admit(win, at, len(win.Data)-q.admittedBytes)
		if q.hasOutput() {
			w.backlog.push(win)
		}
	}
	w.work(out)
	return fate
}

// readKey leaves the record's key in w.key, or returns why it cannot join a window.
func (w *windower) readKey(r *record.Record, out operator.Emitter) *record.Error {
	var missing int
	w.key, missing = w.AppendKey(record.Reuse(w.key), r, w.keyFields)
	if missing >= 0 {
		out.Count(operator.MissingKey, 1)
		return w.missingKey[missing]
	}
	if len(r.Raw)+len(w.key)+w.result.envelope > w.maxSize {
		return operator.ErrOverMaxSize
	}
	if w.result.lists.TooDeep(&r.Entry) {
		return operator.ErrTooDeepToWrap
	}
	return w.env.CannotWrap(r)
}

// windowOf returns the window of the key in w.key, ready for another record.
func (w *windower) windowOf(now operator.Now, out operator.Emitter) *window {
	win := w.windows.Find(w.key)
	if win != nil && w.env.Overdue(now, win.Touched, w.within) {
		w.empty(win)
	}
	// Under cooldown no record can wait, since it may decide the next one's fate. One window is all that this sends.
	for w.cooldown > 0 && win != nil && win.Value.inBacklog {
		w.step(out)
		win = w.windows.Find(w.key)
	}
	if win == nil {
		win = w.windows.Insert(w.key, now.Monotonic)
		win.Value.times = w.spareTimes.take()
	}
	w.windows.Touch(win, now.Monotonic)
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
		w.spareTimes.give(win.Value.times)
		w.windows.Remove(win)
	}
}

func (w *windower) Due(now operator.Now) time.Duration {
	if w.backlog.first != nil {
		return now.Monotonic
	}
	return min(w.windows.QuietAt(w.within), w.cooling.QuietAt(w.cooldown))
}

func (w *windower) Expire(_ operator.Now, out operator.Emitter) {
	switch {
	case w.backlog.first != nil:
	case w.windows.QuietAt(w.within) <= w.cooling.QuietAt(w.cooldown):
		w.empty(w.windows.LeastUsed())
	default:
		w.cooling.Remove(w.cooling.LeastUsed())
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
