package numericcounter

import (
	"bytes"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// sample is what one record adds to its group.
type sample struct {
	value, weight float64
	isNumber      bool
}

// reader reads the samples of records.
type reader struct {
	valueField, weightField *record.Field
	notNumber, badWeight    *record.Error
}

func newReader(s *settings, notNumber string) reader {
	r := reader{valueField: s.countKey, weightField: s.weightKey, badWeight: record.WeightError(s.weightKey)}
	if s.countKey != nil {
		r.notNumber = s.countKey.NewError("not_a_number", notNumber)
	}
	return r
}

// read returns false for a record that lacks count_key.
func (rd *reader) read(r *record.Record, out operator.Emitter) (s sample, ok bool) {
	if rd.valueField != nil {
		value := r.Get(rd.valueField)
		if value == nil {
			out.Count(operator.MissingKey, 1)
			return s, false
		}
		n, isNumber := value.Number()
		s.value, s.isNumber = n.Float, isNumber
		if !isNumber && !isBlank(value) {
			r.Note(rd.notNumber)
		}
	}
	s.weight = r.Weight(rd.weightField, rd.badWeight)
	return s, true
}

// isBlank reports whether a value is what access logs write where they have no number.
func isBlank(value record.Value) bool {
	text, isText := value.Text()
	text = bytes.TrimSpace(text)
	return isText && (len(text) == 0 || string(text) == "-")
}

// fate is the fate of a record that has been counted.
func (s *settings) fate(out operator.Emitter) operator.Fate {
	if !s.keepInput {
		return operator.Absorbed
	}
	out.Keep()
	return operator.Passed
}
