package transaction

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// putStrippedBodies adds recs, without what the result has at its top. A field in JSON text stays, since the text is one value.
func (w *resultWriter) putStrippedBodies() {
	raw := msgp.AppendArrayHeader(w.builder.Key(recsField), uint32(len(w.members)))
	for m := range w.members {
		body, repeated := w.members[m].Body(), w.values[:0]
		if pod := operator.PodOf(&w.members[m]); pod != nil && bytes.Equal(pod, w.pod) {
			repeated = append(repeated, pod)
		}
		for i, field := range w.commonFields {
			if value := field.Lookup(body); value != nil && !field.IsComputed() && !field.Path[0].Tag && bytes.Equal(value, w.commonValue(i)) {
				repeated = append(repeated, value)
			}
		}
		raw, w.values = appendWithout(raw, body, repeated), repeated
	}
	w.builder.Raw = raw
}

// appendWithout appends a value without the pairs of some values, which are slices of the same bytes.
func appendWithout(dst []byte, whole record.Value, parts []record.Value) []byte {
	// Slices of one buffer end at the same capacity, so that tells where each starts.
	isInside := func(part record.Value) bool { return cap(part) < cap(whole) && cap(part) > cap(whole)-len(whole) }
	if whole.Kind() != record.Map || !slices.ContainsFunc(parts, isInside) {
		return append(dst, whole...)
	}
	start, pairs := len(dst), uint32(0)
	dst = append(dst, 0xdf, 0, 0, 0, 0)
	for key, value := range whole.Pairs() {
		if !slices.ContainsFunc(parts, func(part record.Value) bool { return cap(part) == cap(value) }) {
			dst, pairs = appendWithout(append(dst, key...), value, parts), pairs+1
		}
	}
	if pairs < 16 { // a fixmap, so that no record grows
		dst[start] = 0x80 | byte(pairs)
		return slices.Delete(dst, start+1, start+5)
	}
	binary.BigEndian.PutUint32(dst[start+1:], pairs)
	return dst
}
