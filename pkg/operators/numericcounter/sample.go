package numericcounter

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// sample is what one record adds to its group.
type sample struct {
	value, weight float64
	isNumber      bool
	hash          uint64 // of the value of distinct_key, or 0
}

// reader reads the samples of records.
type reader struct {
	valueField, weightField, distinctField *record.Field
	notNumber, badWeight                   *record.Error
	encoded                                []byte
}

func newReader(s *counting, notNumber string) reader {
	r := reader{valueField: s.countKey, weightField: s.weightKey, distinctField: s.distinctKey, badWeight: record.WeightError(s.weightKey)}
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
	if rd.distinctField != nil {
		s.hash = rd.hashOf(r.Identifier(rd.distinctField))
	}
	return s, true
}

func (rd *reader) hashOf(value record.Value) uint64 {
	if value == nil {
		return 0
	}
	rd.encoded = value.AppendKey(record.Reuse(rd.encoded))
	return max(1, xxhash.Sum64(rd.encoded))
}

// isBlank reports whether a value is what access logs write where they have no number.
func isBlank(value record.Value) bool {
	text, isText := value.Text()
	text = bytes.TrimSpace(text)
	return isText && (len(text) == 0 || string(text) == "-")
}

// fate is the fate of a record that has been counted.
func (s *counting) fate(out operator.Emitter) operator.Fate {
	if !s.keepInput {
		return operator.Absorbed
	}
	out.Keep()
	return operator.Passed
}
