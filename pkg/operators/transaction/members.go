package transaction

import (
	"bytes"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// A transaction's Data is its held records. Most have the tag and the group of the first, so
// after it an empty tag stands for the first's, and so does this group, which no marker can be.
var sameGroup = []byte{0}

// membersOf returns the transaction's records, each with its real tag and group, in room's memory.
func membersOf(t *transaction, room []record.Entry) []record.Entry {
	members := keyed.AppendEntries(room[:0], t.Data)
	for i := 1; i < len(members); i++ {
		if len(members[i].Tag) == 0 {
			members[i].Tag = members[0].Tag
		}
		if len(members[i].Group) == len(sameGroup) {
			members[i].Group = members[0].Group
		}
	}
	return members
}

// extent is the room that a transaction takes in its result. Only those near max_size have one.
type extent struct {
	members operator.Footprint
	// copied is what the result has beside them: the first record's metadata, group and pod, the common fields, and what merge copies.
	copied int
	found  []bool // the common fields that are counted
}

func (c *collector) newExtent(first *record.Entry) *extent {
	return &extent{copied: operator.ContextSize(first) + len(operator.PodOf(first)), found: make([]bool, len(c.commonFields))}
}

// extend adds a record, and reports whether the result is still within max_size.
func (c *collector) extend(e *extent, r *record.Record, first *record.Entry) bool {
	e.members.Add(&r.Entry, first)
	for i, field := range c.commonFields {
		if !e.found[i] {
			size := len(r.Get(field))
			e.copied, e.found[i] = e.copied+size, size > 0
		}
	}
	for _, m := range c.merges {
		if !isTopLevel(m.Field) || r.Body().Member(m.Name()) == nil {
			e.copied += len(r.Get(m.Field))
		}
	}
	return c.result.lists.Size(&e.members)+e.copied <= c.maxSize
}

// surelyFits reports whether a record fits beside this many held bytes, even if the pod and each common or merged field copy them all.
func (c *collector) surelyFits(r *record.Record, held int) bool {
	return (held+len(r.Raw)+len(r.Group))*(operator.MostGrowth+2+len(c.commonFields)+len(c.merges)) <= c.maxSize
}

func (c *collector) fitsAlone(r *record.Record) bool {
	return c.surelyFits(r, 0) || c.extend(c.newExtent(&r.Entry), r, &r.Entry)
}

// makeRoom reports whether the record fits in the transaction. If so it must be added, and if not the transaction must be cut.
func (c *collector) makeRoom(t *transaction, r *record.Record) bool {
	p := &t.Value
	if p.extent == nil && c.surelyFits(r, len(t.Data)) {
		return true
	}
	first, _ := t.First()
	if p.extent == nil {
		p.extent = c.newExtent(&first.Entry)
		members := membersOf(t, nil)
		for i := range members {
			c.extend(p.extent, c.fields.Open(&members[i]), &first.Entry)
		}
	}
	return c.extend(p.extent, r, &first.Entry)
}

// holdLater adds a record after the first.
func (c *collector) holdLater(t *transaction, r *record.Record) {
	member := record.Entry{Group: r.Group, Raw: r.Raw, BodyAt: r.BodyAt}
	if len(r.Group) > 0 || c.AcrossTags() {
		first, _ := t.First()
		if !bytes.Equal(r.Tag, first.Tag) {
			member.Tag = r.Tag
		}
		if len(r.Group) > 0 && bytes.Equal(r.Group, first.Group) {
			member.Group = sameGroup
		}
	}
	c.open.Hold(t, &member, 0)
}
