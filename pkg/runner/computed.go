package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/expression"
)

// computedField is one of field1, field2, ….
type computedField struct{ name, source string }

// computedOption is parsed before all other options, since any of them may name its fields.
func (s *Shared) computedOption() config.Option {
	return config.Option{
		Name: "field", Numbered: true, AffectsState: true, Type: "name and expression",
		Value: config.Value{Repeats: true, Verbatim: true, Set: s.addComputed},
		Help:  "Defines a computed field for other options, as in `pod kubernetes.pod_name`.",
	}
}

func (s *Shared) addComputed(items []string) error {
	name, source, err := cutNamed(items)
	switch {
	case err != nil:
		return err
	case !expression.IsName(name):
		return fmt.Errorf("must be NAME EXPRESSION, and %q is no name; use letters, digits and _", name)
	case slices.Contains(s.fields.ComputedNames(), name):
		return fmt.Errorf("an earlier field is called %q; choose another name", name)
	}
	defined, err := expression.Define(name, source, s.fields, nil)
	if defined {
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
