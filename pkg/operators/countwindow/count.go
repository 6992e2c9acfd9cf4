package countwindow

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/keyed"
	"weir/pkg/record"
)

// weight is a number of records in millionths, so that fractions can be added and taken away without a drift.
type weight int64

const one weight = 1e6

// With distinct_field or weight_key, a held record's tag begins with a note: the hash of its value, or its weight.
const noteSize = 8

func (s *settings) hasNotes() bool { return s.distinctField != nil || s.weightKey != nil }

// noteFor returns the record's note, or why it cannot join a window.
func (w *windower) noteFor(r *record.Record) (note uint64, invalid *record.Error) {
	if w.weightKey != nil {
		// It is rounded up, so that three thirds are one.
		return uint64(math.Ceil(min(r.Weight(w.weightKey, w.badWeight), float64(w.size))*float64(one) - 1e-3)), nil
	}
	if w.distinctField == nil {
		return 0, nil
	}
	value := r.Identifier(w.distinctField)
	if value == nil {
		return 0, w.missingValue
	}
	w.noted = value.AppendKey(record.Reuse(w.noted))
	return xxhash.Sum64(w.noted), nil
}

func (s *settings) noteOf(run []byte) uint64 {
	if !s.hasNotes() {
		return 0
	}
	held, _ := keyed.CutHeld(run)
	return binary.LittleEndian.Uint64(held.Tag)
}

// ownTag returns a held record's tag without its note.
func (s *settings) ownTag(tag []byte) []byte {
	if s.hasNotes() {
		return tag[noteSize:]
	}
	return tag
}

func (s *settings) weightOf(note uint64) weight {
	if s.weightKey == nil {
		return one
	}
	return weight(note)
}

func (s *settings) fullWeight() weight { return weight(s.size) * one }

// valueIn is one value of distinct_field in one window.
type valueIn struct {
	window *window
	hash   uint64
}

// enter admits the first record of a run. An earlier one with its value is superseded: that counts
// no longer, but stays where it is for now, since taking it out would move all that follow.
func (w *windower) enter(win *window, run []byte) (at int64) {
	q, note := &win.Value, w.noteOf(run)
	at, size := keyed.PeekHeld(run)
	entered := moment{at, q.serial, w.weightOf(note)}
	q.serial, q.admitted, q.admittedBytes, q.weight = q.serial+1, q.admitted+1, q.admittedBytes+size, q.weight+entered.weight
	if w.within > 0 {
		q.times.add(entered)
	}
	if w.distinctField == nil {
		return at
	}
	if earlier, known := w.newest[valueIn{win, note}]; known {
		q.weight, q.superseded = q.weight-one, q.superseded+1
		if w.within > 0 {
			q.times.all()[q.times.place(earlier.at, earlier.serial)].weight = 0
		}
	}
	w.newest[valueIn{win, note}] = entered
	return at
}

// exit takes the oldest admitted record, which starts the run, out of the counts. It reports whether it still counted.
func (w *windower) exit(win *window, run []byte) (size int, counted bool) {
	q, note := &win.Value, w.noteOf(run)
	at, size := keyed.PeekHeld(run)
	serial := q.serial - int64(q.admitted)
	if q.admitted--; len(q.times.all()) > 0 {
		q.times.remove(at, serial)
	}
	if w.distinctField != nil {
		if newest, known := w.newest[valueIn{win, note}]; !known || newest.serial != serial {
			q.superseded--
			return size, false
		}
		delete(w.newest, valueIn{win, note})
	}
	q.weight -= w.weightOf(note)
	return size, true
}

// lighten takes weight off the oldest admitted record, which is at this offset, unless that is all it has.
func (w *windower) lighten(win *window, offset int, by weight) bool {
	q := &win.Value
	left := w.weightOf(w.noteOf(win.Data[offset:])) - by
	if left <= 0 {
		return false
	}
	w.windows.Rewrite(win, offset)
	held, _ := keyed.CutHeld(win.Data[offset:])
	binary.LittleEndian.PutUint64(held.Tag, uint64(left))
	if q.weight -= by; w.within > 0 {
		q.times.all()[q.times.place(held.EventTime, q.serial-int64(q.admitted))].weight = left
	}
	return true
}

// charge allows for a buffer of times, and a map of values, that are twice as large as what they have.
func (w *windower) charge(win *window) {
	size := 48 * len(win.Value.times.all())
	if w.distinctField != nil {
		size += 80 * (win.Value.admitted - win.Value.superseded)
	}
	w.windows.Charge(win, size)
}
