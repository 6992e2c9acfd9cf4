package keyed

// journaled is how an entry relates to the journal's copy of it.
type journaled struct {
	// The copy's Data, less its first dropped bytes, starts with the same kept bytes as the entry's.
	dropped, kept int
	place         int32  // in the table's list of changed entries, from 1; else 0
	generation    uint32 // of the last file that was given the entry whole; 0 if no file has it
}

// tracking is what has happened to a table since its changes were last written.
type tracking[T any] struct {
	tracked bool // a journal follows the table
	changed []*Entry[T]
	removed []byte // as operations, ready to be written
	// copying is the next entry that a new file needs whole, and copied how much of its Data the file has.
	copying *Entry[T]
	copied  int
}

// Changed tells the journal that the entry may change during this call of the operator.
func (t *Table[T]) Changed(e *Entry[T]) {
	if !t.tracked {
		return
	}
	t.recall(e)
	if e.place == 0 {
		t.changed = append(t.changed, e)
		e.place = int32(len(t.changed))
	}
}

func (t *Table[T]) recall(e *Entry[T]) {
	if e.generation != 0 || t.tracked && e.Born != t.budget.Now {
		t.budget.Recalls++
	}
}

// Rewrite tells the journal that the entry's Data is to be overwritten, from this offset on.
func (t *Table[T]) Rewrite(e *Entry[T], offset int) {
	t.Changed(e)
	e.kept = min(e.kept, offset)
}

func (t *Table[T]) handOut(e *Entry[T]) *Entry[T] {
	if e != nil {
		t.Changed(e)
	}
	return e
}

// forget notes that the entry is being removed. One that came and went between two writes leaves no trace.
func (t *Table[T]) forget(e *Entry[T]) {
	t.recall(e)
	if e.generation != 0 {
		t.removed = appendBytes(append(t.removed, entryRemoved), e.key)
	}
	if e.place != 0 {
		last := len(t.changed) - 1
		moved := t.changed[last]
		moved.place = e.place
		t.changed[e.place-1] = moved
		t.changed[last] = nil
		t.changed = t.changed[:last]
	}
}
