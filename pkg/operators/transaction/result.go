package transaction

import (
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator"
	"weir/pkg/record"
)

const recsField = "recs"

// statusFields are the result's own, beside the marker and recs. They are reserved
// even where they are absent, so a record's field has one name in every result.
var statusFields = []string{"complete", "reason", "duration", operator.OffsetsField, operator.MetadataField}

// resultWriter turns transactions into results.
type resultWriter struct {
	*settings
	lists      operator.Members
	builder    record.Builder
	members    []record.Entry
	tag, name  []byte
	ownFields  []string
	flat       flatRecord
	mergeWatch mergeWatch
	// displaced has the new name of each field of the records that has had to give way to one of the result's.
	displaced map[string]string
	// common has the values of the common fields, which are in commonValues.
	common       []span
	commonValues []byte
}

type span struct{ from, to int }

func newResultWriter(s *settings, env *operator.Env) resultWriter {
	own := slices.Clone(statusFields)
	if s.markerName != "" {
		own = append(own, s.markerName)
	}
	if !s.combined {
		own = append(own, recsField)
	}
	return resultWriter{
		settings: s, lists: operator.Members{TimeField: env.TimeField},
		ownFields: own, common: make([]span, len(s.commonFields)),
		mergeWatch: mergeWatch{unmet: slices.Clone(s.merges)}, displaced: map[string]string{},
	}
}

func (w *resultWriter) write(t *transaction, why reason, out operator.Emitter) {
	w.members = membersOf(t, w.members)
	first, b := &w.members[0], &w.builder
	b.Start(first.Header())
	if w.markerName != "" {
		b.PutText(w.markerName, w.markerValue)
	}
	complete := why == ended || !w.end.isSet() && !why.isLimit()
	b.Raw = msgp.AppendBool(b.Key("complete"), complete)
	if !complete {
		b.PutText("reason", string(why))
	}
	b.PutInt("duration", (t.Value.latest-t.Value.earliest)/1e6)
	if w.combined {
		w.flat.collect(w.members)
		if len(w.mergeWatch.unmet) > 0 {
			w.mergeWatch.see(&w.flat)
		}
	}
	w.putCommonFields()
	if w.combined {
		w.putCombinedFields()
	} else {
		operator.PutBodies(b, recsField, w.members)
	}
	w.lists.Put(b, w.members, first)
	w.tag = w.Tag.Append(w.tag[:0], first.Tag)
	out.Origin(first.Tag)
	out.Emit(w.tag, first.Group, b.Finish())
	clear(w.members)
}

// putCommonFields reads each record at most once, and only until all the fields are found.
func (w *resultWriter) putCommonFields() {
	clear(w.common)
	w.commonValues = record.Reuse(w.commonValues)
	for m, missing := 0, len(w.common); m < len(w.members) && missing > 0; m++ {
		r := w.fields.Open(&w.members[m])
		for i, field := range w.commonFields {
			if w.common[i].to > 0 {
				continue
			}
			if value := r.Get(field); value != nil {
				w.common[i] = span{len(w.commonValues), len(w.commonValues) + len(value)}
				w.commonValues = append(w.commonValues, value...)
				missing--
			}
		}
	}
	for i, field := range w.commonFields {
		if found := w.common[i]; found.to > 0 {
			w.builder.Put(w.freeName(field.Name(), w.isOwn(field.Name())), w.commonValues[found.from:found.to])
		}
	}
}

func (w *resultWriter) putCombinedFields() {
	for i := range w.flat.fields {
		field := &w.flat.fields[i]
		common, how := w.commonField(field.name), w.strategyOf(field.name)
		if common >= 0 && w.isTopLevel(common) && w.common[common].to > 0 {
			continue // it is at the top already
		}
		if how == "sum" && !slices.ContainsFunc(field.values, isNumber) {
			continue
		}
		name := w.freeName(field.name, w.isOwn(field.name) || common >= 0 && !w.isTopLevel(common))
		w.builder.Raw = w.flat.merge(w.builder.Key(name), field.values, how)
	}
}

func (w *resultWriter) isOwn(name string) bool { return slices.Contains(w.ownFields, name) }

// commonField returns the index of the common field that the result shows under this name, or -1.
func (s *settings) commonField(name string) int {
	return slices.IndexFunc(s.commonFields, func(field *record.Field) bool { return field.Name() == name })
}

// isTopLevel reports whether a common field reads the records' own field of its name.
func (s *settings) isTopLevel(common int) bool {
	field := s.commonFields[common]
	return len(field.Path) == 1 && !field.Path[0].Tag && !field.IsComputed()
}

// freeName returns name or, if it is taken, recs_<name>, with as many prefixes as make it unique.
// It is valid until the next call.
func (w *resultWriter) freeName(name string, taken bool) string {
	if !taken {
		return name
	}
	original := name
	for taken {
		w.name = slices.Insert(append(w.name[:0], name...), 0, []byte(recsField+"_")...)
		name = record.View(w.name)
		_, inRecords := w.flat.index[name]
		taken = inRecords || w.isOwn(name) || w.commonField(name) >= 0
	}
	if _, known := w.displaced[original]; !known {
		w.displaced[strings.Clone(original)] = strings.Clone(name)
	}
	return name
}

// Displaced returns what results have called the records' field of this name, if they have had to rename it.
func (c *collector) Displaced(name string) (renamed string, ok bool) {
	renamed, ok = c.result.displaced[name]
	return renamed, ok
}
