package expression

import (
	"reflect"
	"time"

	"github.com/expr-lang/expr/vm/runtime"

	"weir/pkg/record"
)

// These stand in for expr's operators, which neither read text as numbers nor take missing values.

// numberOf reads text as a number. Text that is not one is as good as missing.
func numberOf(value any) any {
	text, isText := value.(string)
	if !isText {
		return value
	}
	if n, ok := record.ParseNumber([]byte(text)); ok {
		return goNumber(n)
	}
	return nil
}

// textOf reads a number as text. Any other value is as good as missing.
func textOf(value ...any) any {
	read := operandOf(value[0])
	if text, ok := read.asText(new([]byte)); ok {
		return string(text)
	}
	return nil
}

func isTrue(value ...any) any { return value[0] == true }

func isInRange(values ...any) any {
	value, low, high := operandOf(values[0]), operandOf(values[1]), operandOf(values[2])
	return between(&value, &low, &high)
}

// member is a.b and a[b]. As in a field's path, what is not there is missing.
func member(values ...any) any {
	switch collection, key := reflect.ValueOf(values[0]), reflect.ValueOf(values[1]); {
	case collection.Kind() == reflect.Map && key.IsValid() && key.Type().AssignableTo(collection.Type().Key()):
		if value := collection.MapIndex(key); value.IsValid() {
			return value.Interface()
		}
	case collection.Kind() == reflect.Slice && key.CanInt():
		if at, length := int(key.Int()), collection.Len(); -length <= at && at < length {
			return collection.Index((at + length) % length).Interface()
		}
	}
	return nil
}

// add joins two texts, unless both are numbers, and otherwise adds.
func add(sides ...any) any {
	if left, right := numberOf(sides[0]), numberOf(sides[1]); left != nil && right != nil {
		return runtime.Add(left, right)
	}
	left, leftIsText := sides[0].(string)
	right, rightIsText := sides[1].(string)
	if !leftIsText || !rightIsText {
		return nil
	}
	return left + right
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
func isIn(sides ...any) any {
	var members []reflect.Value
	switch collection := reflect.ValueOf(sides[1]); collection.Kind() {
	case reflect.Map:
		members = collection.MapKeys()
	case reflect.Slice:
		for _, item := range collection.Seq2() {
			members = append(members, item)
		}
	}
	for _, candidate := range members {
		if compareAny(sides[0], candidate.Interface()) == equal {
			return true
		}
	}
	return false
}
