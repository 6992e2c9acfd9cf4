package runner

import (
	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/record"
)

func (s *Shared) havingOption() config.Option {
	return config.Option{
		Name: "having", Type: "expression", Value: config.Value{Verbatim: true, Set: s.setHaving},
		Help: "Sends only the results for which this expression is true. The others are dropped and counted. " +
			"`sampling` does not have this option.",
	}
}

func (s *Shared) setHaving(items []string) (err error) {
	s.resultFields = new(record.Fields)
	s.defineForResults(s.resultFields)
	s.having, err = expression.Compile(items[0], s.resultFields)
	return err
}

// passesHaving reports whether a result is to be sent, and counts it if it is not.
func (r *Runner) passesHaving(tag, group, entry []byte) bool {
	result := r.plan.resultFields.Open(&record.Entry{Tag: tag, Group: group, Raw: entry})
	if result.Malformed != nil {
		return true
	}
	passes := r.plan.having(result)
	if result.Err != nil {
		r.totals.Errors++
		r.warn("having: " + result.Err.Message)
	}
	r.advice.results.see(result, true)
	if !passes {
		r.totals.FailedHaving++
	}
	return passes
}
