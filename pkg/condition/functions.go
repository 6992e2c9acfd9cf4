package condition

import (
	"reflect"
	"time"

	"github.com/expr-lang/expr/vm/runtime"

	"weir/pkg/record"
)

// These stand in for expr's operators, which neither read text as numbers nor take missing values.

// numberOf reads text as a number. Text that is not one is as good as missing.
func numberOf(value any) (any, error) {
	switch v := value.(type) {
	case nil:
		return nil, errMissing
	case string:
		n, ok := record.ParseNumber([]byte(v))
		if !ok {
			return nil, errMissing
		}
		return goNumber(n), nil
	}
	return value, nil
}

// textOf reads a number as text. Any other value is as good as missing.
func textOf(value ...any) (any, error) {
	read := operandOf(value[0])
	text, ok := read.asText(new([]byte))
	if !ok {
		return nil, errMissing
	}
	return string(text), nil
}

// present keeps a nil from expr's built-in functions.
func present(value ...any) (any, error) {
	if value[0] == nil {
		return nil, errMissing
	}
	return value[0], nil
}

func isInRange(values ...any) (any, error) {
	value, low, high := operandOf(values[0]), operandOf(values[1]), operandOf(values[2])
	return between(&value, &low, &high), nil
}

// add joins two texts, unless both are numbers, and otherwise adds.
func add(sides ...any) (any, error) {
	left, leftErr := numberOf(sides[0])
	right, rightErr := numberOf(sides[1])
	if leftErr == nil && rightErr == nil {
		return runtime.Add(left, right), nil
	}
	leftText, leftOK := sides[0].(string)
	rightText, rightOK := sides[1].(string)
	if !leftOK || !rightOK {
		return nil, errMissing
	}
	return leftText + rightText, nil
}

func compareAny(left, right any) outcome {
	if earlier, ok := left.(time.Time); ok {
		if later, ok := right.(time.Time); ok {
			return outcomeOf(earlier.Compare(later))
		}
	}
	a, b := operandOf(left), operandOf(right)
	if a.kind == other && reflect.DeepEqual(left, right) {
		return equal
	}
	return compare(&a, &b)
}

// isIn looks for a value among a list's items or a map's keys.
func isIn(sides ...any) (any, error) {
	var members []reflect.Value
	switch collection := reflect.ValueOf(sides[1]); collection.Kind() {
	case reflect.Map:
		members = collection.MapKeys()
	case reflect.Slice:
		for _, item := range collection.Seq2() {
			members = append(members, item)
		}
	}
	for _, member := range members {
		if compareAny(sides[0], member.Interface()) == equal {
			return true, nil
		}
	}
	return false, nil
}
