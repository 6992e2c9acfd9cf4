package countwindow

import (
	"math"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// burst is the state of a key in cooldown. It has two event times, and takes two
// records to end, so that one stray timestamp neither ends nor prolongs it.
type burst struct {
	latest, second int64
	// ending is set once a record has shown that the key was quiet.
	ending bool
}

func (b *burst) add(at int64) {
	b.latest, b.second = max(b.latest, at), max(b.second, min(b.latest, at))
}

func (b *burst) state(codec *keyed.Codec) {
	keyed.Int(codec, &b.latest)
	keyed.Int(codec, &b.second)
	keyed.Bool(codec, &b.ending)
}

// isCooling reports whether the key in w.key has not yet been quiet since its release.
// fills says that the record is a whole window by itself.
func (w *windower) isCooling(now operator.Now, at int64, fills bool, out operator.Emitter) bool {
	if w.backlog.first != nil {
		w.finish(out)
	}
	e := w.cooling.Find(w.key)
	if e == nil {
		return false
	}
	b := &e.Value
	apart := func(earlier, later int64) bool { return w.env.Clock.Exceeds(earlier, later, w.cooldown) }
	afterQuiet := apart(b.latest, at) || apart(b.second, at) && apart(at, b.latest)
	if afterQuiet && fills { // it cannot wait for a second record to confirm the gap, so it is believed only in a backlog
		afterQuiet = w.env.Clock.WasQuiet(b.second, at, w.cooldown, false) && (b.latest > at || w.env.Clock.WasQuiet(b.latest, at, w.cooldown, false))
	}
	if afterQuiet && (b.ending || fills) || w.env.Clock.Overdue(w.cooling.QuietSince(e), w.cooldown) {
		w.cooling.Remove(e)
		return false
	}
	w.cooling.Touch(e, now.Monotonic)
	if afterQuiet {
		b.ending = true
		return false
	}
	if b.ending && !apart(at, b.second) {
		b.ending = false // the last record was a stray, and belongs to this burst
		if win := w.windows.Find(w.key); win != nil {
			w.empty(win)
			w.work(out)
		}
	}
	b.add(at)
	return true
}

// coolDown starts the cooldown of a key whose window has been sent.
func (w *windower) coolDown(win *window) {
	b := burst{latest: math.MinInt64, second: math.MinInt64}
	for held := range keyed.HeldIn(win.Data[:win.Value.admittedBytes]) {
		b.add(held.EventTime)
	}
	if win.Value.admitted == 1 {
		b.second = b.latest
	}
	e := w.cooling.Find(win.Key())
	if e == nil {
		e = w.cooling.Insert(win.Key(), win.Touched)
	}
	e.Value = b
}
