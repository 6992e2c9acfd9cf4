package transaction

import (
	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// document is the ends of the list of one tag's open transactions, which lets
// a marker cost only what it closes.
type document struct{ first, last *transaction }

// newDocuments returns a table outside the instance's limits, since a tag is no
// group here. Each transaction is charged for it instead.
func newDocuments() *keyed.Table[document] {
	return keyed.NewTable[document](&keyed.Budget{MaxBytes: 1 << 20})
}

func (c *collector) IsMarker(r *record.Record) bool {
	return c.useDocumentMarker && c.documentMarker(r) && !r.OverLimit
}

func (c *collector) EndDocument(now operator.Now, tag []byte, out operator.Emitter) {
	for d := c.documents.Find(tag); d != nil; d = c.documents.Find(tag) {
		t, why := d.Value.first, documentEnd
		if c.maxDuration > 0 && now.Monotonic-t.Born > c.maxDuration {
			why = maxDuration // in a replay no tick has cut it
		}
		c.close(t, why, out)
	}
}

func (c *collector) joinDocument(t *transaction) {
	if !c.useDocumentMarker {
		return
	}
	first, _ := t.First()
	d := c.documents.Find(first.Tag)
	if d == nil {
		d = c.documents.Insert(first.Tag, 0)
		d.Value.first = t
	} else {
		d.Value.last.Value.next = t
	}
	t.Value.previous, t.Value.next, d.Value.last = d.Value.last, nil, t
	c.open.Charge(t, c.documents.Cost(len(first.Tag)))
}

func (c *collector) leaveDocument(t *transaction) {
	if !c.useDocumentMarker {
		return
	}
	first, _ := t.First()
	d, previous, next := c.documents.Find(first.Tag), t.Value.previous, t.Value.next
	if previous == nil {
		d.Value.first = next
	} else {
		previous.Value.next = next
	}
	if next == nil {
		d.Value.last = previous
	} else {
		next.Value.previous = previous
	}
	if d.Value.first == nil {
		c.documents.Remove(d)
	}
}
