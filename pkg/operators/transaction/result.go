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
	lists     operator.Members
	ownFields []string
	showsPod  bool // no option has taken that name
	// hides is true if having may read what a result leaves out. counted is the names whose values it counts.
	hides     bool
	counted   []string
	forHaving func() (tag, group, entry []byte)

	// The transaction under way
	transaction *transaction
	why         reason
	members     []record.Entry
	pod         record.Value
	flat        flatRecord
	nested      [][]byte // by merge, the run of its values if it is not flat
	// common has the values of the common fields, which are in commonValues.
	common       []span
	commonValues []byte

	builder   record.Builder
	merger    merger
	tag, name []byte
	values    []record.Value
}

type span struct{ from, to int }

func newResultWriter(s *settings, env *operator.Env) *resultWriter {
	w := &resultWriter{
		settings: s, lists: operator.Members{TimeField: env.Clock.Field != nil}, ownFields: slices.Clone(statusFields),
		common: make([]span, len(s.commonFields)), nested: make([][]byte, len(s.merges)),
	}
	if s.markerName != "" {
		w.ownFields = append(w.ownFields, s.markerName)
	}
	if !s.combined {
		w.ownFields = append(w.ownFields, recsField)
	}
	w.showsPod = !w.isOwn(operator.PodField) && s.commonField(operator.PodField) < 0 && s.mergeOf(operator.PodField) < 0
	w.forHaving = func() (tag, group, entry []byte) { return w.build(true) }
	joins := s.mergesOthers == "join" || slices.ContainsFunc(s.merges, func(m merge) bool { return m.how == "join" })
	for _, field := range env.Having.Fields.Used() {
		first, _, _ := strings.Cut(field.Path[0].Key, ".")
		if field.Counted {
			w.counted = append(w.counted, first, field.Path[0].Key)
		}
		w.hides = w.hides || s.strips || s.combined && field.Use != record.Optional && (field.Counted || joins || first == operator.PodField)
	}
	return w
}

func (w *resultWriter) write(t *transaction, why reason, out operator.Emitter) {
	w.transaction, w.why, w.members = t, why, membersOf(t, w.members)
	if w.showsPod {
		w.pod = operator.PodOf(&w.members[0])
	}
	w.findCommonFields()
	if w.combined {
		w.collect()
	}
	out.Origin(w.members[0].Tag)
	if !w.hides {
		out.Emit(w.build(false))
	} else if out.Wants(w.forHaving) {
		out.EmitUntested(w.build(false))
	}
	clear(w.members)
	w.pod = nil
}

// build returns the result as it is sent or, for having, with each record's own values.
func (w *resultWriter) build(forHaving bool) (tag, group, entry []byte) {
	first, _ := w.transaction.First()
	b, p := &w.builder, &w.transaction.Value
	w.lists.Start(b, &w.members[0], first.EventTime)
	if w.markerName != "" {
		b.PutText(w.markerName, w.markerValue)
	}
	complete := w.why == ended || !w.end.isSet() && w.why.isNatural()
	b.Raw = msgp.AppendBool(b.Key("complete"), complete)
	if !complete {
		b.PutText("reason", string(w.why))
	}
	b.PutInt("duration", (p.latest-p.earliest)/1e6)
	for i, field := range w.commonFields {
		if value := w.commonValue(i); len(value) > 0 {
			b.Put(w.freeName(field.Name(), w.isOwn(field.Name())), value)
		}
	}
	if w.pod != nil && !(forHaving && w.combined) {
		b.Put(operator.PodField, w.pod)
	}
	switch {
	case w.combined:
		w.putCombinedFields(forHaving)
	case w.strips && !forHaving:
		w.putStrippedBodies()
	default:
		operator.PutBodies(b, recsField, w.members)
	}
	w.lists.Put(b, w.members, &w.members[0])
	w.tag = w.Tag.Append(w.tag[:0], first.Tag)
	return w.tag, first.Group, b.Finish()
}

// findCommonFields reads each record at most once, and only until all the fields are found.
func (w *resultWriter) findCommonFields() {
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
}

func (w *resultWriter) commonValue(i int) record.Value {
	return w.commonValues[w.common[i].from:w.common[i].to]
}

func (w *resultWriter) isOwn(name string) bool { return slices.Contains(w.ownFields, name) }

// commonField returns the index of the common field that the result shows under this name, or -1.
func (s *settings) commonField(name string) int {
	return slices.IndexFunc(s.commonFields, func(field *record.Field) bool { return field.Name() == name })
}

// freeName returns name or, if it is taken, recs_<name>, with as many prefixes as make it unique.
// It is valid until the next call.
func (w *resultWriter) freeName(name string, taken bool) string {
	for taken {
		w.name = slices.Insert(append(w.name[:0], name...), 0, []byte(operator.DisplacedPrefix)...)
		name = record.View(w.name)
		_, inRecords := w.flat.index[name]
		taken = inRecords || w.isOwn(name) || w.commonField(name) >= 0 || w.mergeOf(name) >= 0
	}
	return name
}
