package runner

import (
	"fmt"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/record"
)

func (s *Shared) havingOption() config.Option {
	return config.Option{
		Name: "having", Type: "expression", Value: config.Value{Verbatim: true, Set: s.setHaving},
		Help: "Drops and counts the results for which this is not true. `sampling` lacks it.",
	}
}

// setHaving lets having use the computed fields. A result that shows one, as a
// key, has its value already. Any other is worked out from the result's own fields.
func (s *Shared) setHaving(items []string) (err error) {
	fields := new(record.Fields)
	for i, field := range s.computed {
		fields.Option = fmt.Sprintf("having, which works field%d out from the result", i+1)
		shown := fields.AddOptional(field.name, record.Path{record.DottedStep(field.name)})
		_, _ = expression.Define(field.name, field.source, fields, shown) // it has compiled before
	}
	if key := s.fields.MessageKey; key != nil {
		fields.MessageKey = fields.AddOptional(key.Source, key.Path)
	}
	fields.Option, s.having.Fields = "having", fields
	s.having.Holds, err = expression.Compile(items[0], fields)
	return err
}

// passesHaving reports whether a result is to be sent, and counts it if it is not.
func (r *Runner) passesHaving(tag, group, entry []byte) bool {
	result := r.plan.having.Fields.Open(&record.Entry{Tag: tag, Group: group, Raw: entry})
	if result.Malformed != nil {
		return true
	}
	passes := r.plan.having.Holds(result)
	if result.Err != nil {
		r.totals.Errors++
		r.warn("having: " + result.Err.Message)
	}
	r.adviser.Result(result, passes)
	if !passes {
		r.totals.FailedHaving++
	}
	return passes
}
