package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// adviseEvery leaves a tick time to be late, and the first advice still within a minute.
const adviseEvery = 50 * time.Second

// advice is what the runner needs to warn, once, of each rule that does nothing.
type advice struct {
	records, results fieldWatch
	since            int64 // the wall time of the first record or of the last advice, or 0
	given            map[string]bool
}

func newAdvice(p *Plan) advice {
	return advice{
		records: newFieldWatch("record", p.fields),
		results: newFieldWatch("result", p.resultFields),
		given:   map[string]bool{},
	}
}

// watch is given each record once the operator is done with it.
func (r *Runner) watch(rec *record.Record, admitted bool) {
	if r.advice.since == 0 {
		r.advice.since = r.now.Wall
	}
	r.advice.records.see(rec, admitted)
}

// adviseIfDue goes by the wall clock, since in a replay a minute of event time may be a file's first two lines.
func (r *Runner) adviseIfDue() {
	if time.Duration(r.now.Wall-r.advice.since).Abs() >= adviseEvery {
		r.advise()
	}
}

func (r *Runner) advise() {
	a := &r.advice
	if a.since == 0 {
		return
	}
	a.since = r.now.Wall
	a.results.allFailed = int64(a.results.seen) == r.totals.FailedHaving
	warnings := slices.Concat(
		a.records.warnings(func(f *record.Field) string { return r.plan.optionOf[f] }),
		a.results.warnings(r.plan.optionInHaving),
		r.displacedInHaving())
	if adviser, ok := r.operator.(operator.Adviser); ok {
		warnings = append(warnings, adviser.Advice()...)
	}
	for _, warning := range warnings {
		if !a.given[warning] {
			a.given[warning] = true
			r.problems.log(Warning, warning)
		}
	}
}

const (
	// thoroughFor is how many records are all examined. After that the gaps grow, so the cost fades.
	thoroughFor = 500
	// mostNames bounds the names that are remembered, since some logs have ids as keys.
	mostNames = 2000
)

// fieldWatch finds the fields that no record has, and the names that records have instead.
// A field may be found whenever a rule reads it. A sample of the records is searched as
// well, since a rule need not read all of its fields.
type fieldWatch struct {
	subject        string
	fields         *record.Fields
	unfound        []*record.Field
	names          map[string]bool
	seen, nextLook int
	anyAdmitted    bool
	// allFailed is set while having has dropped every result, which makes any absent field a surprise.
	allFailed bool
}

func newFieldWatch(subject string, fields *record.Fields) fieldWatch {
	w := fieldWatch{subject: subject, fields: fields, names: map[string]bool{}}
	if fields != nil {
		w.unfound = slices.DeleteFunc(slices.Clone(fields.All()), func(f *record.Field) bool { return f.Use == record.Optional })
	}
	return w
}

// see takes a record. One that the condition has not admitted says nothing about the operator's keys.
func (w *fieldWatch) see(rec *record.Record, admitted bool) {
	w.seen++
	if len(w.unfound) > 0 && (w.seen >= w.nextLook || admitted && !w.anyAdmitted) {
		w.examine(rec, admitted)
	}
}

func (w *fieldWatch) examine(rec *record.Record, admitted bool) {
	w.nextLook = w.seen + 1 + w.seen/thoroughFor
	w.anyAdmitted = w.anyAdmitted || admitted
	w.unfound = slices.DeleteFunc(w.unfound, func(f *record.Field) bool {
		if f.InItems != "" {
			return w.names[nameOf(f)]
		}
		return f.Found() || (admitted || f.Use != record.Needed) && rec.Get(f) != nil
	})
	if len(w.unfound) == 0 {
		return
	}
	rec.Names(func(name []byte) bool {
		if len(w.names) < mostNames && !w.names[string(name)] { // looking up allocates nothing, but storing does
			w.names[string(name)] = true
		}
		return len(w.names) < mostNames
	})
}

// warnings returns one for each field that is surprisingly absent, and watches those no longer.
// optionOf gives "" for a field that no rule needs.
func (w *fieldWatch) warnings(optionOf func(*record.Field) string) (warnings []string) {
	if len(w.names) == 0 && !w.anyAdmitted {
		return nil
	}
	names := slices.Sorted(maps.Keys(w.names))
	settled := map[string]bool{} // a rule may spell one field several times
	for _, f := range w.fields.All() {
		settled[f.Source] = settled[f.Source] || f.Found() || f.Use != record.Optional && !slices.Contains(w.unfound, f)
	}
	for _, f := range w.unfound {
		if settled[f.Source] || optionOf(f) == "" {
			continue
		}
		if problem := w.problemOf(f, names); problem != "" {
			warnings = append(warnings, fmt.Sprintf("option %s: %s", optionOf(f), problem))
			settled[f.Source] = true
		}
	}
	w.unfound = slices.DeleteFunc(w.unfound, func(f *record.Field) bool { return settled[f.Source] })
	return warnings
}

