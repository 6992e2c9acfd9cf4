package advice

import (
	"fmt"
	"strings"

	"weir/pkg/expression/functions"
	"weir/pkg/record"
)

// finding is a set of things that records have shown about a field.
type finding uint8

const (
	comparable     finding = 1 << iota // its type suits what it is compared with
	inUnreadText                       // only fields() finds it
	numberForLevel                     // a number is compared with the name of a level
	numbersInText                      // a text such as "502, 504" is compared with a number
	durationInText                     // or one such as "12ms"
	otherType
)

// fixes is for the findings that a function mends. They are worth a warning even among comparable values, since such records are missed.
var fixes = []struct {
	finding
	function, advice string
}{
	{inUnreadText, "fields(", "records have %q only inside logfmt, or in JSON after a prefix, which a path does not read; " +
		"write fields(log).NAME for a field of the line in log, or severity() for its level"},
	{numberForLevel, "severity(", `the types never matched where %q was a number and not a level's name; write severity(), as in severity() >= "error"`},
	{numbersInText, "numbers(", "the types never matched where %q was a text with several numbers; write numbers(%[1]s)"},
	{durationInText, "seconds(", "the types never matched where %q was a duration with its unit; write seconds(%[1]s)"},
}

func (s *sample) mismatch(f *record.Field) string {
	found := s.findings[subjectOf(f)]
	if f.Use == record.Needed && f.Found() { // a key need not be in every line
		return ""
	}
	for _, fix := range fixes {
		isMended := strings.Contains(f.Rule, fix.function) || fix.finding == inUnreadText && strings.Contains(f.Rule, "severity(")
		if found&fix.finding != 0 && !isMended {
			return fmt.Sprintf(fix.advice, f.Source)
		}
	}
	if found == otherType {
		return fmt.Sprintf("the types never matched: no %s's %q has had the type of what it is compared with", s.subject, f.Source)
	}
	return ""
}

func (s *sample) inspect(r *record.Record, f *record.Field) finding {
	value := r.Get(f)
	if value == nil && s.isInUnreadText(r, f) {
		return inUnreadText
	}
	return compare(value, f.ComparedWith)
}

func compare(value, constant record.Value) (found finding) {
	for item := range value.Items() {
		found |= compare(item, constant)
	}
	for item := range constant.Items() {
		if value.Kind() != record.Array {
			found |= compare(value, item)
		}
	}
	text, isText := value.Text()
	word, _ := constant.Text()
	_, isNumber := value.Number()
	_, wantsNumber := constant.Number()
	switch {
	case value.Kind() == record.Array, constant.Kind() == record.Array, value.Kind() == record.Missing, constant.Kind() == record.Missing,
		isText && record.IsPlaceholder(text):
		return found
	case isNumber && !wantsNumber && functions.ParseSeverity(word) != functions.NoSeverity:
		return numberForLevel
	case isNumber && (wantsNumber || word != nil): // a word may stand in for a number now and then
		return comparable
	case value.Kind() == constant.Kind(), isBool(value) && isBool(constant):
		return comparable
	case wantsNumber && isText:
		if _, ok := functions.Seconds(text); ok {
			return durationInText
		} else if strings.Trim(string(text), "0123456789.,:- ") == "" && strings.ContainsAny(string(text), ", ") {
			return numbersInText
		}
	}
	return otherType
}

func isBool(v record.Value) bool {
	text, _ := v.Text()
	return v.Kind() == record.Bool || strings.EqualFold(string(text), "true") || strings.EqualFold(string(text), "false")
}

// isInUnreadText reads the message, and each text on the field's path, as fields() does.
func (s *sample) isInUnreadText(r *record.Record, f *record.Field) bool {
	s.room = record.Reuse(s.room)
	has := func(v record.Value, rest record.Path) bool {
		line, _ := v.Text()
		s.pairs = s.lines.AppendFields(record.Reuse(s.pairs), line)
		return rest.LookupThroughJSON(s.pairs, &s.room) != nil
	}
	for start, rest := range f.Path.Splits() {
		if has(start.LookupThroughJSON(r.Body(), &s.room), rest) {
			return true
		}
	}
	_, message := functions.MessageField(r)
	// What a plain path into the message would find gets the warning about the nearest name.
	return !f.IsComputed() && !f.Path[0].Tag && has(message, f.Path) && f.Path.LookupThroughJSON(message, &s.room) == nil
}
