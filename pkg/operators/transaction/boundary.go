package transaction

import (
	"errors"
	"fmt"

	"weir/pkg/config"
	"weir/pkg/record"
)

// boundary finds the records that start or end a transaction.
type boundary []fieldPattern

type fieldPattern struct {
	field   *record.Field
	pattern record.Pattern
}

func (b *boundary) option(fields *record.Fields) config.Value {
	return config.Value{Repeats: true, Verbatim: true, Set: func(items []string) error {
		name, source := config.CutWord(items[0])
		if len(items) == 2 && source == "" {
			source = items[1] // the pair as a YAML list
		} else if len(items) > 1 {
			return errors.New("is given more than once; write further pairs as start2, end2, …")
		}
		if source == "" {
			return errors.New("must be FIELD REGEX, on one line")
		}
		field, err := fields.Parse(name)
		if err != nil {
			return fmt.Errorf("%q is %w", name, err)
		}
		pattern, err := record.CompilePattern(source)
		*b = append(*b, fieldPattern{field, pattern})
		return err
	}}
}

// matches reports whether there are pairs and the record fits them all.
func (b boundary) matches(r *record.Record, scratch *[]byte) bool {
	for _, pair := range b {
		value := r.Get(pair.field)
		if value == nil || value.IsContainer() || !pair.pattern(value.TextOr(scratch)) {
			return false
		}
	}
	return len(b) > 0
}
