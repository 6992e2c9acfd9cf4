package countwindow

import (
	"weir/pkg/keyed"
	"weir/pkg/operator"
)

func (w *windower) State(_ operator.Now, codec *keyed.Codec) {
	w.windows.State(codec, func(win *window) { win.Value.state(codec) })
	w.cooling.State(codec, func(e *keyed.Entry[burst]) { e.Value.state(codec) })
	if codec.Restoring() {
		for win := range w.windows.All() {
			codec.Require(w.resume(win))
		}
	}
}

func (q *queue) state(codec *keyed.Codec) {
	for _, count := range [...]*int{&q.leaving, &q.admitted, &q.settled, &q.written, &q.parts} {
		keyed.Int(codec, count)
	}
	keyed.Int(codec, &q.previous)
	keyed.Bool(codec, &q.full)
	keyed.Bool(codec, &q.emptying)
}

// resume works out what is not saved, and reports whether the counts fit the records.
func (w *windower) resume(win *window) bool {
	q := &win.Value
	for place := 0; place < q.leaving+q.admitted; place++ {
		if q.admittedBytes == len(win.Data) {
			return false
		}
		at, size := keyed.PeekHeld(win.Data[q.admittedBytes:])
		q.admittedBytes += size
		if place < q.leaving {
			q.leavingBytes = q.admittedBytes
		} else if w.within > 0 {
			q.times.add(at)
		}
	}
	w.chargeTimes(win)
	if q.hasOutput() || q.emptying || q.admittedBytes < len(win.Data) {
		w.backlog.push(win)
	}
	return min(q.leaving, q.settled, q.written, q.parts) >= 0 && q.settled <= q.admitted && (!q.full || q.written < q.admitted+q.leaving)
}
