package record

const (
	// The names of a record are those of its first few levels, and not longer than anyone would type.
	deepestName = 4
	longestName = 100
)

// ItemMark follows the name of a list in the names of its items' fields: recs[].level.
const ItemMark = "[]."

// Names calls visit with the dotted name of each field that the record has, in any of the
// places where Get looks, until visit returns false. The name is borrowed.
func (r *Record) Names(visit func(name []byte) bool) {
	around := r.readMetadata()
	if len(r.Group) > 0 {
		around = r.readGroup()
	} else {
		around.scope, around.resource = nil, nil
	}
	name := r.claim(append(r.made, make([]byte, longestName)...))[:0]
	for _, place := range [...]Value{r.Body(), around.attributes, around.otlp, around.metadata, around.scope, around.resource} {
		if !r.visitNames(place, name, 1, visit) {
			return
		}
	}
}

func (r *Record) visitNames(from Value, parent []byte, depth int, visit func([]byte) bool) bool {
	if line, isText := from.Text(); isText {
		from = r.claim(appendJSONObject(r.made, line, nil))
	}
	for key, value := range from.Pairs() {
		text, isText := key.Text()
		if !isText || value.Kind() == Missing || len(parent)+len(text) >= longestName {
			continue
		}
		name := append(parent, text...)
		if !visit(name) || depth < deepestName && !r.visitNames(value, append(name, '.'), depth+1, visit) {
			return false
		}
		if depth > 1 || len(name)+len(ItemMark) >= longestName {
			continue
		}
		for item := range value.Items() {
			if !r.visitNames(item, append(name, ItemMark...), depth+1, visit) {
				return false
			}
		}
	}
	return true
}
