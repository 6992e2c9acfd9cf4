package runner

import "weir/pkg/record"

// rewriter builds the chunk that goes on in place of the one being filtered. Until
// something changes, nothing is copied: chunk[:unchanged] is what has gone on.
type rewriter struct {
	tag, chunk     []byte
	unchanged      int
	unchangedGroup []byte
	changed        bool
	room           int // the size that it may grow to
	writer         record.Writer
	// Fluent Bit's outputs give up on a chunk at the first entry that they cannot decode, so those go last.
	undecodable []byte
}

func (w *rewriter) begin(tag, chunk []byte) {
	w.tag, w.chunk = tag, chunk
	w.unchanged, w.unchangedGroup, w.changed, w.room = 0, nil, false, max(record.LargestChunk, len(chunk))
}

// end returns the chunk that is to go on, if it differs from the one that came. It is valid until the next begin.
func (w *rewriter) end(reader *record.Reader) (replacement []byte, changed bool) {
	if w.changed {
		open, closedEarlier := reader.Unpaired()
		w.writer.Enter(nil)
		if closedEarlier {
			w.writer.EndGroup()
		}
		w.writer.Write(open, w.undecodable)
		replacement = w.writer.Bytes()
		w.writer.Trim()
		w.undecodable = record.Reuse(w.undecodable)
	}
	w.tag, w.chunk, w.unchangedGroup = nil, nil, nil
	return replacement, w.changed
}

// change is called before the first thing that makes the chunk differ.
func (w *rewriter) change() {
	if !w.changed {
		w.changed = true
		w.writer.Resume(w.chunk[:w.unchanged], w.unchangedGroup)
	}
}

func (w *rewriter) hasRoom(entry []byte) bool {
	return !w.changed || len(w.writer.Bytes())+len(entry) <= w.room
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
