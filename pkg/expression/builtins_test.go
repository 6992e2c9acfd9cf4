package expression_test

import (
	"strings"
	"testing"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/parser/operator"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/jsonl"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

// valueAsJSON gives null for a missing value, and puts ! before it if there was an error.
func valueAsJSON(t *testing.T, source, body string) string {
	t.Helper()
	var fields record.Fields
	compute, err := expression.CompileValue(source, &fields)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	r := recordtest.First(&fields, recordtest.Entries(body))
	line := new(jsonl.Encoder).AppendChunk(nil, nil, compute(r).Append([]byte(recordtest.Header+"\x81\xa1v")))
	shown := strings.TrimSuffix(strings.TrimPrefix(string(line), `{"v":`), "}\n")
	if r.Err != nil {
		return "!" + shown
	}
	return shown
}

const samples = `{"x":["900","1000","20"],"s":"a,b,,c","n":6,"f":-2.5,"holes":[3,null,1],"deep":[[1,[2]],3],"m":{"b":2,"a":1,"z":null},` +
	`"items":[{"k":"x","n":2},{"k":"y"},{"k":"x","n":1}],"start":"2024-05-01T10:00:00+02:00","end":"2024-05-01T08:30:00Z","took":"90s"}`

var results = map[string]string{
	`max(x)`: `1000`, `last(sort(x))`: `"1000"`, `median(x)`: `900.0`, `min(x)`: `20`, `mean(x)`: `640.0`, `sum(x)`: `1920`,
	`sort(x, "desc")`: `["1000","900","20"]`, `sort(["b", 10, "-", "9"])`: `["-","9",10,"b"]`, `sort(x, "up")`: `!null`, `sort(items)`: `!null`,
	`sum(items.price)`: `null`, `sum(items, .price)`: `null`, `sum(items, .n)`: `3`, `median(items.k)`: `null`, `median(1, 2, n, 9)`: `4.0`,

	`abs(f)`: `2.5`, `ceil(f)`: `-2`, `floor(f)`: `-3`, `round(f)`: `-3`, `int(f)`: `-2`, `float(n)`: `6.0`, `log2(n + 2)`: `3.0`, `+x[0]`: `900`,
	`bitand(n, 3)`: `2`, `bitor(n, 1)`: `7`, `bitxor(n, 3)`: `5`, `bitnand(n, 2)`: `4`, `bitnot(n)`: `-7`,
	`bitshl(n, 1)`: `12`, `bitshr(-n, 1)`: `-3`, `bitushr(-n, 60)`: `15`, `bitshl(n, -1)`: `!null`, `n ^ 2`: `36.0`, `4..n`: `[4,5,6]`,

	`lower("É" + s)`: `"éa,b,,c"`, `upper(s)`: `"A,B,,C"`, `trim(s, "ac")`: `",b,,"`, `trimPrefix(s, "a,")`: `"b,,c"`, `trimSuffix(s, ",c")`: `"a,b,"`,
	`split(s, ",")`: `["a","b","","c"]`, `split(s, ",", 2)`: `["a","b,,c"]`, `splitAfter(s, ",", 3)`: `["a,","b,",",c"]`, `split(x, "0")`: `!null`,
	`replace(s, ",", "", 1)`: `"ab,,c"`, `repeat(n, 2)`: `"66"`, `join(x, "/")`: `"900/1000/20"`, `indexOf(s, ",")`: `1`, `lastIndexOf(s, ",")`: `4`,
	`hasPrefix(x, 9)`: `[true,false,false]`, `hasSuffix(s, "c")`: `true`, `s[2:-1]`: `"b,,"`, `s | upper() | len()`: `6`,

	`type(n) + type(f) + type(s) + type(x) + type(m)`: `"intfloatstringarraymap"`, `string(m)`: `"map[a:1 b:2]"`, `toJSON(holes)`: `"[\n  3,\n  null,\n  1\n]"`,
	`fromJSON(toJSON(m))`: `{"a":1,"b":2}`, `fromJSON(s)`: `!null`, `toBase64(n)`: `"Ng=="`, `fromBase64("Ng==")`: `"6"`, `fromBase64(s)`: `!null`,

	`date(end) - date(start)`: `1800000000000`, `string(date(end) - date(start))`: `"30m0s"`, `date(start) < date(end)`: `true`, `start < end`: `false`,
	`date(start) + 2 * duration(took)`: `"2024-05-01T10:03:00+02:00"`, `date(end) + n`: `!null`, `now() - date(end) > duration("24h")`: `true`,
	`date("01.05.2024", "02.01.2006", "Asia/Tokyo")`: `"2024-05-01T00:00:00+09:00"`, `date(timezone("Asia/Tokyo"), "2024-05-01")`: `"2024-05-01T00:00:00+09:00"`,
	`max(map([start, end], date(#)))`: `"2024-05-01T08:30:00Z"`, `date(s)`: `!null`, `type(date(end))`: `"time.Time"`,

	`first(holes)`: `3`, `get(holes, -1)`: `1`, `get(m, "b")`: `2`, `get(groupBy(items, .n), 2)`: `[{"k":"x","n":2}]`, `take(holes, 2)`: `[3,null]`, `holes[1:]`: `[null,1]`,
	`all(x, # > 1)`: `true`, `any(x, # > 1000)`: `false`, `none(x, # > 1000)`: `true`, `one(x, # < 900)`: `true`, `count([true, "true", n > 9])`: `2`,
	`find(x, # > 20)`: `"900"`, `findLast(x, # > 20)`: `"1000"`, `findIndex(holes, # == 1)`: `2`, `findLastIndex(x, # > 20)`: `1`, `findIndex(x, false)`: `null`,
	`filter(holes, # != 3)`: `[null,1]`, `map(holes, # * #index)`: `[0,null,2]`, `reduce(holes, #acc * 10 + #)`: `31`, `reduce(x, #acc + #index, n)`: `9`,
	`sortBy(items, .n).k`: `["y","x","x"]`, `groupBy(items, .k).y`: `[{"k":"y"}]`, `reverse(holes)`: `[1,null,3]`, `uniq([1, "1", 1.0, [n], [6]])`: `[1,"1",[6]]`,
	`concat(holes, n)`: `[3,null,1,6]`, `flatten(deep)`: `[1,2,3]`, `map(holes, {let h = #; count(x, # > h * 100)})`: `[2,0,2]`,
	`map(items, upper(s) + .k)`: `["A,B,,Cx","A,B,,Cy","A,B,,Cx"]`, `filter(x, upper(took) + "-" + # == "90S-20")`: `["20"]`,

	`keys(m)`: `["a","b"]`, `values(m)`: `[1,2]`, `toPairs(m)`: `[["a",1],["b",2]]`, `fromPairs([[s, n]])`: `{"a,b,,c":6}`, `merge(m, {a: n})`: `{"a":6,"b":2}`,
	`keys(x)`: `!null`, `if n > 9 { 1 } else if not n > 7 { 2 } else { 3 }`: `2`, `gone ?: n`: `6`, `n; f`: `-2.5`, `::len(s)`: `6`, `let n = n + 1; let n = n * 2; n`: `14`,
}

func TestFunctionsAndForms(t *testing.T) {
	for source, want := range results {
		if got := valueAsJSON(t, source, samples); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
}

// The manual points to expr's list of functions, so a new release of expr must not add one unnoticed.
func TestEachOfExprsFunctionsIsTested(t *testing.T) {
	var tested strings.Builder
	for source := range results {
		tested.WriteString(" " + strings.ReplaceAll(source, "(", "( "))
	}
	for _, name := range builtin.Names {
		if !strings.Contains(tested.String(), " "+name+"(") {
			t.Errorf("no case has %s()", name)
		}
	}
}

func TestExprsOperatorsAreLeftAsTheyAre(t *testing.T) {
	if operator.Unary["not"].Precedence < operator.Binary["=="].Precedence {
		t.Error("the precedence of not has been changed for everyone who uses expr")
	}
}

func parseOption(parse func([]config.Option, []config.Property) (*config.Given, error), source string) (*config.Given, error) {
	option := config.Option{Name: "keep", Value: expression.Option(new(expression.Condition), new(record.Fields))}
	return parse([]config.Option{option}, []config.Property{{Key: "keep", Value: source}})
}

func TestEveryWarningIsGiven(t *testing.T) {
	given, err := parseOption(config.Parse, `took > "1s" && level in "a,b" && bytes < "1MB" && path matches "/a/"`)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"seconds(latency)", "write a list", "number of bytes", "without quotes"} {
		if !strings.Contains(strings.Join(given.Warnings, "\n"), want) {
			t.Errorf("%q lacks %q", given.Warnings, want)
		}
	}
}

func TestWhatIsNeverATestIsRefusedUnlessStateWasSavedUnderIt(t *testing.T) {
	for _, source := range []string{`level == ("warn" or "error")`, `status in [500 || 503]`, `any(l, # == 1 or 2)`, `not count(l, # > 1)`, `(level or "none") == a`} {
		if _, err := parseOption(config.Parse, source); err == nil || !strings.Contains(err.Error(), "is not true or false") {
			t.Errorf("%s: %v", source, err)
		}
		if _, err := parseOption(config.ParseSaved, source); err != nil {
			t.Errorf("%s in saved state: %v", source, err)
		}
	}
}
