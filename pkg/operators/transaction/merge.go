package transaction

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/config"
	"weir/pkg/expression/functions"
	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// strategy is how a field's values become one, which has the same type in every result.
// The default has not: it takes a value on which the records agree, and otherwise lists them.
type strategy string

type merge struct {
	*record.Field
	how strategy
}

func (s *settings) addMerge(words []string) error {
	if len(words) != 2 {
		return errors.New("must be FIELD STRATEGY")
	}
	chosen, err := config.ParseChoice(words[1], "first", "last", "list", "unique", "join", "concat", "sum", "min", "max")
	if err != nil {
		return fmt.Errorf("STRATEGY %w", err)
	}
	if words[0] == "*" {
		if s.mergesOthers != "" {
			return errors.New("* has a strategy already; keep one")
		}
		s.mergesOthers = strategy(chosen)
		return nil
	}
	field, caveat := config.ParseField(words[0], s.fields)
	if field == nil {
		return fmt.Errorf("FIELD is %w", caveat)
	}
	if slices.ContainsFunc(s.merges, func(m merge) bool { return m.Join(".") == field.Join(".") }) {
		return fmt.Errorf("%q has a strategy already; for a second one, give the field another name, as in field1 other_name %[1]s", words[0])
	}
	s.merges = append(s.merges, merge{field, strategy(chosen)})
	return caveat
}

// nameMerges drops the strategy of a common field, and gives each other a name of its own in results.
func (s *settings) nameMerges(given *config.Given) error {
	s.merges = slices.DeleteFunc(s.merges, func(m merge) bool {
		isCommon := slices.ContainsFunc(s.commonFields, func(common *record.Field) bool { return common.Join(".") == m.Join(".") })
		if isCommon {
			given.Unused("on one of common_fields", m.Option)
		}
		return isCommon
	})
	var taken []string
	for _, common := range s.commonFields {
		taken = append(taken, common.Name())
	}
	for _, isTop := range []bool{true, false} { // which have their names already
		for _, m := range s.merges {
			if isTopLevel(m.Field) != isTop || isTop && slices.Contains(taken, m.Name()) {
				continue
			}
			if err := given.DistinctNames(m.Option, []*record.Field{m.Field}, taken...); err != nil {
				return err
			}
			taken = append(taken, m.Name())
		}
	}
	return nil
}

// isTopLevel reports whether a field reads the records' own field of its name, if they have one.
func isTopLevel(field *record.Field) bool {
	return len(field.Path) == 1 && !field.Path[0].Tag && !field.IsComputed()
}

// merger makes one value of several. What it returns is valid until its next call.
type merger struct {
	merged, text, entry []byte
	seen                map[string]bool
	json                jsonl.Encoder
}

// merge returns nil if no value suits the strategy.
func (m *merger) merge(values []record.Value, how strategy) record.Value {
	m.merged, m.text = record.Reuse(m.merged), record.Reuse(m.text)
	switch {
	case how == "sum" || how == "min" || how == "max":
		return m.figure(values, how)
	case len(values) == 0:
		m.merged = msgp.AppendNil(m.merged)
	case how == "first" || how == "" && m.agree(values):
		return values[0]
	case how == "last":
		return values[len(values)-1]
	case how == "join":
		m.join(values, "\n")
	case how == "concat" && !slices.ContainsFunc(values, func(v record.Value) bool { return v.Kind() == record.Array }):
		m.join(values, "")
	default:
		m.list(values, how)
	}
	return m.merged
}

// agree compares values as keys, so 7 and "7" agree.
func (m *merger) agree(values []record.Value) bool {
	return !slices.ContainsFunc(values[1:], func(value record.Value) bool { return !value.SameKey(values[0], &m.text) })
}

func (m *merger) join(values []record.Value, separator string) {
	for _, value := range values {
		if value.IsContainer() {
			m.entry = append(record.AppendHeader(record.Reuse(m.entry), 0), value...)
			m.text = bytes.TrimSuffix(m.json.AppendChunk(m.text, nil, m.entry), []byte("\n"))
		} else {
			m.text = value.AppendText(m.text)
		}
		m.text = append(m.text, separator...)
	}
	m.merged = msgp.AppendStringFromBytes(m.merged, m.text[:len(m.text)-len(separator)])
}

func (m *merger) list(values []record.Value, how strategy) {
	items := 0
	m.entry = record.Reuse(m.entry)
	for _, value := range values {
		switch {
		case how == "concat" && value.Kind() == record.Array:
			m.entry, items = append(m.entry, value.RawItems()...), items+value.Len()
		case how != "unique" || m.isNew(value):
			m.entry, items = append(m.entry, value...), items+1
		}
	}
	m.merged = append(msgp.AppendArrayHeader(m.merged, uint32(items)), m.entry...)
	if clear(m.seen); items > mostReused {
		m.seen = nil
	}
}

func (m *merger) isNew(value record.Value) bool {
	if m.seen == nil {
		m.seen = map[string]bool{}
	}
	start, before := len(m.text), len(m.seen)
	m.text = value.AppendKey(m.text)
	m.seen[record.View(m.text[start:])] = true
	return len(m.seen) > before
}

// figure is a float, since a store that has taken a field for an integer would cut or refuse a later
// fraction. Only an integer that is too large for a float to be exact, such as a time in nanoseconds, stays one.
func (m *merger) figure(values []record.Value, how strategy) record.Value {
	result, found := record.IntNumber(0), false
	for _, value := range values {
		switch n, ok := value.Number(); {
		case ok && how == "sum":
			result, found = result.Add(n), true
		case ok && (!found || (n.Compare(result) > 0) == (how == "max")):
			result, found = n, true
		}
	}
	switch {
	case found:
		result.IsInt = result.IsInt && math.Abs(result.Float) >= 1<<53
		m.merged = result.Append(m.merged)
		return m.merged
	case how == "sum":
		return nil
	}
	return extremeText(values, how == "max")
}

// extremeText is min and max of the texts that have an order: the names of levels, and times.
func extremeText(values []record.Value, greatest bool) (extreme record.Value) {
	var best int64
	for _, value := range values {
		text, _ := value.Text()
		rank := int64(functions.ParseSeverity(text))
		if rank == int64(functions.NoSeverity) {
			at, err := time.Parse(time.RFC3339, record.View(text))
			if rank = at.UnixNano(); err != nil {
				continue
			}
		}
		if extreme == nil || rank != best && (rank > best) == greatest {
			extreme, best = value, rank
		}
	}
	return extreme
}
