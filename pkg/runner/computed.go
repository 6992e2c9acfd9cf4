package runner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/record"
)

// computedField is one of field1, field2, ….
type computedField struct {
	name, source string
	// Among the fields of results, shown finds it where a result has it, and inputs are what its expression reads.
	shown  *record.Field
	inputs []*record.Field
}

// computedOption is parsed before all other options, since any of them may name its fields.
func (s *Shared) computedOption() config.Option {
	return config.Option{
		Name: "field", Numbered: true, AffectsState: true, Type: "name and expression",
		Value: config.Value{Repeats: true, Verbatim: true, Set: s.addComputed},
		Help: "Defines a computed field, written as `NAME EXPRESSION`. You can use NAME in every option that takes a field, " +
			"and in later expressions. The field is not added to the records.",
	}
}

var computedName = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL\pN_]+)*$`)

func (s *Shared) addComputed(items []string) error {
	name, source, err := cutNamed(items)
	switch {
	case err != nil:
		return err
	case !computedName.MatchString(name):
		return fmt.Errorf("must be NAME EXPRESSION, and %q is no name; use letters, digits and _", name)
	case slices.Contains(s.fields.ComputedNames(), name):
		return fmt.Errorf("an earlier field is called %q; choose another name", name)
	}
	compute, err := expression.CompileValue(source, s.fields)
	if compute != nil {
		s.fields.Define(name, compute)
		s.computed = append(s.computed, computedField{name: name, source: source})
	}
	return err
}

// cutNamed splits NAME EXPRESSION, which may also be a YAML list of the two, or have a = between them.
func cutNamed(items []string) (name, source string, err error) {
	name, source = config.CutWord(items[0])
	if len(items) == 2 && source == "" {
		source = items[1]
	} else if len(items) > 1 {
		return "", "", errors.New("is given more than once; give each its own number")
	}
	source = strings.TrimSpace(strings.TrimPrefix(source, "= "))
	if source == "" {
		return "", "", errors.New("must be NAME EXPRESSION")
	}
	return name, source, nil
}

// defineForResults lets having use the computed fields. A result that shows one, as a
// key, has its value already. Any other is worked out from the result's own fields.
func (s *Shared) defineForResults(fields *record.Fields) {
	for i := range s.computed {
		field := &s.computed[i]
		field.shown = fields.Add(field.name, record.Path{record.DottedStep(field.name)})
		field.shown.Use = record.Optional
		known := len(fields.All())
		compute, _ := expression.CompileValue(field.source, fields) // it has compiled before
		field.inputs = slices.Clone(fields.All()[known:])
		fields.Define(field.name, func(result *record.Record) record.Value {
			if value := result.Get(field.shown); value != nil {
				return value
			}
			return compute(result)
		})
	}
}
