package countwindow

import (
	"math"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// queue is the state of one key. Its entry's Data is three runs of held records:
//
//	leaving   have left without having been in a result, and are still to be sent on
//	admitted  are the window
//	waiting   came while results could not be made, and have not been looked at
//
// Records are added at the back and, unless they came out of order, removed at the front.
// Among the waiting, a record without bytes says that the key was quiet there.
type queue struct {
	leaving, admitted int
	// settled is how many of the first admitted records have gone on, or have been in a result.
	settled  int
	previous int64 // the event time of the last that was admitted
	// full is set until the window's result is written, and emptying until all that is admitted has left.
	full, emptying bool
	// The members and the parts of the result under way that have been written.
	written, parts int

	// The rest is not saved.
	leavingBytes, admittedBytes int         // where each run ends in Data
	times                       sortedTimes // of the admitted, under within
	weight                      weight      // what they count as
	superseded                  int         // how many of them a later one of their value has made void
	serial                      int64       // of the next to be admitted
	inBacklog                   bool
	next                        *window
}

type window = keyed.Entry[queue]

// hasOutput reports whether something must be sent before another record is admitted.
func (q *queue) hasOutput() bool { return q.leaving > 0 || q.full }

// never is the event time of a quiet key: every other is far from it.
const never = math.MinInt64

// far reports whether two event times cannot be in one window.
func (w *windower) far(a, b int64) bool {
	earlier, later := min(a, b), max(a, b)
	return earlier == never || w.within > 0 && w.env.Clock.Exceeds(earlier, later, w.within)
}

// advance admits waiting records until there is something to send, and reports whether there is.
func (w *windower) advance(win *window) bool {
	for q := &win.Value; !q.hasOutput(); {
		if q.emptying {
			q.emptying = w.narrow(win, never)
			continue
		}
		if q.admittedBytes == len(win.Data) {
			return false
		}
		next, rest := keyed.CutHeld(win.Data[q.admittedBytes:])
		size := len(win.Data) - q.admittedBytes - len(rest)
		if len(next.Raw) > 0 {
			w.admit(win, next.EventTime)
		} else if !w.narrow(win, never) {
			w.windows.DropFront(win, size)
		}
	}
	return true
}

// admit adds the first waiting record to the window.
func (w *windower) admit(win *window, at int64) {
	q := &win.Value
	if w.within > 0 {
		w.narrow(win, at)
	}
	q.previous = w.enter(win, win.Data[q.admittedBytes:])
	if w.keepInput {
		q.settled++
	}
	q.full = q.weight >= w.fullWeight()
	low, high, hasStrays := int64(math.MinInt64), int64(math.MaxInt64), false
	if times := q.times.all(); q.full && w.within > 0 {
		if from, to, found := q.times.span(q.weight, w.fullWeight(), w.far); found {
			low, high, hasStrays = from, to, from > times[0].at || to < times[len(times)-1].at
		} else {
			q.full = false
		}
	}
	if hasStrays || q.full && q.superseded > 0 || 2*q.superseded > q.admitted {
		w.dismiss(win, low, high)
	}
	w.charge(win)
}

// narrow lets the oldest records leave that are far both from the given time and from the one
// before it, so one stray timestamp pushes out none. It reports whether any was admitted.
func (w *windower) narrow(win *window, at int64) (hadRecords bool) {
	q := &win.Value
	hadRecords = q.admitted > 0
	if times := q.times.all(); len(times) > 0 && !w.far(times[0].at, at) && !w.far(times[len(times)-1].at, at) {
		q.previous = at
		return hadRecords // without a look at the records, which are seldom in the cache
	}
	for q.admitted > 0 {
		oldest, _ := keyed.PeekHeld(win.Data[q.leavingBytes:])
		if !w.far(oldest, at) || !w.far(oldest, q.previous) {
			break
		}
		if size, _ := w.exit(win, win.Data[q.leavingBytes:]); q.settled > 0 {
			q.settled--
			w.dropFront(win, size)
		} else {
			q.leaving, q.leavingBytes = q.leaving+1, q.leavingBytes+size
		}
	}
	q.previous = at
	return hadRecords
}

// purge removes the oldest admitted records, which are settled, until this weight is left. None is leaving.
func (w *windower) purge(win *window, left weight) {
	q, end := &win.Value, 0
	if left == 0 {
		q.times.reset()
	}
	if left == 0 && w.distinctField == nil {
		end, q.admitted, q.weight = q.admittedBytes, 0, 0
	}
	for q.weight > left && !w.lighten(win, end, q.weight-left) {
		size, _ := w.exit(win, win.Data[end:])
		end += size
	}
	q.settled = q.admitted
	w.dropFront(win, end)
}

func (w *windower) dropFront(win *window, size int) {
	q := &win.Value
	q.leavingBytes, q.admittedBytes = max(0, q.leavingBytes-size), q.admittedBytes-size
	w.windows.DropFront(win, size)
	w.charge(win)
}

// dismiss leaves a window with the records from low to high that are not superseded, and makes the others leave.
func (w *windower) dismiss(win *window, low, high int64) {
	q := &win.Value
	leavers, members := append(record.Reuse(w.leavers), win.Data[:q.leavingBytes]...), record.Reuse(w.stayers)
	settled := q.settled
	q.settled = 0
	q.times.reset()
	for data := win.Data[q.leavingBytes:q.admittedBytes]; len(data) > 0; settled-- {
		at, _ := keyed.PeekHeld(data)
		size, counted := w.exit(win, data)
		switch {
		case counted && at >= low && at <= high:
			if members = append(members, data[:size]...); settled > 0 {
				q.settled++
			}
		case settled <= 0:
			leavers = append(leavers, data[:size]...)
			q.leaving++
		}
		data = data[size:]
	}
	w.leavers, w.stayers = append(leavers, members...), members
	w.windows.DropFront(win, q.admittedBytes-len(w.leavers))
	w.windows.Rewrite(win, 0)
	copy(win.Data, w.leavers)
	for q.leavingBytes, q.admittedBytes = len(leavers), len(leavers); q.admittedBytes < len(w.leavers); {
		w.enter(win, win.Data[q.admittedBytes:])
	}
}

// send sends one result or one part of it, or else the records that are leaving.
func (w *windower) send(win *window, out operator.Emitter) {
	q := &win.Value
	switch {
	case q.leaving > 0 && (w.emitsPartial() || q.written > 0):
		records, size := w.partialWindow(win)
		if finished, _ := w.writePart(win, size, 0, out); finished {
			q.leaving -= records
			w.dropFront(win, size)
		}
	case q.leaving > 0:
		w.returnLeavers(win, out)
	default:
		finished, sent := w.writePart(win, q.admittedBytes, q.settled, out)
		left := weight(w.size-w.purgeSize) * one
		if finished && sent && w.cooldown > 0 {
			w.coolDown(win)
			left = 0
		}
		if q.full = !finished; finished {
			w.purge(win, left)
		}
	}
}

// partialWindow returns as many of the leaving records as span no more than within. Superseded
// ones may be many, and must not look like a full window.
func (w *windower) partialWindow(win *window) (records, size int) {
	if w.planned == win {
		return len(w.result.members), w.plannedBytes
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for ; records < win.Value.leaving; records++ {
		at, length := keyed.PeekHeld(win.Data[size:])
		low, high = min(low, at), max(high, at)
		if records > 0 && (w.far(low, high) || w.distinctField != nil && records >= w.size-1) {
			break
		}
		size += length
	}
	return records, size
}

// writePart writes the next part of the result whose members are the first size bytes of
// Data, and reports whether it was the last, and whether having let it go. The first of them may be settled already.
func (w *windower) writePart(win *window, size, settled int, out operator.Emitter) (finished, sent bool) {
	q := &win.Value
	if w.planned != win {
		w.result.plan(win.Data[:size], q.written)
		w.planned, w.plannedBytes = win, size
	}
	end, sent := w.result.writePart(q.written, q.parts, out)
	out.Settle(operator.Absorbed, max(0, end-max(q.written, settled)))
	q.written, q.parts = end, q.parts+1
	if end < len(w.result.members) {
		return false, sent
	}
	q.written, q.parts, w.planned = 0, 0, nil
	return true, sent
}

// returnLeavers sends on, unchanged, about max_size of the leaving records.
func (w *windower) returnLeavers(win *window, out operator.Emitter) {
	q := &win.Value
	size, records := 0, 0
	for ; records < q.leaving && size < w.maxSize; records++ {
		held, rest := keyed.CutHeld(win.Data[size:])
		out.Return(w.ownTag(held.Tag), held.Group, held.Raw)
		size = len(win.Data) - len(rest)
	}
	out.Settle(operator.Passed, records)
	q.leaving -= records
	w.dropFront(win, size)
}
