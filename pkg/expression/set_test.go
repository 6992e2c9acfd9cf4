package expression

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

func TestSetFindsWhatEachConditionWouldAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	constant := func() string {
		return pick(`"x"`, `"xy"`, `7`, `"7"`, `"07"`, `7.0`, `"true"`, `true`, `nil`, `""`, `"1s"`, `0`)
	}
	var draw func(depth int) string
	draw = func(depth int) string {
		field := pick("a", "a", "b", "m.c", "$TAG")
		switch choice := random.IntN(8); {
		case choice < 3 && depth > 0:
			return "(" + draw(depth-1) + pick(" && ", " || ") + draw(depth-1) + ")"
		case choice == 3 && depth > 0:
			return "!(" + draw(depth-1) + ")"
		case choice == 4:
			return fmt.Sprintf("%s in [%s, %s]", field, constant(), constant())
		case choice == 5:
			return field + pick(" contains ", " startsWith ", " endsWith ", " matches ") + pick(`"x"`, `"7"`, `""`, `"xy"`, `"07"`, `"^x|7"`)
		}
		return field + pick(" == ", " == ", " != ", " >= ") + constant()
	}
	fields, set := new(record.Fields), new(Set)
	var sources []string
	for range 1000 {
		source := draw(2)
		if _ = set.Option(fields).Set([]string{source}); len(set.conditions) > len(sources) {
			sources = append(sources, source)
		}
	}
	value := func() string {
		return pick(`"x"`, `"xy"`, `"yx"`, `7`, `"7"`, `"07"`, `" 7"`, `7.0`, `17`, `-0.0`, `true`, `"TRUE"`, `null`, `""`, `["x",7]`, `[]`, `{"x":1}`, `"1s"`)
	}
	skipped := 0
	for range 300 {
		body := fmt.Sprintf(`{"a":%s,"b":%s,"m":%s}`, value(), value(), fmt.Sprintf(pick(`{"c":%s}`, `[{"c":%s},{"c":"xy"}]`), value()))
		entry, _ := new(jsonl.Decoder).AppendValue(record.AppendHeader(nil, 1), []byte(body))
		record.NewReader(fields).Records([]byte(pick("x", "7")), entry, func(r *record.Record) {
			got := slices.Collect(set.True(r))
			for n, holds := range set.conditions {
				if holds(r) != slices.Contains(got, n) {
					t.Fatalf("%s is %v for %s", sources[n], holds(r), body)
				}
				skipped += int(^set.candidates[n/64] >> (n % 64) & 1)
			}
		})
	}
	if skipped < 300*len(sources)/10 {
		t.Errorf("the guards spared only %d evaluations", skipped)
	}
}
