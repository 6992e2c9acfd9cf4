package expression

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"weir/pkg/config"
	"weir/pkg/record"
)

// guard is a test of one field. A condition that has guards is true only if one of them is.
type guard struct {
	field *record.Field
	// among has the constants that the field must equal. Without any, test(its text, with) must be true.
	among []value
	test  func(a, b string) bool
	with  string
	// needs is what a text must have for the test to be true.
	needs letterPairs
}

// Set is many conditions, of which few are true for any record. It reads each field of their guards once.
type Set struct {
	conditions []Condition
	fields     []guardedField
	// These have a bit for each condition.
	unguarded, candidates []uint64
}

// guardedField has the conditions that each value of a field may make true.
type guardedField struct {
	*record.Field
	byText   map[string][]int
	byNumber map[float64][]int
	tests    []guardOf
	all      []int
}

type guardOf struct {
	guard
	condition int
}

// letterPairs has a bit for each two neighbouring bytes of a text. A part of the text has no others.
type letterPairs [4]uint64

func pairsOf(text string) (pairs letterPairs) {
	for i := 1; i < len(text); i++ {
		bit := text[i-1]*37 + text[i]
		pairs[bit/64] |= 1 << (bit % 64)
	}
	return pairs
}

// mayHave returns the pairs of a text, or all if it would be quicker to run the tests.
func (f *guardedField) mayHave(text string) letterPairs {
	if len(f.tests) < 4 || len(text) > 256 {
		return letterPairs{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	}
	return pairsOf(text)
}

func (p *letterPairs) covers(part *letterPairs) bool {
	return part[0]&^p[0]|part[1]&^p[1]|part[2]&^p[2]|part[3]&^p[3] == 0
}

// Option returns the value of an option that adds a condition.
func (s *Set) Option(fields *record.Fields) config.Value {
	value := config.Verbatim(new(Condition), func(source string) (Condition, error) {
		holds, guards, err := compile(source, fields)
		if holds != nil {
			s.add(holds, guards)
		}
		return holds, err
	})
	value.Type = "expression"
	return value
}

func (s *Set) add(holds Condition, guards []guard) {
	n := len(s.conditions)
	if s.conditions = append(s.conditions, holds); n%64 == 0 {
		s.unguarded, s.candidates = append(s.unguarded, 0), append(s.candidates, 0)
	}
	if guards == nil {
		s.unguarded[n/64] |= 1 << (n % 64)
	}
	for _, g := range guards {
		at := slices.IndexFunc(s.fields, func(f guardedField) bool { return f.Source == g.field.Source })
		if at < 0 {
			at, s.fields = len(s.fields), append(s.fields, guardedField{Field: g.field, byText: map[string][]int{}, byNumber: map[float64][]int{}})
		}
		f := &s.fields[at]
		if f.all = append(f.all, n); g.among == nil {
			f.tests = append(f.tests, guardOf{g, n})
		}
		for _, constant := range g.among {
			if constant.kind == text {
				f.byText[constant.data] = append(f.byText[constant.data], n)
			}
			if number, ok := constant.asNumber(); ok {
				f.byNumber[number.Float] = append(f.byNumber[number.Float], n)
			}
		}
	}
}

// True yields the numbers of the conditions that are true for a record, in the order in which they were added.
func (s *Set) True(r *record.Record) iter.Seq[int] {
	return func(yield func(int) bool) {
		s.findCandidates(r)
		for word, set := range s.candidates {
			for ; set != 0; set &= set - 1 {
				if n := 64*word + bits.TrailingZeros64(set); s.conditions[n](r) && !yield(n) {
					return
				}
			}
		}
	}
}

func (s *Set) findCandidates(r *record.Record) {
	copy(s.candidates, s.unguarded)
	mark := func(conditions ...int) {
		for _, n := range conditions {
			s.candidates[n/64] |= 1 << (n % 64)
		}
	}
	for i := range s.fields {
		f := &s.fields[i]
		v := valueOf(r.Get(f.Field))
		if len(f.byNumber) > 0 {
			if number, ok := v.asNumber(); ok {
				mark(f.byNumber[number.Float]...)
			}
		}
		switch {
		case v.kind == text:
			mark(f.byText[v.data]...)
			has := f.mayHave(v.data)
			for j := range f.tests {
				if g := &f.tests[j]; has.covers(&g.needs) && g.test(v.data, g.with) {
					mark(g.condition)
				}
			}
		case v.kind != missing && (!v.isNumber() || len(f.tests) > 0):
			mark(f.all...)
		}
	}
}

// guardsOfEquality returns none unless the constants are plain texts and numbers.
func guardsOfEquality(field *record.Field, s scale, constants ...value) []guard {
	if field == nil || s != plain || slices.ContainsFunc(constants, func(v value) bool { return v.kind != text && !v.isNumber() }) || len(constants) == 0 {
		return nil
	}
	return []guard{{field: field, among: constants}}
}
