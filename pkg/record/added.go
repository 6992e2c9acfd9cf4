package record

import "github.com/tinylib/msgp/msgp"

// Lacks reports whether the body has no key that a top-level field could be, not even with null.
func (r *Record) Lacks(f *Field) bool {
	return len(f.routes) == 1 && r.spans[f.routes[0].slot].end == 0
}

// AppendWithNewField is AppendWithField for a body that is known to lack the name. It does not read the body.
func (e *Entry) AppendWithNewField(dst []byte, name string, value Value) []byte {
	pairs, contents, _ := msgp.ReadMapHeaderBytes(e.Body())
	dst = msgp.AppendMapHeader(append(dst, e.Header()...), pairs+1)
	return append(msgp.AppendString(append(dst, contents...), name), value...)
}
