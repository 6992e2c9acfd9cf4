package record

// maxWeight is far above any real weight, and keeps sums of weights finite.
const maxWeight = 1 << 53

// Weight reads how many records a record stands for: the value, or 1 if it is
// missing. ok is false, and the weight 1, for anything but a number of 0 or more.
func (v Value) Weight() (weight float64, ok bool) {
	if n, isNumber := v.Number(); isNumber && n.Float >= 0 && n.Float <= maxWeight {
		return n.Float, true
	}
	return 1, v.Kind() == Missing
}

// Weight returns the weight in a field, which may be nil, and notes invalid if it is no weight.
func (r *Record) Weight(field *Field, invalid *Error) float64 {
	if field == nil {
		return 1
	}
	weight, ok := r.Get(field).Weight()
	if !ok {
		r.Note(invalid)
	}
	return weight
}

// WeightError returns the error to give Record.Weight with this field, which may be nil.
func WeightError(field *Field) *Error {
	if field == nil {
		return nil
	}
	return field.NewError("bad_weight", "is not a number of 0 or more; the record weighs 1")
}
