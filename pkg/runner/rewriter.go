package runner

import "weir/pkg/record"

// rewriter builds the chunk that goes on in place of the one being filtered. Until
// something changes, nothing is copied: chunk[:unchanged] is what has gone on.
type rewriter struct {
	tag, chunk     []byte
	unchanged      int
	unchangedGroup []byte
	changed        bool
	writer         record.Writer
	// Fluent Bit's outputs give up on a chunk at the first entry that they cannot decode, so those go last.
	undecodable []byte
}

func (w *rewriter) begin(tag, chunk []byte) {
	w.tag, w.chunk = tag, chunk
	w.unchanged, w.unchangedGroup, w.changed = 0, nil, false
}

// end calls replace with the chunk that is to go on, if it differs from the one that came.
func (w *rewriter) end(reader *record.Reader, replace func([]byte)) {
	if w.changed {
		open, closedEarlier := reader.Unpaired()
		w.writer.Enter(nil)
		if closedEarlier {
			w.writer.EndGroup()
		}
		w.writer.Write(open, w.undecodable)
		replace(w.writer.Bytes())
		w.writer.Reset()
		w.undecodable = record.Reuse(w.undecodable)
	}
	w.tag, w.chunk, w.unchangedGroup = nil, nil, nil
}

// change is called before the first thing that makes the chunk differ.
func (w *rewriter) change() {
	if !w.changed {
		w.changed = true
		w.writer.Resume(w.chunk[:w.unchanged], w.unchangedGroup)
	}
}

// hasRoom reports whether an entry leaves the chunk small enough to deliver, or no larger than it came.
func (w *rewriter) hasRoom(entry []byte) bool {
	return !w.changed || len(w.writer.Bytes())+len(entry) <= max(record.LargestChunk, len(w.chunk))
}

// growthWith returns by how much an entry would make the chunk larger than it came.
func (w *rewriter) growthWith(entry []byte) int {
	if w.changed {
		return len(w.writer.Bytes()) + len(entry) - len(w.chunk)
	}
	return w.unchanged + len(entry) - len(w.chunk)
}

// keep leaves a record of the chunk, which ends at end, in it.
func (w *rewriter) keep(r *record.Record, end int) {
	if w.changed {
		w.writer.Write(r.Group, r.Raw)
	} else {
		w.unchanged, w.unchangedGroup = end, r.Group
	}
}

func (w *rewriter) putLast(entry []byte) {
	w.change()
	w.undecodable = append(w.undecodable, entry...)
}
