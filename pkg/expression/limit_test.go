package expression_test

import (
	"fmt"
	"strings"
	"testing"

	"weir/pkg/expression"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

func listOf(items int, format string) string {
	var list strings.Builder
	for i := range items {
		fmt.Fprintf(&list, ","+format, i)
	}
	return "[" + list.String()[1:] + "]"
}

var large = fmt.Sprintf(`{"a":%s,"b":%s,"k":%s,"recs":%s,"text":%q}`, listOf(50_000, "%d"), listOf(50_000, `"x%d"`), listOf(2000, "%d"),
	listOf(1000, `{"ms":%d,"msg":"`+strings.Repeat("word ", 200)+`"}`), strings.Repeat("ab ", 100_000))

func TestAnExpressionOverALimitSaysWhichAndKeepsTheRecord(t *testing.T) {
	const work, memory = "20 million steps", "16 MB"
	for source, limit := range map[string]string{
		`any(k, let x = #; any(k, let y = #; any(k, # + x + y < 0)))`: work,

		`a in b`: work, `any(a, pattern(text + #) == "")`: work, `any(a, text matches ("[a-z]+[0-9]" + #))`: work,
		`reduce(1..40, #acc + #acc, "x") == ""`: memory, `len(1..1e12) < 0`: memory, `repeat(text, 100000) == ""`: memory,
		`replace(text, "a", text) == ""`: memory, `join(b, text) == ""`: memory, `toJSON(reduce(k[:100], [#acc], [a, a])) == ""`: memory,
		`len(map(a, text)) < 0`: memory, `a + text == ""`: memory,
	} {
		holds, r := compiled(t, source, large)
		if !holds(r) || !r.OverLimit || r.Err == nil || r.Err.Code != "expression_limit" || !strings.Contains(r.Err.Message, limit) {
			t.Errorf("%s is over a limit: %v, with the error %v", source, r.OverLimit, r.Err)
		}
	}
}

func TestWhatPeopleWriteFitsTheLimits(t *testing.T) {
	for _, source := range []string{
		`count(a, # > mean(a)) == 25000`, `len(uniq(b)) == 50000`, `last(sort(b)) == "x9999"`, `len(groupBy(recs, .ms % 7)) == 7`,
		`all(recs, .ms == 0 || .ms > recs[#index - 1].ms)`, `all(k[:1000], let x = #; one(recs.ms, lower(#) == x))`,
		`none(recs, .msg matches "[0-9]+ (ms|s)")`, `len(join(recs.msg, "\n")) > 1e6`, `len(toJSON(recs)) > 1e6`, `len(split(text, " ")) > 1e5`,
	} {
		check(t, source, large, true)
	}
	check(t, `upper(log) endsWith "B " && not log matches "\\d$"`, fmt.Sprintf(`{"log":%q}`, strings.Repeat("ab ", 7<<20)), true)
}

func TestALimitInAComputedFieldReachesTheRuleAndEndsWithTheRecord(t *testing.T) {
	var fields record.Fields
	if _, err := expression.Define("long", `repeat("x", n)`, &fields, nil); err != nil {
		t.Fatal(err)
	}
	holds, _ := expression.Compile(`long == "xx"`, &fields)
	var got []string
	record.NewReader(&fields).Records(nil, []byte(recordtest.Entries(`{"n":1e9}`, `{"n":1}`, `{"n":2}`)), func(r *record.Record) {
		got = append(got, fmt.Sprint(holds(r), r.OverLimit, r.Err != nil))
	})
	if want := "true true true, false false false, true false false"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
