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
	admitted := q.admitted
	q.admitted = 0
	for place := 0; place < q.leaving+admitted; place++ {
		if q.admittedBytes == len(win.Data) {
			return false
		}
		if place >= q.leaving {
			w.enter(win, win.Data[q.admittedBytes:])
			continue
		}
		_, size := keyed.PeekHeld(win.Data[q.leavingBytes:])
		q.leavingBytes, q.admittedBytes = q.leavingBytes+size, q.leavingBytes+size
	}
	w.charge(win)
	if q.hasOutput() || q.emptying || q.admittedBytes < len(win.Data) {
		w.backlog.push(win)
	}
	return min(q.leaving, q.settled, q.written, q.parts) >= 0 && q.settled <= q.admitted && (!q.full || q.written < q.admitted+q.leaving)
}
