package keyed

import "slices"

// The operations in which changes are written. They are part of the store format.
const (
	tableEnd     = iota
	entryRemoved // key
	entrySet     // key, times, places, bins, numbers, and how Data follows from the last
	entryPiece   // key, offset, and bytes of Data that an older file had
	binsChanged  // the steps between indexes, each with a weight, until a step of 0
	binsReplaced // the same, in place of all others
	numbersSet   // a count and the numbers
)

// Changes writes what has changed in an operator's state, for a Replica to follow.
//
// It also fills a new file without a pause. After Restart each Append copies a
// few more entries whole, and once Complete is true, all that was appended since
// Restart gives the state without anything from before.
type Changes struct {
	codec Codec
	image Image // collects numbers
	out   []byte

	generation uint32
	restarting bool // the tables have yet to begin the new generation
	complete   bool
	idle       bool
	last       []int64 // the numbers outside tables, as last written
	allowance  int     // what this Append may still copy, in bytes
	whole      bool    // the entry being described is written whole
}

// Restart begins a new file. It must also be called before the first Append of an operator's state.
func (w *Changes) Restart() {
	w.generation++
	w.restarting, w.complete = true, false
}

// Complete reports whether every entry has been written whole since Restart.
func (w *Changes) Complete() bool { return w.complete }

// Idle reports whether the last Append found nothing changed.
func (w *Changes) Idle() bool { return w.idle }

// Append appends what has changed since the last call in the state that describe
// shows. Until Complete is true, it also copies about allowance bytes of older entries.
func (w *Changes) Append(out []byte, describe func(*Codec), allowance int) []byte {
	w.codec = Codec{image: &w.image, changes: w}
	w.image.Numbers = w.image.Numbers[:0]
	w.out, w.allowance = out, allowance
	w.complete, w.idle = true, true
	describe(&w.codec)
	w.idle = w.idle && slices.Equal(w.last, w.image.Numbers)
	w.last = append(w.last[:0], w.image.Numbers...)
	w.writeNumbers(0)
	w.restarting = false
	out, w.out = w.out, nil
	return out
}

// writeNumbers writes the numbers that have been described since there were first of them.
func (w *Changes) writeNumbers(first int) {
	numbers := w.image.Numbers[first:]
	w.out = appendNumbers(appendUint(append(w.out, numbersSet), len(numbers)), numbers...)
	w.image.Numbers = w.image.Numbers[:first]
}

// longestList is the most changed entries, or bytes of removals, whose room a table keeps after a burst.
const longestList = 1 << 16

func (t *Table[T]) writeChanges(w *Changes, describe func(*Entry[T])) {
	if w.restarting {
		t.copying, t.copied = t.oldest[byAge], 0
	}
	t.tracked = true
	w.idle = w.idle && len(t.removed) == 0 && len(t.changed) == 0
	w.out = append(w.out, t.removed...)
	for _, e := range t.changed {
		e.kept = min(e.kept, len(e.Data))
		t.writeEntry(w, e, e.generation == 0, describe)
		e.place = 0
	}
	clear(t.changed)
	t.changed, t.removed = t.changed[:0], t.removed[:0]
	if cap(t.changed) > longestList || cap(t.removed) > longestList {
		t.changed, t.removed = nil, nil
	}
	for t.copying != nil && w.allowance > 0 {
		t.copyNext(w, describe)
	}
	w.complete = w.complete && t.copying == nil
	w.out = append(w.out, tableEnd)
}

// writeEntry writes an entry's fields and the new end of its Data. whole replaces its bins too.
func (t *Table[T]) writeEntry(w *Changes, e *Entry[T], whole bool, describe func(*Entry[T])) {
	if e.generation == 0 {
		e.generation = w.generation
	}
	out := appendBytes(append(w.out, entrySet), e.key)
	out = appendUint(appendUint(out, e.Touched), e.Touched-e.Born)
	w.out = appendUint(appendUint(out, e.serial), e.used)
	first := len(w.image.Numbers)
	w.whole = whole
	t.tracked = false // describing may charge the entry, which is no change
	describe(e)
	t.tracked = true
	w.writeNumbers(first)
	w.out = appendBytes(appendUint(appendUint(w.out, e.dropped), e.kept), e.Data[e.kept:])
	e.dropped, e.kept = 0, len(e.Data)
}

// copyNext copies the next entry into a new file or, if it is large, the next piece of it.
func (t *Table[T]) copyNext(w *Changes, describe func(*Entry[T])) {
	const (
		entryCost     = 32 // of looking at an entry, as if in bytes
		smallestPiece = 4 << 10
	)
	e, before := t.copying, len(w.out)
	piece := max(w.allowance, smallestPiece)
	switch {
	case e.generation == w.generation:
	case len(e.Data) <= piece || e.generation == 0:
		e.kept = 0
		t.writeEntry(w, e, true, describe)
		e.generation = w.generation
	default:
		t.writeEntry(w, e, true, describe)
		from := min(t.copied, len(e.Data))
		t.copied = min(from+piece, len(e.Data))
		w.out = appendBytes(append(w.out, entryPiece), e.key)
		w.out = appendBytes(appendUint(w.out, from), e.Data[from:t.copied])
		if t.copied == len(e.Data) {
			e.generation = w.generation
		}
	}
	if e.generation == w.generation {
		t.copying, t.copied = e.links[byAge].newer, 0
	}
	w.allowance -= entryCost + len(w.out) - before
}
