package transaction

import (
	"slices"
	"strings"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// flatRecord gathers the values of each top-level field, in order of first appearance.
// It borrows the bodies, and is reused from one result to the next.
type flatRecord struct {
	fields []flatField
	index  map[string]int
}

type flatField struct {
	name   string
	values []record.Value // without nulls, which are missing
	from   int            // the number of the record that gave the last of them, or 0
}

// mostReused bounds the maps that are reused, so one wide transaction does not slow the rest.
const mostReused = 1024

func (f *flatRecord) collect(members []record.Entry) {
	if f.index == nil || len(f.fields) > mostReused {
		f.fields, f.index = nil, map[string]int{}
	}
	clear(f.index)
	f.fields = f.fields[:0]
	for i := range members {
		for key, value := range members[i].Body().Pairs() {
			text, isText := key.Text()
			if !isText {
				text = key.AppendText(nil)
			}
			f.field(record.View(text)).add(value, i+1)
		}
	}
}

// add takes a value from the record of this number. The last of repeated keys wins.
func (f *flatField) add(value record.Value, number int) {
	if f.from == number {
		f.values, f.from = f.values[:len(f.values)-1], 0
	}
	if value.Kind() != record.Missing {
		f.values, f.from = append(f.values, value), number
	}
}

func (f *flatRecord) field(name string) *flatField {
	at, known := f.index[name]
	if !known {
		at = len(f.fields)
		f.index[name], f.fields = at, slices.Grow(f.fields, 1)[:at+1]
		clear(f.fields[at].values)
		f.fields[at] = flatField{name: name, values: f.fields[at].values[:0]}
	}
	return &f.fields[at]
}

// isFlat reports whether the flat record has all the values of a field that merge names.
func (w *resultWriter) isFlat(m merge) bool {
	_, has := w.flat.index[m.Name()]
	return has && isTopLevel(m.Field) && !strings.Contains(m.Name(), ".")
}

// collect gathers the values that combined_output merges. It reads the members again only for those that are not flat.
func (w *resultWriter) collect() {
	w.flat.collect(w.members)
	for i := range w.nested {
		w.nested[i] = record.Reuse(w.nested[i])
	}
	if !slices.ContainsFunc(w.merges, func(m merge) bool { return !w.isFlat(m) }) {
		return
	}
	for member := range w.members {
		r := w.fields.Open(&w.members[member])
		for i, m := range w.merges {
			if !w.isFlat(m) {
				w.nested[i] = append(w.nested[i], r.Get(m.Field)...)
			}
		}
	}
}

func (w *resultWriter) putCombinedFields(forHaving bool) {
	for _, field := range w.flat.fields {
		common, merged := w.commonField(field.name), w.mergeOf(field.name)
		how, taken := strategy(""), w.isOwn(field.name) || common >= 0 && !isTopLevel(w.commonFields[common])
		switch {
		case common >= 0 && isTopLevel(w.commonFields[common]) && w.common[common].to > 0:
			continue // it is at the top already
		case merged >= 0 && w.isFlat(w.merges[merged]):
			how = w.merges[merged].how
		case merged >= 0 && isTopLevel(w.merges[merged].Field):
			continue // it follows with its nested values
		case field.name == operator.PodField && w.pod != nil && !forHaving:
			if taken = true; w.merger.agree(field.values) {
				continue
			}
		default:
			taken = taken || merged >= 0
		}
		w.putMerged(w.freeName(field.name, taken), field.values, how, forHaving)
	}
	for i, m := range w.merges {
		if len(w.nested[i]) > 0 {
			w.values = slices.AppendSeq(w.values[:0], record.Values(w.nested[i]))
			w.putMerged(w.freeName(m.Name(), w.isOwn(m.Name())), w.values, m.how, forHaving)
		}
	}
}

// putMerged gives having each record's value where the result hides them: in joined text, or in one value that having counts.
func (w *resultWriter) putMerged(name string, values []record.Value, own strategy, forHaving bool) {
	how := own
	if how == "" {
		how = w.mergesOthers
	}
	if forHaving && how == "join" {
		how = "list"
	}
	merged := w.merger.merge(values, how)
	if merged == nil && own == "" { // * sum is for the fields that have numbers
		how, merged = "", w.merger.merge(values, "")
	}
	if forHaving && how == "" && slices.Contains(w.counted, name) && (len(values) > 1 || !merged.IsContainer()) {
		merged = w.merger.merge(values, "list")
	}
	if merged != nil {
		w.builder.Put(name, merged)
	}
}

// mergeOf returns the index of the merge that the result shows under this name, or -1.
func (s *settings) mergeOf(name string) int {
	return slices.IndexFunc(s.merges, func(m merge) bool { return m.Name() == name })
}
