package advice

import (
	"fmt"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// occasionalFields are those that a result has only when something unusual has happened.
var occasionalFields = []string{"reason", "overflow", "other", "silent", "last_seen", operator.OffsetsField, operator.MetadataField}

// absence explains a field that no record has had, or returns "" if that is no surprise.
func (s *sample) absence(f *record.Field, names []string, allDropped bool) string {
	if f.InItems != "" {
		return absenceInItems(f, names, allDropped)
	}
	wanted, computed := f.Join("."), s.fields.ComputedNames()
	absent := fmt.Sprintf("no %s has had the field %q", s.subject, f.Source)
	var plain, throughLists []string
	list := ""
	for _, name := range names {
		outer, inner, isInItems := strings.Cut(name, record.ItemMark)
		if !isInItems {
			plain = append(plain, name)
		} else if f.IntoLists {
			throughLists = append(throughLists, outer+"."+inner)
		}
		if inner == wanted && list == "" {
			list = outer
		}
	}
	nearest, isClose := config.Nearest(wanted, slices.Concat(plain, computed, throughLists))
	switch needed := f.Use == record.Needed; {
	case needed && !s.anyAdmitted, f.IsComputed() && !needed:
		return ""
	case f.IsComputed():
		return fmt.Sprintf("the computed field %q has had no value for any %s; check its expression", f.Source, s.subject)
	case f.Path[0].Tag:
		return absent + "; the parts of a tag are numbered from 0"
	case strings.EqualFold(wanted, "tag"):
		return absent + "; for the record's tag, write $TAG"
	case s.subject == "record" && slices.Contains(computed, wanted):
		return absent + "; a computed field of that name can be used only by the fields with higher numbers"
	case f.Use == record.Unquoted:
		return absent + "; if that is meant as text, put it in quotes"
	case s.subject == "result" && slices.Contains(occasionalFields, wanted):
		return ""
	case list != "" && !needed:
		return fmt.Sprintf("%s, but the items of %q have; to test those, write any(%[2]s, .%s == …)", absent, list, wanted)
	case nearest == "" && needed:
		return absent
	case nearest == wanted && needed:
		return fmt.Sprintf("%s in that place, or none for which when was true; without $ and brackets, %q finds it at any depth", absent, nearest)
	case isClose && !needed && !expression.IsName(nearest):
		return fmt.Sprintf("%s; the nearest name that %ss have had is %q, which an expression reads as field(%[3]q)", absent, s.subject, nearest)
	case needed || isClose && !slices.Contains(computed, wanted):
		return fmt.Sprintf("%s; the nearest name that %ss have had is %q", absent, s.subject, nearest)
	case allDropped:
		return fmt.Sprintf("%s, and all results so far were dropped; they have %s", absent, someOf(plain))
	}
	return ""
}

func absenceInItems(f *record.Field, names []string, allDropped bool) string {
	var had []string
	for _, name := range names {
		if inner, ok := strings.CutPrefix(name, f.Join(".")+record.ItemMark); ok {
			had = append(had, inner)
		}
	}
	absent := fmt.Sprintf("no item of %q has had the field %q", f.Join("."), f.InItems)
	switch nearest, isClose := config.Nearest(f.InItems, had); {
	case len(had) == 0 || slices.Contains(had, f.InItems):
	case isClose:
		return fmt.Sprintf("%s; the nearest name that they have had is %q", absent, nearest)
	case allDropped:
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

// displaced explains a name that having may mean for the records' field, but that finds the result's own.
// A having that also uses the new name shows that its author knows.
func (s *sample) displaced(f *record.Field, used []*record.Field) string {
	first := func(f *record.Field) string { name, _, _ := strings.Cut(f.Path[0].Key, "."); return name }
	renamed := operator.DisplacedPrefix + first(f)
	if s.subject != "result" || !s.names[renamed] || slices.ContainsFunc(used, func(other *record.Field) bool { return first(other) == renamed }) {
		return ""
	}
	return fmt.Sprintf("%q is the result's own field; to test the records' field of that name, write %s", first(f), renamed)
}
