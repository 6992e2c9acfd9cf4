package advice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

const (
	// thoroughFor is how many records are all examined. After that the gaps grow, so the cost fades.
	// With more than fewFields, both are in proportion.
	thoroughFor, fewFields = 500, 20
	// mostNames bounds the names that are remembered, since some logs have ids as keys.
	mostNames = 2000
)

// sample is what some of the records, or of the results, have shown.
type sample struct {
	subject        string
	fields         *record.Fields
	watched        []*record.Field // those that have had no warning
	findings       map[subject]finding
	names          map[string]bool
	seen, nextLook int
	anyAdmitted    bool

	lines       functions.LineReader
	pairs, room []byte
}

// subject is what a warning is about. A rule may spell one field several times.
type subject struct{ option, rule, source string }

func subjectOf(f *record.Field) subject { return subject{f.Option, f.Rule, f.Source} }

func newSample(of string, fields *record.Fields) sample {
	s := sample{subject: of, fields: fields, findings: map[subject]finding{}, names: map[string]bool{}}
	if fields != nil {
		s.watched = slices.DeleteFunc(slices.Clone(fields.All()), func(f *record.Field) bool { return f.Use == record.Optional })
	}
	return s
}

// takes counts a record, and reports whether it is one of the sample.
func (s *sample) takes(admitted bool) bool {
	s.seen++
	return s.seen >= s.nextLook || admitted && !s.anyAdmitted
}

// examine looks for every field, since a rule need not read all of its own.
func (s *sample) examine(r *record.Record, admitted bool) {
	s.nextLook, s.anyAdmitted = s.seen+1+s.seen*max(1, len(s.watched)/fewFields)/thoroughFor, s.anyAdmitted || admitted
	needsNames, shown := s.subject == "result", make(map[subject]finding, len(s.watched))
	for _, f := range s.watched {
		if f.InItems == "" && (admitted || f.Use != record.Needed) {
			shown[subjectOf(f)] |= s.inspect(r, f)
		}
		needsNames = needsNames || !f.Found()
	}
	for about, found := range shown {
		if found&comparable != 0 { // as 50 is in level == "error" || level >= 50
			found = comparable
		}
		s.findings[about] |= found
	}
	if needsNames {
		r.Names(func(name []byte) bool {
			if len(s.names) < mostNames && !s.names[string(name)] { // looking up allocates nothing, but storing does
				s.names[string(name)] = true
			}
			return len(s.names) < mostNames
		})
	}
}

// warnings returns one for each field that has a problem, and watches it no longer.
// allDropped says that having has passed no result, which makes any absent field a surprise.
func (s *sample) warnings(allDropped bool) (warnings []string) {
	if s.seen == 0 || len(s.names) == 0 && len(s.findings) == 0 && !s.anyAdmitted {
		return nil
	}
	names, used := slices.Sorted(maps.Keys(s.names)), s.fields.Used()
	warned, isUsed, found := map[string]bool{}, map[*record.Field]bool{}, map[string]bool{}
	for _, f := range used {
		isUsed[f], found[f.Source] = true, found[f.Source] || f.Found()
	}
	for _, f := range s.watched {
		if warned[f.Source] || !isUsed[f] {
			continue
		}
		problem := cmp.Or(s.mismatch(f), s.displaced(f, used))
		if problem == "" && !found[f.Source] {
			problem = s.absence(f, names, allDropped)
		}
		if problem != "" {
			warned[f.Source], warnings = true, append(warnings, fmt.Sprintf("option %s: %s", f.Option, problem))
		}
	}
	s.watched = slices.DeleteFunc(s.watched, func(f *record.Field) bool { return warned[f.Source] })
	return warnings
}
