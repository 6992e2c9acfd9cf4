package expression

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// goValue converts a value for expr's virtual machine. A null keeps its place in a list.
func goValue(v record.Value) any {
	switch v.Kind() {
	case record.Array:
		items := []any{}
		for item := range v.Items() {
			items = append(items, goValue(item))
		}
		return items
	case record.Map:
		pairs := map[string]any{}
		for key, value := range v.Pairs() {
			if value.Kind() != record.Missing {
				pairs[string(key.AppendText(nil))] = goValue(value)
			}
		}
		return pairs
	}
	var scalar operand
	scalar.setValue(v)
	return scalar.goValue()
}

func (o *operand) goValue() any {
	switch o.kind {
	case boolean:
		return o.truth
	case text:
		return string(o.text)
	case number:
		if o.number.IsInt {
			return int(o.number.Int)
		}
		if len(o.encoded) > 0 && o.encoded.Kind() == record.Integer {
			unsigned, _, _ := msgp.ReadUint64Bytes(o.encoded)
			return unsigned
		}
		return o.number.Float
	case container:
		return goValue(o.encoded)
	case other:
		return math.NaN()
	}
	return nil
}

// operandOf converts a value of expr's virtual machine.
func operandOf(value any) *operand {
	o := new(operand)
	switch v := value.(type) {
	case nil:
	case bool:
		o.setBool(v)
	case int:
		o.setInt(v)
	case string:
		o.setText([]byte(v))
	default:
		o.setValue(appendGoValue(nil, value))
	}
	return o
}

// appendGoValue encodes a value of expr's virtual machine. A date becomes RFC 3339 text.
func appendGoValue(dst []byte, value any) []byte {
	if date, ok := value.(time.Time); ok {
		return msgp.AppendString(dst, date.Format(time.RFC3339Nano))
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool:
		return msgp.AppendBool(dst, v.Bool())
	case v.Kind() == reflect.String:
		return msgp.AppendString(dst, v.String())
	case v.CanInt():
		return msgp.AppendInt64(dst, v.Int())
	case v.CanUint():
		return msgp.AppendUint64(dst, v.Uint())
	case v.CanFloat():
		return msgp.AppendFloat64(dst, v.Float())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		dst = msgp.AppendArrayHeader(dst, uint32(v.Len()))
		for _, item := range v.Seq2() {
			dst = appendGoValue(dst, item.Interface())
		}
		return dst
	case v.Kind() == reflect.Map:
		return appendGoMap(dst, v)
	}
	return msgp.AppendNil(dst)
}

// appendGoMap sorts the keys, so that equal maps are one key of a group.
func appendGoMap(dst []byte, v reflect.Value) []byte {
	pairs := map[string]any{}
	for key, value := range v.Seq2() {
		pairs[fmt.Sprint(key.Interface())] = value.Interface()
	}
	dst = msgp.AppendMapHeader(dst, uint32(len(pairs)))
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		dst = appendGoValue(msgp.AppendString(dst, key), pairs[key])
	}
	return dst
}

// withoutNulls drops the nulls from a list, and from the lists inside it.
func withoutNulls(value any) any {
	list, ok := value.([]any)
	if !ok {
		return value
	}
	kept := make([]any, 0, len(list))
	for _, item := range list {
		if item != nil {
			kept = append(kept, withoutNulls(item))
		}
	}
	return kept
}
