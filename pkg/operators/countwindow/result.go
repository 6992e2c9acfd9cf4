package countwindow

import (
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// The fields of a window that leaves in parts.
const (
	partField  = "part"
	partsField = "parts"
)

// resultWriter turns windows into results, and errors into copies for error_tag.
type resultWriter struct {
	*settings
	id    string
	lists operator.Members
	// envelope is the most that a result takes beside its header, its members and its key's values.
	envelope int

	// The result under way.
	members []record.Entry
	keys    []byte
	pod     record.Value
	lastAt  int64 // the event time of the last member
	ends    []int // where in members each part ends
	next    int   // the first of ends whose part is not yet written

	builder     record.Builder
	tag, copied []byte
}

func newResultWriter(s *settings, env *operator.Env) resultWriter {
	const fieldRoom = msgp.StringPrefixSize + msgp.Uint32Size
	envelope := msgp.MapHeaderSize
	for _, name := range []string{s.keysField, s.sizeField, s.windowField, partField, partsField, operator.PodField} {
		envelope += len(name) + fieldRoom
	}
	for _, field := range s.keyFields {
		envelope += len(field.Name()) + msgp.StringPrefixSize
	}
	return resultWriter{settings: s, id: env.ID, lists: operator.Members{TimeField: env.Clock.Field != nil}, envelope: envelope}
}

// plan reads a window's held records, and divides those after the written ones into parts.
func (w *resultWriter) plan(records []byte, written int) {
	w.members, w.ends, w.next = w.members[:0], w.ends[:0], 0
	for held := range keyed.HeldIn(records) {
		held.Tag = w.ownTag(held.Tag)
		w.members, w.lastAt = append(w.members, held.Entry), held.EventTime
	}
	w.readKeys()
	last := &w.members[len(w.members)-1]
	if w.pod = nil; w.keysField != operator.PodField && w.sizeField != operator.PodField && w.windowField != operator.PodField {
		w.pod = operator.PodOf(last)
	}
	if room := w.maxSize - w.envelope - len(w.keys) - len(w.pod) - last.BodyAt; len(records) > room/operator.MostGrowth {
		w.divide(written, room, last)
	}
	w.ends = append(w.ends, len(w.members))
}

// divide ends each part before the member that would not fit in it.
func (w *resultWriter) divide(start, room int, last *record.Entry) {
	var footprint operator.Footprint
	for i := start; i < len(w.members); i++ {
		footprint.Add(&w.members[i], last)
		if i > start && w.lists.Size(&footprint) > room {
			w.ends, start, footprint = append(w.ends, i), i, operator.Footprint{}
			footprint.Add(&w.members[i], last)
		}
	}
}

func (w *resultWriter) readKeys() {
	w.keys = record.Reuse(w.keys)
	if len(w.keyFields) == 0 {
		return
	}
	first := w.fields.Open(&w.members[0])
	w.keys = msgp.AppendMapHeader(w.keys, uint32(len(w.keyFields)))
	for _, field := range w.keyFields {
		w.keys = first.Get(field).Append(msgp.AppendString(w.keys, field.Name()))
	}
}

// writePart writes the next part, which has this many members and parts before it, and returns where its members end.
func (w *resultWriter) writePart(start, before int, out operator.Emitter) (end int, sent bool) {
	end = w.ends[w.next]
	last, parts := &w.members[len(w.members)-1], before+len(w.ends)-w.next
	w.next++
	out.Origin(last.Tag)
	switch {
	case parts == 1:
		sent = out.Emit(w.tagFor(last.Tag), last.Group, w.build(&w.builder, w.members[start:end], 1, 1))
	case before > 0 || out.Wants(w.whole):
		sent = true
		out.EmitUntested(w.tagFor(last.Tag), last.Group, w.build(&w.builder, w.members[start:end], before+1, parts))
	default:
		end = len(w.members)
	}
	if end == len(w.members) {
		clear(w.members) // they would keep the window's buffer alive
		w.pod = nil
	}
	return end, sent
}

// whole returns the result as it would be without max_size. Its buffer is too large to keep.
func (w *resultWriter) whole() (tag, group, entry []byte) {
	last := &w.members[len(w.members)-1]
	return w.tagFor(last.Tag), last.Group, w.build(new(record.Builder), w.members, 1, 1)
}

func (w *resultWriter) build(b *record.Builder, members []record.Entry, part, parts int) []byte {
	last := &w.members[len(w.members)-1]
	w.lists.Start(b, last, w.lastAt)
	if len(w.keys) > 0 {
		b.Put(w.keysField, w.keys)
	}
	b.PutInt(w.sizeField, int64(len(members)))
	if parts > 1 {
		b.PutInt(partField, int64(part))
		b.PutInt(partsField, int64(parts))
	}
	if w.pod != nil {
		b.Put(operator.PodField, w.pod)
	}
	operator.PutBodies(b, w.windowField, members)
	w.lists.Put(b, members, last)
	return b.Finish()
}

func (w *resultWriter) tagFor(own []byte) []byte {
	if w.keepInput && !w.Tag.IsSet() {
		w.tag = record.AppendPrefixedTag(w.tag[:0], "window", own)
	} else {
		w.tag = w.Tag.Append(w.tag[:0], own)
	}
	return w.tag
}

func (w *resultWriter) writeError(r *record.Record, invalid *record.Error, out operator.Emitter) {
	// Fluent Bit could not read a copy that is too deep, nor what follows it in its chunk.
	if !w.errorTag.IsSet() || r.DeeperThan(record.HostMaxDepth) {
		return
	}
	var room [256]byte
	details := msgp.AppendMapHeader(room[:0], 4)
	for _, text := range [...]string{"plugin", pluginName, "id", w.id, "code", invalid.Code, "message", invalid.Message} {
		details = msgp.AppendString(details, text)
	}
	w.copied, w.tag = r.AppendWithField(record.Reuse(w.copied), "_error", details), w.errorTag.Append(w.tag[:0], r.Tag)
	out.EmitUntested(w.tag, r.Group, w.copied)
}
