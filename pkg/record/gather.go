package record

import (
	"encoding/binary"
	"slices"
)

// ListWriter appends a list whose length is not known in advance.
type ListWriter struct{ start, items int }

// Start appends the list's header to dst.
func (w *ListWriter) Start(dst []byte) []byte {
	w.start, w.items = len(dst), 0
	return append(dst, 0xdd, 0, 0, 0, 0) // an array32, whose size Finish fills in
}

// Added counts an item that the caller has appended.
func (w *ListWriter) Added() { w.items++ }

// Finish returns the list at the end of dst, or nil if it has no items.
func (w *ListWriter) Finish(dst []byte) Value {
	if w.items == 0 {
		return nil
	}
	binary.BigEndian.PutUint32(dst[w.start+1:], uint32(w.items))
	return dst[w.start:]
}

// findInItems is findKey for a list. It gives the list of what the keys find in its items, and an index picks from that.
func (s *search) findInItems(list Value, key string, dotted bool, rest Path) Value {
	keys := slices.IndexFunc(rest, func(step Step) bool { return step.Index >= 0 })
	if keys < 0 {
		keys = len(rest)
	}
	if s.record == nil {
		return s.find(s.gather(list, key, dotted, rest[:keys]), rest[keys:])
	}
	return s.find(s.record.gathered(s.field, list, key, dotted, rest[:keys]), rest[keys:])
}

// gathered gathers once for a record, since a predicate may read the field again for each item.
func (r *Record) gathered(f *Field, list Value, key string, dotted bool, rest Path) Value {
	for i := range r.derived {
		if r.derived[i].field == f && r.derived[i].list == &list[0] {
			return r.derived[i].value
		}
	}
	inItems := search{room: &r.made, wanted: &r.fields.inJSON, intoLists: true}
	value := inItems.gather(list, key, dotted, rest)
	r.derived = append(r.derived, derived{field: f, list: &list[0], value: value})
	return value
}

// gather skips the items that lack the key, as combined_output skips such records.
func (s *search) gather(list Value, key string, dotted bool, rest Path) Value {
	var found ListWriter
	*s.room = found.Start(*s.room)
	for item := range list.Items() {
		end := len(*s.room)
		value := s.findKey(item, key, dotted, rest)
		*s.room = append((*s.room)[:end], value...) // over any JSON that was read on the way
		if value != nil {
			found.Added()
		}
	}
	return found.Finish(*s.room)
}
