package runner

import (
	"weir/pkg/keyed"
	"weir/pkg/record"
	"weir/pkg/store"
)

// unconfirmed finds the results in a filtered chunk that a crash must not lose. The host stores the
// chunk only after the journal has struck off what they were made of. Results made of the chunk's own
// records alone need no such care, since its input has not committed them yet, and reads them again.
type unconfirmed struct {
	wanted  bool // there is a journal
	budget  *keyed.Budget
	recalls uint64 // the budget's, when the operator's present step began

	spans  []resultSpan
	keep   int    // spans[:keep] are from steps that used what the journal has
	groups []byte // the spans' group markers, one after another

	tag     []byte
	writer  record.Writer
	records int
}

// resultSpan is where a result ends in the chunk, its size, and where its marker ends in groups.
type resultSpan struct{ end, size, groupEnd int }

// add notes the entry that has just been written to the chunk.
func (u *unconfirmed) add(chunk, group, entry []byte) {
	if u.wanted {
		u.groups = append(u.groups, group...)
		u.spans = append(u.spans, resultSpan{len(chunk), len(entry), len(u.groups)})
	}
}

// endStep is called between the operator's calls. It forgets the results of one that used nothing from the journal.
func (u *unconfirmed) endStep() {
	if u.budget.Recalls != u.recalls {
		u.recalls, u.keep = u.budget.Recalls, len(u.spans)
	} else if len(u.spans) > u.keep {
		u.spans = u.spans[:u.keep]
		u.groups = u.groups[:u.groupsEnd()]
	}
}

func (u *unconfirmed) groupsEnd() int {
	if len(u.spans) == 0 {
		return 0
	}
	return u.spans[len(u.spans)-1].groupEnd
}

// endChunk copies the results out of the chunk.
func (u *unconfirmed) endChunk(tag, chunk []byte) {
	u.endStep()
	u.writer.Reset()
	groupAt := 0
	for _, span := range u.spans {
		u.writer.Write(u.groups[groupAt:span.groupEnd], chunk[span.end-span.size:span.end])
		groupAt = span.groupEnd
	}
	u.tag, u.records = tag, len(u.spans)
	u.spans, u.groups, u.keep = u.spans[:0], u.groups[:0], 0
}

// take returns the last chunk's results, once. They are borrowed.
func (u *unconfirmed) take() store.Batch {
	batch := store.Batch{Tag: u.tag, Chunk: u.writer.Bytes(), Records: u.records, InGroup: u.writer.InGroup()}
	u.tag, u.records = nil, 0
	return batch
}
