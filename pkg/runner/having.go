package runner

import (
	"fmt"
	"slices"
	"strings"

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
	for _, f := range s.resultFields.All() {
		if s.optionInHaving(f) == "" {
			f.Use = record.Optional
		}
	}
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

// displacer is an operator whose results rename a record's field that has the name of one of their own.
type displacer interface {
	Displaced(name string) (renamed string, ok bool)
}

// displacedInHaving warns of each name that having may mean for the records' field, but that finds the result's own.
// A having that also uses the new name shows that its author knows.
func (r *Runner) displacedInHaving() (warnings []string) {
	results, ok := r.operator.(displacer)
	if !ok {
		return nil
	}
	var names []string
	for _, read := range r.plan.havingReads(wasShown) {
		name, _, _ := strings.Cut(read.Path[0].Key, ".")
		names = append(names, name)
	}
	for _, name := range names {
		if renamed, ok := results.Displaced(name); ok && !slices.Contains(names, renamed) {
			warnings = append(warnings, fmt.Sprintf("option having: %q is the result's own field; to test the records' field of that name, write %s",
				name, renamed))
		}
	}
	return warnings
}

// merger is the settings of an operator whose results may have one value for several that are equal.
type merger interface {
	IsCommon(name string) bool
	RepeatsLost(field *record.Field, function string) (problem string)
}

// warnOfLostRepeats warns where having counts or adds the values of such a field.
func (p *Plan) warnOfLostRepeats() {
	results, ok := p.settings.(merger)
	if !ok {
		return
	}
	isShown := func(c computedField) bool { return results.IsCommon(c.name) }
	for _, read := range p.havingReads(isShown) {
		if read.countedBy == "" || read.IsComputed() {
			continue
		}
		problem := results.RepeatsLost(read.Field, read.countedBy)
		warning := fmt.Sprintf("option %s: %s", read.option, problem)
		if problem != "" && !slices.Contains(p.given.Warnings, warning) {
			p.given.Warnings = append(p.given.Warnings, warning)
		}
	}
}
