package record

import "bytes"

// nestedValue is a map or a list that has been read. The zero value matches nothing.
type nestedValue struct {
	start, end, containers int
	wanted                 *level
	found                  []span // by wanted's keys
}

// mostRemembered is how many of a record's maps and lists the next record's are compared with.
const mostRemembered = 8

// readNested returns the end of the value at this offset, and finds in it the wanted keys, which may be nil.
//
// A chunk usually comes from one source, so its records carry the same labels or pod metadata. Comparing
// a value with the one at its place in the record before is several times as fast as walking it.
func (r *Reader) readNested(at int, wanted *level, spans []span) (end, containers int) {
	if r.nested == mostRemembered {
		return r.walk(at, wanted, spans)
	}
	last := &r.remembered[r.nested]
	r.nested++
	// No whole value is the start of another, so equal bytes end in the same place.
	if last.wanted == wanted && last.end > last.start && bytes.HasPrefix(r.chunk[at:], r.chunk[last.start:last.end]) {
		shift := at - last.start
		for i, found := range last.found {
			if found.end != 0 {
				spans[wanted.keys[i].slot] = span{found.start + shift, found.end + shift, found.repeated}
			}
		}
		return last.end + shift, last.containers
	}
	end, containers = r.walk(at, wanted, spans)
	last.start, last.end, last.containers, last.wanted, last.found = at, end, containers, wanted, last.found[:0]
	if wanted != nil {
		for _, key := range wanted.keys {
			last.found = append(last.found, spans[key.slot])
		}
	}
	return end, containers
}

func (r *Reader) walk(at int, wanted *level, spans []span) (end, containers int) {
	if wanted == nil {
		return skip(r.chunk, at)
	}
	return r.readMap(at, wanted, spans)
}

// forgetNested is called when the remembered places no longer hold.
func (r *Reader) forgetNested() {
	for i := range r.remembered {
		r.remembered[i].end = 0
	}
}
