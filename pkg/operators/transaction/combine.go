package transaction

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/config"
	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// strategy is how a field's values become one. The default keeps a value on
// which the records agree, and otherwise lists them.
type strategy string

type merge struct {
	field string
	how   strategy
}

func (s *settings) addMerge(words []string) error {
	if len(words) != 2 {
		return errors.New("must be FIELD STRATEGY")
	}
	name, err := config.ParseName(words[0])
	if err != nil {
		return fmt.Errorf("FIELD: %w", err)
	}
	chosen, err := config.ParseChoice(words[1], "first", "last", "list", "join", "sum")
	if err != nil {
		return fmt.Errorf("STRATEGY %w", err)
	}
	if s.strategyOf(name) != "" {
		return fmt.Errorf("%q has a strategy already; keep one", name)
	}
	s.merges = append(s.merges, merge{name, strategy(chosen)})
	return nil
}

func (s *settings) strategyOf(name string) strategy {
	for _, m := range s.merges {
		if m.field == name {
			return m.how
		}
	}
	return ""
}

// flatRecord gathers the values of each field, in order of first appearance.
// It borrows the bodies, and is reused from one result to the next.
type flatRecord struct {
	fields      []flatField
	index       map[string]int
	left, right []byte
	json        jsonl.Encoder
}

type flatField struct {
	name   string
	values []record.Value // without nulls, which are missing
	from   int            // the number of the record that gave the last of them, or 0
}

// mostKeptFields bounds what is reused, so one wide transaction does not slow the rest.
const mostKeptFields = 1024

func (f *flatRecord) collect(members []record.Entry) {
	if f.index == nil || len(f.fields) > mostKeptFields {
		f.fields, f.index = nil, map[string]int{}
	}
	clear(f.index)
	f.fields = f.fields[:0]
	for i := range members {
		for key, value := range members[i].Body().Pairs() {
			text, isText := key.Text()
			if !isText {
				text = key.AppendText(nil)
			}
			f.field(record.View(text)).add(value, i+1)
		}
	}
}

// add takes a value from the record of this number. The last of repeated keys wins.
func (f *flatField) add(value record.Value, number int) {
	if f.from == number {
		f.values, f.from = f.values[:len(f.values)-1], 0
	}
	if value.Kind() != record.Missing {
		f.values, f.from = append(f.values, value), number
	}
}

func (f *flatRecord) field(name string) *flatField {
	at, known := f.index[name]
	if !known {
		at = len(f.fields)
		f.index[name], f.fields = at, slices.Grow(f.fields, 1)[:at+1]
		clear(f.fields[at].values)
		f.fields[at] = flatField{name: name, values: f.fields[at].values[:0]}
	}
	return &f.fields[at]
}

// merge appends the one value for a field. With a strategy, its type is the same in every result.
func (f *flatRecord) merge(dst []byte, values []record.Value, how strategy) []byte {
	if len(values) == 0 {
		return msgp.AppendNil(dst)
	}
	switch how {
	case "first":
		return append(dst, values[0]...)
	case "last":
		return append(dst, values[len(values)-1]...)
	case "join":
		return f.join(dst, values)
	case "sum":
		return sum(values).Append(dst)
	}
	if how != "list" && f.agree(values) {
		return append(dst, values[0]...)
	}
	dst = msgp.AppendArrayHeader(dst, uint32(len(values)))
	for _, value := range values {
		dst = append(dst, value...)
	}
	return dst
}

// agree compares values as keys, so 7 and "7" agree.
func (f *flatRecord) agree(values []record.Value) bool {
	f.left = record.Reuse(f.left)
	for _, value := range values[1:] {
		if !value.SameKey(values[0], &f.left) {
			return false
		}
	}
	return true
}

func (f *flatRecord) join(dst []byte, values []record.Value) []byte {
	f.left = record.Reuse(f.left)
	for _, value := range values {
		if value.IsContainer() {
			f.right = append(record.AppendHeader(record.Reuse(f.right), 0), value...)
			f.left = f.json.AppendChunk(f.left, nil, f.right) // a line, with its newline
		} else {
			f.left = append(value.AppendText(f.left), '\n')
		}
	}
	return msgp.AppendStringFromBytes(dst, f.left[:len(f.left)-1])
}

func isNumber(value record.Value) bool {
	_, ok := value.Number()
	return ok
}

// sum adds the values that are numbers.
func sum(values []record.Value) record.Number {
	total := record.IntNumber(0)
	for _, value := range values {
		if n, ok := value.Number(); ok {
			total = total.Add(n)
		}
	}
	return total
}
