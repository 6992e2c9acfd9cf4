package transaction

import (
	"container/list"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// documentOverhead is charged for a transaction's list element, and in case it is alone in its list.
const documentOverhead = 160

func (c *collector) IsMarker(r *record.Record) bool {
	return c.useDocumentMarker && c.documentMarker(r)
}

func (c *collector) EndDocument(tag []byte, out operator.Emitter) {
	for open := c.documents[string(tag)]; open != nil && open.Len() > 0; {
		c.close(open.Front().Value.(*transaction), documentEnd, out)
	}
}

// joinDocument lists a transaction under its tag, so a marker costs only what it closes.
func (c *collector) joinDocument(t *transaction) {
	if !c.useDocumentMarker {
		return
	}
	first, _ := t.First()
	open := c.documents[string(first.Tag)]
	if open == nil {
		open = list.New()
		c.documents[string(first.Tag)] = open
	}
	t.Value.inDocument = open.PushBack(t)
	c.open.Charge(t, documentOverhead)
}

func (c *collector) leaveDocument(t *transaction) {
	if !c.useDocumentMarker {
		return
	}
	first, _ := t.First()
	open := c.documents[string(first.Tag)]
	if open.Remove(t.Value.inDocument); open.Len() == 0 {
		delete(c.documents, string(first.Tag))
	}
}
