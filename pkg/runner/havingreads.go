package runner

import (
	"fmt"
	"slices"

	"weir/pkg/record"
)

// resultRead is a field of results that having reads, itself or through computed fields.
type resultRead struct {
	*record.Field
	option string // what a warning about it calls the option
	// countedBy is the field's CountedBy, or that of a computed field to which it gives its items.
	countedBy string
}

// havingReads follows having into each computed field, unless isShown says that results have its value already.
func (s *Shared) havingReads(isShown func(computedField) bool) (reads []resultRead) {
	if s.resultFields == nil {
		return nil
	}
	for _, f := range s.resultFields.All() {
		isOfComputed := func(c computedField) bool { return c.shown == f || slices.Contains(c.inputs, f) }
		if !slices.ContainsFunc(s.computed, isOfComputed) {
			reads = append(reads, resultRead{Field: f, option: "having", countedBy: f.CountedBy})
		}
	}
	for i, c := range slices.Backward(s.computed) { // each reads only those before it
		isRead := func(read resultRead) bool { return read.ComputedName() == c.name }
		if !slices.ContainsFunc(reads, isRead) || isShown(c) {
			continue
		}
		option := fmt.Sprintf("having, which works field%d out from the result", i+1)
		for _, f := range c.inputs {
			countedBy := f.CountedBy
			if f.GivesItems {
				countedBy = counterOf(c, reads)
			}
			reads = append(reads, resultRead{Field: f, option: option, countedBy: countedBy})
		}
	}
	return reads
}

// counterOf returns a function that counts the computed field's items, or "".
func counterOf(c computedField, reads []resultRead) string {
	for _, read := range reads {
		if read.ComputedName() == c.name && read.countedBy != "" {
			return read.countedBy
		}
	}
	return ""
}

// wasShown reports whether any result so far has had the computed field.
func wasShown(c computedField) bool { return c.shown.Found() }

// optionInHaving returns the option to name for a field of results, or "" if having has no need of it.
func (s *Shared) optionInHaving(f *record.Field) string {
	for _, read := range s.havingReads(wasShown) {
		if read.Field == f {
			return read.option
		}
	}
	return ""
}

// spareRecords stops expecting records to have the inputs of a computed field that only having reads, such as recs.ms.
func (p *Plan) spareRecords() {
	reads := p.havingReads(wasShown)
	for i, c := range slices.Backward(p.computed) {
		inHaving := slices.ContainsFunc(reads, func(read resultRead) bool { return read.ComputedName() == c.name })
		inRecords := slices.ContainsFunc(p.fields.All(), func(f *record.Field) bool {
			return f.ComputedName() == c.name && f.Use != record.Optional
		})
		if !inHaving || inRecords {
			continue
		}
		for f, option := range p.optionOf {
			if option == fmt.Sprint("field", i+1) {
				f.Use = record.Optional
			}
		}
	}
}
