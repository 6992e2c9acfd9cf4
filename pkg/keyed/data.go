package keyed

import "unsafe"

// buffer returns the whole of the buffer that Data lies in, as it came from the budget.
func (e *Entry[T]) buffer() []byte {
	if e.skipped == 0 {
		return e.Data
	}
	// DropFront leaves Data at least one byte, so Data points into its buffer and not past it.
	start := unsafe.Add(unsafe.Pointer(unsafe.SliceData(e.Data)), -e.skipped)
	return unsafe.Slice((*byte)(start), e.skipped+cap(e.Data))
}

// mostAhead bounds the room that a group is given for the size that is usual, as a multiple of its need.
const mostAhead = 6

// noteEnd follows the size at which groups end, with a margin for their differences.
func (t *Table[T]) noteEnd(e *Entry[T]) {
	if size := len(e.Data); size > 0 {
		t.usual += (size + size/32 - t.usual) / 8
	}
}

// Grow makes room to append n bytes to the entry's Data. While memory is plentiful it makes more, which saves copies.
func (t *Table[T]) Grow(e *Entry[T], n int) {
	t.Rewrite(e, len(e.Data))
	needed := len(e.Data) + n
	switch {
	case needed <= cap(e.Data):
	case needed <= e.skipped+cap(e.Data) && e.skipped >= len(e.Data)/4:
		// What was dropped has paid for moving the rest to the front.
		e.Data = append(e.buffer()[:0], e.Data...)
		e.skipped = 0
	case needed <= t.usual && t.usual <= mostAhead*needed && t.budget.isPlentiful(t.usual):
		t.moveData(e, t.usual) // it is likely to end as the others have, and then needs no copy
	case len(e.Data) > 0 && t.budget.isPlentiful(3*needed):
		t.moveData(e, 3*needed)
	case e.skipped > 0:
		t.moveData(e, needed+needed/4) // a sliding group needs room to slide in
	default:
		t.moveData(e, needed)
	}
}

// Append adds bytes to the entry's Data.
func (t *Table[T]) Append(e *Entry[T], data []byte) {
	t.Grow(e, len(data))
	e.Data = append(e.Data, data...)
}

// DropFront removes the first n bytes of the entry's Data. Over time it costs what it drops, not what stays.
func (t *Table[T]) DropFront(e *Entry[T], n int) {
	t.Rewrite(e, len(e.Data))
	gone := min(n, e.kept)
	e.dropped += gone
	e.kept -= gone
	if e == t.copying {
		t.copied = max(0, t.copied-n)
	}
	if n == len(e.Data) {
		t.noteEnd(e)
		e.Data = e.buffer()[:0]
		e.skipped = 0
	} else {
		e.Data = e.Data[n:]
		e.skipped += n
	}
	t.Shrink(e)
}

// Shrink gives back the entry's buffer if its Data has become much shorter.
func (t *Table[T]) Shrink(e *Entry[T]) {
	t.Changed(e)
	size := e.skipped + cap(e.Data)
	// The room that Grow gives while memory is plentiful is not taken back at the first slide of a window.
	if len(e.Data) < size/8 || len(e.Data) < size/4 && !t.budget.isPlentiful(0) {
		t.moveData(e, len(e.Data))
	}
}

func (t *Table[T]) moveData(e *Entry[T], size int) {
	data, buffer := e.Data, e.buffer()
	e.Data, e.skipped = nil, 0
	if size > 0 {
		e.Data = append(t.budget.take(size), data...)
	}
	t.budget.give(buffer)
}
