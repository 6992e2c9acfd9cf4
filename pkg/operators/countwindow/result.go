package countwindow

import (
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// resultWriter turns windows into results, and errors into copies for error_tag.
type resultWriter struct {
	*settings
	id          string
	builder     record.Builder
	tag, copied []byte
}

func (w *resultWriter) write(members []record.Entry, out operator.Emitter) {
	last, b := &members[len(members)-1], &w.builder
	b.Start(last.Header())
	if len(w.keyFields) > 0 {
		b.Raw = msgp.AppendMapHeader(b.Key(w.keysField), uint32(len(w.keyFields)))
		for _, field := range w.keyFields {
			b.Raw = field.Lookup(members[0].Body()).Append(msgp.AppendString(b.Raw, field.Name()))
		}
	}
	b.PutInt(w.sizeField, int64(len(members)))
	b.Raw = msgp.AppendArrayHeader(b.Key(w.windowField), uint32(len(members)))
	for i := range members {
		b.Raw = append(b.Raw, members[i].Body()...)
	}
	out.Emit(w.tagFor(last.Tag), last.Group, b.Finish())
}

func (w *resultWriter) tagFor(own []byte) []byte {
	switch {
	case w.Tag != "":
		w.tag = append(w.tag[:0], w.Tag...)
	case w.keepInput:
		w.tag = record.AppendPrefixedTag(w.tag[:0], "window", own)
	default:
		return own
	}
	return w.tag
}

func (w *resultWriter) writeError(r *record.Record, invalid *record.Error, out operator.Emitter) {
	// Fluent Bit could not read a copy that is too deep, nor what follows it in its chunk.
	if w.errorTag == "" || r.DeeperThan(record.HostMaxDepth) {
		return
	}
	var room [256]byte
	details := msgp.AppendMapHeader(room[:0], 4)
	for _, text := range [...]string{"plugin", pluginName, "id", w.id, "code", invalid.Code, "message", invalid.Message} {
		details = msgp.AppendString(details, text)
	}
	w.copied, w.tag = r.AppendWithField(record.Reuse(w.copied), "_error", details), append(w.tag[:0], w.errorTag...)
	out.Emit(w.tag, r.Group, w.copied)
}
