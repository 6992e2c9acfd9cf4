package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weir/pkg/record"
)

// Name returns a Value for the name of a top-level field that Weir writes.
func Name(target *string) Value { return Scalar(target, ParseName).typed("field name") }

// ParseName reads the name of a top-level field, in any field syntax.
func ParseName(text string) (string, error) {
	path, err := record.ParsePath(Unquote(text))
	if err != nil {
		return "", err
	}
	if len(path) > 1 {
		return "", errors.New("must be a top-level field, not a nested one")
	}
	return path.Name(), nil
}

// Field returns a Value for a field that the instance reads. The runner warns if no record has it.
func Field(target **record.Field, fields *record.Fields) Value {
	value := Value{Type: "field", Quoted: true}
	value.Set = func(items []string) (err error) {
		source := Unquote(items[0])
		*target, err = ParseField(source, fields)
		words := Words(items[0])
		switch {
		case err != nil || len(words) < 2:
			return err
		case slices.ContainsFunc(words, looksComputed.MatchString):
			return Unclear(errComputed)
		case strings.Contains(source, ","):
			return Unclear(fmt.Errorf(`takes one field, not a list; join several in a computed field, such as field1 both [%s], `+
				`or put quotes around a name that has a comma`, strings.Join(words, ", ")))
		}
		return nil
	}
	return value
}

// WrittenField returns a Value for a top-level field that the instance writes, and reads where an earlier one has written it.
func WrittenField(target **record.Field, fields *record.Fields) Value {
	return Scalar(target, func(text string) (*record.Field, error) {
		name, err := ParseName(text)
		if err != nil {
			return nil, err
		}
		return fields.AddOptional(text, record.Path{record.KeyStep(name)}), nil
	}).typed("field name")
}

// looksComputed finds an operator that stands alone, one that no name has, or a call.
var looksComputed = regexp.MustCompile(`^([-+*/%<>=|&?:]+|(?i:or|and))$|\?\?|\|\||&&|[=!<>]=|` +
	`^(pattern|extract|seconds|numbers|network|size|tag|field|lower|upper|trim|len|int|float|string|split)\(`)

var errComputed = errors.New("takes a field's name, not an expression; define a computed field, " +
	"such as field1 id request_id ?? trace_id, and give its name here")

var withoutDollar = regexp.MustCompile(`^[^$\[]+(\[('[^']*'|"[^"]*"|\d+)\])+$`)

// ParseField adds the field that one word spells. It may return the field together with a Warning or an Unclear error.
func ParseField(source string, fields *record.Fields) (*record.Field, error) {
	field, err := fields.Parse(source)
	switch {
	case err != nil:
		return nil, err
	case !strings.HasPrefix(source, "$") && looksComputed.MatchString(source):
		return field, Unclear(errComputed)
	case withoutDollar.MatchString(source):
		return field, Warning(fmt.Errorf("%q is read as one key, brackets included; for a nested field write $%s", source, source))
	}
	return field, nil
}

// FieldList returns a Value for a list of fields that the instance reads.
func FieldList(target *[]*record.Field, fields *record.Fields) Value {
	return Value{Type: "list of fields", Repeats: true, Quoted: true, Set: func(items []string) (caveat error) {
		words := fieldWords(items)
		if len(words) == 0 {
			return errEmptyList
		}
		for _, word := range words {
			field, err := ParseField(word, fields)
			if field == nil {
				return fmt.Errorf("%q is %w", word, err)
			}
			*target = append(*target, field)
			if err != nil && !errors.Is(caveat, errComputed) {
				caveat = err
			}
		}
		return caveat
	}}
}

// fieldWords splits a list of fields. Each item of a YAML list is one field, and so is quoted text without a comma.
func fieldWords(items []string) (words []string) {
	for _, item := range items {
		inside := Unquote(item)
		switch {
		case len(items) == 1 && withoutBrackets(item) != item:
			return Words(withoutBrackets(item))
		case strings.Contains(inside, ","):
			words = append(words, Words(inside)...)
		case len(items) > 1:
			words = append(words, inside)
		default:
			words = append(words, Words(item)...)
		}
	}
	return words
}

// DistinctNames gives each field of a result a name of its own, which its Name returns from
// then on: the last key or, where that is taken or shared, the whole path.
func (g *Given) DistinctNames(option string, fields []*record.Field, taken ...string) error {
	uses := map[string]int{}
	for _, name := range taken {
		uses[name]++
	}
	for _, field := range fields {
		uses[field.Name()]++
	}
	for _, field := range fields {
		if uses[field.Name()] > 1 {
			field.NameInFull()
		}
		if slices.Contains(taken, field.Name()) {
			return g.Unclearf(option, "the result would have two fields called %q; remove one, or give it another name "+
				"with a computed field, such as field1 other_name %s", field.Name(), field.Source)
		}
		taken = append(slices.Clip(taken), field.Name())
	}
	return nil
}
