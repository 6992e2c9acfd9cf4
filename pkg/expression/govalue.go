package expression

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/builtin"
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// fromExpr is the body of the rarer functions: the one of that name in expr's library, on Go values.
func fromExpr(c *call, a []value) value {
	arguments := make([]any, len(a))
	for i, v := range a {
		s := c.scales[i]
		if c.parameters[i].convert != nil && s != zones && v.kind != list { // the parameter has asked for plain text or a number
			s = plain
		}
		arguments[i] = c.goValue(v, s, 0)
	}
	result, err := callLibrary(builtin.Builtins[builtin.Index[c.name]], c.bytes-len(c.room), arguments)
	if err != nil && strings.Contains(err.Error(), "memory budget") { // expr does not export that error
		panic(memoryLimit)
	}
	if err != nil {
		return c.unless(true, value{})
	}
	return c.ofGo(result)
}

// callLibrary gives an error for a wrong type, at which the library panics. It must not get a nil, at which it may fault.
func callLibrary(f *builtin.Function, bytes int, arguments []any) (result any, err error) {
	defer func() {
		if recover() != nil {
			err = errors.ErrUnsupported
		}
	}()
	if f.Fast != nil {
		return f.Fast(arguments[0]), nil
	} else if f.Func != nil {
		return f.Func(arguments...)
	}
	result, _, err = f.Safe(uint(bytes), arguments...)
	return result, err
}

// goValue converts a value for a library. It is charged as memory, with room for what toJSON indents it by.
func (m *machine) goValue(v value, s scale, depth int) any {
	m.spend(goCost)
	m.bytes -= 16 + 2*depth
	m.need(0)
	switch {
	case s == dates && s.has(v):
		date, _ := v.asDate()
		return date
	case s == zones && v.kind == text:
		m.spend(zoneCost)
		zone, _ := time.LoadLocation(v.data)
		return cmp.Or(zone, time.UTC)
	case s == durations && v.kind == integer:
		return time.Duration(v.bits)
	case v.kind == list:
		items := []any{}
		for item := range m.items(v) {
			items = append(items, m.goValue(item, s, depth+1))
		}
		return items
	case v.kind == object:
		members := map[string]any{}
		for key, member := range m.members(v) {
			members[string(key.AppendText(nil))] = m.goValue(member, plain, depth+1)
		}
		return members
	case v.kind == float && v.bytes().Kind() == record.Integer:
		unsigned, _, _ := msgp.ReadUint64Bytes(v.bytes())
		return unsigned
	}
	return [...]any{boolean: v.bits == 1, integer: v.int(), float: v.number().Float, text: v.data, other: math.NaN()}[v.kind]
}

// ofGo converts a library's result. It sorts a map's keys, so that equal maps are one key of a group.
func (m *machine) ofGo(result any) value {
	m.spend(goCost)
	parts := m.newList()
	switch v := reflect.ValueOf(result); v.Kind() {
	case reflect.Slice, reflect.Array:
		for _, item := range v.Seq2() {
			parts.add(m.ofGo(item.Interface()))
		}
		return parts.finish()
	case reflect.Map:
		members := map[string]any{}
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key.Interface())] = member.Interface()
		}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			parts.add(textOf(key))
			parts.add(m.ofGo(members[key]))
		}
		return parts.finishAfter(msgp.AppendMapHeader(m.room, uint32(len(members))))
	}
	switch v := result.(type) {
	case value:
		return v
	case time.Time:
		return m.text(v.AppendFormat(m.room, time.RFC3339Nano))
	case time.Duration:
		return intOf(v)
	case *time.Location:
		return textOf(v.String())
	}
	room, _ := msgp.AppendIntf(m.room, result)
	return valueOf(m.claim(room))
}

// identity returns what is the same for equal values of one type, however they are encoded.
func (m *machine) identity(v value) value {
	if v.isContainer() {
		defer func(left int) { m.bytes = left }(m.bytes) // the Go value is garbage at once
		v.data = fmt.Sprintf("%#v", m.goValue(v, plain, 0))
	} else if digits, _ := m.asText(v); v.isNumber() {
		v = value{kind: integer, data: digits.data}
	}
	return v
}
