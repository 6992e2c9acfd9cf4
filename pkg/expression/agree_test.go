package expression_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/pkg/expression"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

// generator writes random expressions and records over a few names, so that they often meet.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) json(depth int) string {
	switch choice := g.IntN(10); {
	case depth > 0 && choice < 2:
		return "[" + g.list(4, func() string { return g.json(depth - 1) }) + "]"
	case depth > 0 && choice < 4:
		return g.object(depth - 1)
	case depth > 0 && choice < 5:
		return fmt.Sprintf("%q", g.object(0))
	}
	return g.pick(`null`, `true`, `false`, `0`, `1`, `2`, `-3`, `1.5`, `2.0`, `9007199254740993`, `18446744073709551615`, `1e300`,
		`""`, `"-"`, `"a"`, `"Ab"`, `"É"`, `"1"`, `"02"`, `"1.5"`, `"900"`, `"1000"`, `"true"`, `"False"`, `"12ms"`, `"1, 2 : -"`, `"10.1.2.3"`)
}

func (g generator) object(depth int) string {
	var members []string
	for _, name := range []string{"a", "b", "c", "a.b"} {
		if g.IntN(4) > 0 {
			members = append(members, fmt.Sprintf("%q:%s", name, g.json(depth)))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g generator) list(most int, item func() string) string {
	items := make([]string, g.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ", ")
}

// expression fills a random form, in which each _ is a smaller expression and each ~ is a predicate.
func (g generator) expression(depth int, inPredicate bool) string {
	if depth == 0 || g.IntN(5) == 0 {
		if inPredicate && g.IntN(2) == 0 {
			return g.pick("#", ".a", "#.a.b", "#[0]")
		}
		return g.pick("a", "b", "c", "a", "b", "c", "a.b", "b.c", "c.a.b", "$.a.b", "a[0]", "b[1].a", "gone", "$TAG", "tag()", "size()",
			"nil", "true", "false", "0", "1", "2", "-1", "1.5", `"a"`, `"1"`, `"1000"`, `"true"`, `""`)
	}
	form := g.pick("_ == _", "_ != _", "_ < _", "_ <= _", "_ > _", "_ >= _", "_ && _", "_ || _", "not _", "not _ == _", "!_ in _", "_ ?? _", "_ ? _ : _",
		"_ + _", "_ - _", "_ * _", "_ / _", "_ % _", "_ ** _", "-_", "_ in _", "_ in [_, _]", "_ not in [_, nil]", "_ in _.._",
		"_ contains _", "_ startsWith _", "_ endsWith _", `_ matches "^[a1]"`, "_ matches /a/i", "_[_]", "_.a", "_[-1]",
		"len(_)", "lower(_)", "upper(_)", "trim(_)", "int(_)", "float(_)", "abs(_)", "round(_)", "first(_)", "last(_)", "sum(_)", "max(_, _)",
		"mean(_)", "seconds(_)", "numbers(_)", "pattern(_)", `extract(_, "\\d+")`, "network(_, 8, 8)",
		"any(_, ~)", "all(_, ~)", "none(_, ~)", "one(_, ~)", "count(_, ~)")
	var filled strings.Builder
	for _, c := range form {
		if c == '_' || c == '~' {
			filled.WriteString("(" + g.expression(depth-1, inPredicate || c == '~') + ")")
		} else {
			filled.WriteRune(c)
		}
	}
	return filled.String()
}

func TestTheTwoEvaluatorsAgree(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	const expressions, records = 2000, 25
	compared := 0
	for range expressions {
		source := g.expression(3, false)
		var fields record.Fields
		direct, err := expression.CompileValue(source, &fields) // err may be only a warning
		onMachine, machineErr := expression.CompileValueForMachine(source, &fields)
		if direct == nil || machineErr != nil || !expression.IsDirect(source) {
			t.Fatalf("%s: directly %v (%v), and on the machine %v", source, expression.IsDirect(source), err, machineErr)
		}
		for range records {
			body := g.object(2)
			chunk := recordtest.Entries(body)
			first, second := recordtest.First(&fields, chunk), recordtest.First(&fields, chunk)
			got, want := direct(first), onMachine(second)
			if (first.Err == nil) != (second.Err == nil) || !bytes.Equal(canonical(got), canonical(want)) {
				t.Fatalf("%s on %s:\ndirectly %x (%v)\nmachine  %x (%v)", source, body, got, first.Err, want, second.Err)
			}
			if got != nil {
				compared++
			}
		}
	}
	if compared < expressions*records/3 {
		t.Errorf("only %d results were not missing", compared)
	}
}

// canonical spells a value without regard to the width of its encoding, or to a map's order and nulls.
func canonical(v record.Value) []byte {
	spelled := []byte{byte(v.Kind())}
	if !v.IsContainer() {
		return v.AppendText(spelled)
	}
	for item := range v.Items() {
		spelled = append(spelled, canonical(item)...)
	}
	members := map[string]string{}
	for key, value := range v.Pairs() {
		if value.Kind() != record.Missing {
			members[string(canonical(key))] = string(canonical(value))
		}
	}
	return fmt.Append(spelled, members)
}