// problemOf explains a field that no record has had, or returns "" if that is no surprise.
func (w *fieldWatch) problemOf(f *record.Field, names []string) string {
	if f.InItems != "" {
		return w.problemInItems(f, names)
	}
	wanted := f.Join(".")
	absent := fmt.Sprintf("no %s has had the field %q", w.subject, f.Source)
	inItems := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, record.ItemMark+wanted) })
	plain := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, record.ItemMark) })
	nearest, isClose := config.Nearest(wanted, slices.Concat(plain, w.fields.ComputedNames(), namesThroughLists(f, names)))
	isComputedName := slices.Contains(w.fields.ComputedNames(), wanted)
	switch needed := f.Use == record.Needed; {
	case needed && !w.anyAdmitted:
		return ""
	case f.IsComputed() && needed:
		return fmt.Sprintf("the computed field %q has had no value for any %s; check its expression", f.Source, w.subject)
	case f.IsComputed():
		return ""
	case f.Path[0].Tag:
		return absent + "; the parts of a tag are numbered from 0"
	case strings.EqualFold(wanted, "tag"):
		return absent + "; for the record's tag, write $TAG"
	case w.subject == "record" && isComputedName:
		return absent + "; a computed field of that name can be used only by the fields with higher numbers"
	case f.Use == record.Unquoted:
		return fmt.Sprintf("%s; if that is meant as text, put it in quotes", absent)
	case w.subject == "result" && slices.Contains(occasionalFields, wanted):
		return ""
	case inItems >= 0 && !needed:
		list, _, _ := strings.Cut(names[inItems], record.ItemMark)
		return fmt.Sprintf("%s, but the items of %q have; to test those, write any(%[2]s, .%s == …)", absent, list, wanted)
	case nearest == "" && needed:
		return absent
	case nearest == wanted && needed:
		return fmt.Sprintf("%s in that place, or none that met the condition; without $ and brackets, %q finds it at any depth", absent, nearest)
	case needed || isClose && !isComputedName:
		return fmt.Sprintf("%s; the nearest name that %ss have had is %s", absent, w.subject, spelling(nearest, f.Use))
	case w.allFailed:
		return fmt.Sprintf("%s, and all results so far were dropped; they have %s", absent, someOf(plain))
	}
	return ""
}

// namesThroughLists returns the fields of lists' items as a field spells them, if it can reach them.
func namesThroughLists(f *record.Field, names []string) (spelled []string) {
	for _, name := range names {
		if f.IntoLists && strings.Contains(name, record.ItemMark) {
			spelled = append(spelled, strings.Replace(name, record.ItemMark, ".", 1))
		}
	}
	return spelled
}

// occasionalFields are those that a result has only when something unusual has happened.
var occasionalFields = []string{"reason", "overflow", operator.OffsetsField, operator.MetadataField}

// nameOf returns what Record.Names calls a field of a list's items.
func nameOf(f *record.Field) string { return f.Join(".") + record.ItemMark + f.InItems }

// problemInItems is problemOf for a field of a list's items.
func (w *fieldWatch) problemInItems(f *record.Field, names []string) string {
	var had []string
	for _, name := range names {
		if inner, ok := strings.CutPrefix(name, f.Join(".")+record.ItemMark); ok {
			had = append(had, inner)
		}
	}
	absent := fmt.Sprintf("no item of %q has had the field %q", f.Join("."), f.InItems)
	switch nearest, isClose := config.Nearest(f.InItems, had); {
	case len(had) == 0 || nearest == f.InItems:
		return ""
	case isClose:
		return fmt.Sprintf("%s; the nearest name that they have had is %q", absent, nearest)
	case w.allFailed:
		return fmt.Sprintf("%s, and all results so far were dropped; the items have %s", absent, someOf(had))
	}
	return ""
}

// someOf lists as many names as a log line has room for.
func someOf(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%q and others", names[:most])
	}
	return fmt.Sprintf("%q", names)
}

// spelling quotes a name, and shows how an expression reads one that it would take for arithmetic.
func spelling(name string, use record.Use) string {
	if use == record.Needed || computedName.MatchString(name) {
		return fmt.Sprintf("%q", name)
	}
	return fmt.Sprintf("%q, which an expression reads as field(%[1]q)", name)
}
