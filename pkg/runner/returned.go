package runner

import (
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// returned finds the results in a filtered chunk that a crash must not lose. The host stores the
// chunk only after the journal has struck off what they were made of. Results made of the chunk's own
// records alone need no such care, since its input has not committed them yet, and reads them again.
type returned struct {
	budget  *keyed.Budget
	recalls uint64 // the budget's, when the operator's present step began

	records int
	spans   []resultSpan
	keep    int    // spans[:keep] are from steps that used what an earlier chunk had brought
	groups  []byte // the spans' group markers, one after another
	writer  record.Writer
}

// resultSpan is where a result ends in the chunk, its size, and where its marker ends in groups.
type resultSpan struct{ end, size, groupEnd int }

// add notes the entry that has just been written to the chunk.
func (u *returned) add(chunk, group, entry []byte) {
	u.records++
	u.groups = append(u.groups, group...)
	u.spans = append(u.spans, resultSpan{len(chunk), len(entry), len(u.groups)})
}

// endStep is called between the operator's calls. It forgets the results of one that used nothing from the journal.
func (u *returned) endStep() {
	if u.budget.Recalls != u.recalls {
		u.recalls, u.keep = u.budget.Recalls, len(u.spans)
	} else if len(u.spans) > u.keep {
		u.spans, u.groups = u.spans[:u.keep], u.groups[:0]
		if u.keep > 0 {
			u.groups = u.groups[:u.spans[u.keep-1].groupEnd]
		}
	}
}

// take copies those results out of the chunk. They are borrowed.
func (u *returned) take(chunk []byte) (held []byte, heldRecords int) {
	u.endStep()
	u.writer.Trim()
	groupAt := 0
	for _, span := range u.spans {
		u.writer.Write(u.groups[groupAt:span.groupEnd], chunk[span.end-span.size:span.end])
		groupAt = span.groupEnd
	}
	u.writer.Enter(nil)
	heldRecords = len(u.spans)
	u.spans, u.groups, u.keep, u.records = u.spans[:0], u.groups[:0], 0, 0
	return u.writer.Bytes(), heldRecords
}
