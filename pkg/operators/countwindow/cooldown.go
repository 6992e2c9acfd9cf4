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

func newBurst() burst { return burst{latest: math.MinInt64, second: math.MinInt64} }

func (b *burst) add(at int64) {
	b.latest, b.second = max(b.latest, at), max(b.second, min(b.latest, at))
}

func (b *burst) state(codec *keyed.Codec) {
	keyed.Int(codec, &b.latest)
	keyed.Int(codec, &b.second)
	keyed.Bool(codec, &b.ending)
}

// isCooling reports whether the key in w.key has not yet been quiet since its release.
func (w *windower) isCooling(now operator.Now, at int64, out operator.Emitter) bool {
	e := w.cooling.Find(w.key)
	if e == nil {
		return false
	}
	b := &e.Value
	apart := func(earlier, later int64) bool { return w.env.Exceeds(earlier, later, w.cooldown) }
	afterQuiet := apart(b.latest, at) || apart(b.second, at) && apart(at, b.latest)
	if afterQuiet && b.ending || w.env.Overdue(now, e.Touched, w.cooldown) {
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

// coolDown starts the cooldown of a key whose window has filled.
func (w *windower) coolDown(win *window) {
	b := newBurst()
	for held := range keyed.HeldIn(win.Data[win.Value.leavingBytes:win.Value.admittedBytes]) {
		b.add(held.EventTime)
	}
	w.cooling.Insert(win.Key(), win.Touched).Value = b
}
