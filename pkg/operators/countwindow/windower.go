package countwindow

import (
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// extent is the state of one key's window. Its entry's Data is the held records.
type extent struct {
	records          int
	earliest, latest int64 // event times
}

func (e *extent) add(at int64) {
	e.records++
	if e.records == 1 {
		e.earliest, e.latest = at, at
	}
	e.earliest, e.latest = min(e.earliest, at), max(e.latest, at)
}

type window = keyed.Entry[extent]

type windower struct {
	*settings
	env     operator.Env
	windows *keyed.Table[extent]
	cooling *keyed.Table[int64] // each key's latest event time
	result  resultWriter

	key        []byte
	members    []record.Entry
	missingKey []*record.Error // by key field
}

func (s *settings) Build(env operator.Env) operator.Operator {
	w := &windower{
		settings: s, env: env,
		windows: keyed.NewTable[extent](env.Budget),
		cooling: keyed.NewTable[int64](env.Budget),
		result:  resultWriter{settings: s, id: env.ID},
	}
	for _, field := range s.keyFields {
		w.missingKey = append(w.missingKey, field.NewError("missing_key", "is missing; the record goes on unchanged"))
	}
	return w
}

func (w *windower) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	var missing int
	w.key, missing = w.AppendKey(record.Reuse(w.key), r, w.keyFields)
	invalid := w.env.CannotWrap(r)
	if missing >= 0 {
		invalid = w.missingKey[missing]
	}
	if invalid != nil {
		r.Note(invalid)
		out.Keep()
		w.result.writeError(r, invalid, out)
		return operator.Unused
	}
	var at int64
	if w.usesEventTime() {
		at = w.env.EventTime(r)
		if w.isCooling(now, at) {
			return operator.Unused
		}
	}
	win := w.windows.Find(w.key)
	if win == nil {
		win = w.windows.Insert(w.key, now.Monotonic)
	} else if w.within > 0 {
		w.narrow(win, at, out)
	}
	w.windows.Touch(win, now.Monotonic)
	w.windows.Hold(win, &r.Entry, at, w.keepInput)
	win.Value.add(at)
	fate := operator.Held
	if w.keepInput {
		out.Keep()
		fate = operator.Passed
	}
	if win.Value.records >= w.size {
		w.release(now, win, out)
	}
	return fate
}

// isCooling reports whether the key in w.key has not yet been quiet since its release.
func (w *windower) isCooling(now operator.Now, at int64) bool {
	e := w.cooling.Find(w.key)
	if e == nil {
		return false
	}
	if at-e.Value > int64(w.cooldown) {
		w.cooling.Remove(e)
		return false
	}
	e.Value = max(e.Value, at)
	w.cooling.Touch(e, now.Monotonic)
	return true
}

// release emits a full window, and purges it.
func (w *windower) release(now operator.Now, win *window, out operator.Emitter) {
	w.members = w.members[:0]
	absorbed := 0
	for held := range win.Records() {
		w.members = append(w.members, held.Entry)
		if !held.Settled() {
			held.Settle()
			absorbed++
		}
	}
	w.result.write(w.members, out)
	out.Settle(operator.Absorbed, absorbed)
	if w.purgeSize < w.size {
		w.retain(win, func(place int, _ int64) bool { return place >= w.purgeSize })
		return
	}
	if w.cooldown > 0 {
		w.cooling.Insert(win.Key(), now.Monotonic).Value = win.Value.latest
	}
	w.windows.Remove(win)
}

// narrow makes room for a record at the given event time: those too far from
// it leave. The rest spanned no more than within before, and so still do with it.
func (w *windower) narrow(win *window, at int64, out operator.Emitter) {
	limit := int64(w.within)
	if max(win.Value.latest, at)-min(win.Value.earliest, at) <= limit {
		return
	}
	isNear := func(_ int, eventTime int64) bool { return max(eventTime-at, at-eventTime) <= limit }
	w.sendOnLeavers(win, isNear, out)
	w.retain(win, isNear)
}

func (w *windower) retain(win *window, stays func(place int, eventTime int64) bool) {
	win.Value = extent{}
	w.windows.Retain(win, func(place int, held keyed.Held) bool {
		if !stays(place, held.EventTime) {
			return false
		}
		win.Value.add(held.EventTime)
		return true
	})
}

// sendOnLeavers sends on the records that leave without having gone on or been in a window.
func (w *windower) sendOnLeavers(win *window, stays func(place int, eventTime int64) bool, out operator.Emitter) {
	w.members = w.members[:0]
	place := 0
	for held := range win.Records() {
		if !held.Settled() && !stays(place, held.EventTime) {
			w.members = append(w.members, held.Entry)
		}
		place++
	}
	if w.emitPartial && len(w.members) > 0 {
		w.result.write(w.members, out)
		out.Settle(operator.Absorbed, len(w.members))
		return
	}
	for _, member := range w.members {
		out.Return(member.Tag, member.Group, member.Raw)
	}
	out.Settle(operator.Passed, len(w.members))
}

func (w *windower) empty(win *window, out operator.Emitter) {
	w.sendOnLeavers(win, func(int, int64) bool { return false }, out)
	w.windows.Remove(win)
}

func (w *windower) Due(operator.Now) time.Duration {
	return min(w.windows.QuietAt(w.within), w.cooling.QuietAt(w.cooldown))
}

func (w *windower) Expire(_ operator.Now, out operator.Emitter) {
	if w.windows.QuietAt(w.within) <= w.cooling.QuietAt(w.cooldown) {
		w.empty(w.windows.LeastUsed(), out)
	} else {
		w.cooling.Remove(w.cooling.LeastUsed())
	}
}

func (w *windower) Evict(_ operator.Now, out operator.Emitter) bool {
	switch win, cooling := w.windows.LeastUsed(), w.cooling.LeastUsed(); {
	case win != nil && (cooling == nil || win.Touched <= cooling.Touched):
		w.empty(win, out)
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
	win := w.windows.Oldest()
	if win != nil {
		w.empty(win, out)
	}
	return win != nil
}

func (w *windower) State(_ operator.Now, codec *keyed.Codec) {
	w.windows.State(codec, func(win *window) {
		keyed.Int(codec, &win.Value.records)
		keyed.Int(codec, &win.Value.earliest)
		keyed.Int(codec, &win.Value.latest)
	})
	w.cooling.State(codec, func(e *keyed.Entry[int64]) { keyed.Int(codec, &e.Value) })
}
