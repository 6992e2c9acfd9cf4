package transaction

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator"
	"weir/pkg/record"
)

const recsField = "recs"

// statusFields are the result's own, beside the marker and recs. reason is
// reserved even where it is absent, so a record's field has one name in every result.
var statusFields = []string{"complete", "reason", "duration"}

// resultWriter turns transactions into results.
type resultWriter struct {
	*settings
	builder   record.Builder
	tag, name []byte
	ownFields []string
	flat      flatRecord
}

func newResultWriter(s *settings) resultWriter {
	own := slices.Clone(statusFields)
	if s.markerName != "" {
		own = append(own, s.markerName)
	}
	if !s.combined {
		own = append(own, recsField)
	}
	return resultWriter{settings: s, tag: []byte(s.Tag), ownFields: own}
}

func (w *resultWriter) write(t *transaction, why reason, out operator.Emitter) {
	first, bodies := contentsOf(t)
	b := &w.builder
	b.Start(first.Header())
	if w.markerName != "" {
		b.PutText(w.markerName, w.markerValue)
	}
	complete := why == ended || len(w.end) == 0 && !why.isLimit()
	b.Raw = msgp.AppendBool(b.Key("complete"), complete)
	if !complete {
		b.PutText("reason", string(why))
	}
	b.PutInt("duration", (t.Value.latest-t.Value.earliest)/1e6)
	if w.combined {
		w.flat.collect(bodies)
	}
	w.putCommonFields(bodies)
	if w.combined {
		w.putCombinedFields()
	} else {
		b.Raw = append(msgp.AppendArrayHeader(b.Key(recsField), uint32(t.Value.records)), bodies...)
	}
	tag := w.tag
	if len(tag) == 0 {
		tag = first.Tag
	}
	out.Emit(tag, first.Group, b.Finish())
}

func (w *resultWriter) putCommonFields(bodies []byte) {
	for _, field := range w.commonFields {
		for body := range record.Values(bodies) {
			if value := field.Lookup(body); value != nil {
				w.builder.Put(w.freeName(field.Name(), w.isOwn(field.Name())), value)
				break
			}
		}
	}
}

func (w *resultWriter) putCombinedFields() {
	for i := range w.flat.fields {
		field := &w.flat.fields[i]
		common := w.commonField(field.name)
		if common != nil && len(common.Path) == 1 && len(field.values) > 0 {
			continue // it is at the top already
		}
		name := w.freeName(field.name, w.isOwn(field.name) || common != nil && len(common.Path) > 1)
		w.builder.Raw = w.flat.merge(w.builder.Key(name), field.values, w.strategyOf(field.name))
	}
}

func (w *resultWriter) isOwn(name string) bool { return slices.Contains(w.ownFields, name) }

// commonField returns the common field that the result shows under this name, or nil.
func (s *settings) commonField(name string) *record.Field {
	for _, field := range s.commonFields {
		if field.Name() == name {
			return field
		}
	}
	return nil
}

// freeName returns name or, if it is taken, recs_<name>, with as many prefixes as make it unique.
// It is valid until the next call.
func (w *resultWriter) freeName(name string, taken bool) string {
	for taken {
		w.name = slices.Insert(append(w.name[:0], name...), 0, []byte(recsField+"_")...)
		name = record.View(w.name)
		_, inRecords := w.flat.index[name]
		taken = inRecords || w.isOwn(name) || w.commonField(name) != nil
	}
	return name
}
