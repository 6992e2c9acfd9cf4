package expression_test

import (
	"strings"
	"testing"

	"weir/pkg/expression"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

type compiler func(string, *record.Fields) (expression.Condition, error)

func (c compiler) with(tb testing.TB, source, body string) (expression.Condition, *record.Record) {
	tb.Helper()
	var fields record.Fields
	holds, err := c(source, &fields)
	if err != nil {
		tb.Fatalf("%s: %v", source, err)
	}
	return holds, recordtest.First(&fields, recordtest.Entries(body))
}

var usual, machine compiler = expression.Compile, expression.CompileForMachine

const body = `{"status":"503","code":404,"ratio":1.5,"level":"error","dash":"-","ok":true,"off":false,"none":null,` +
	`"id":9007199254740993,"duration":12,"count":3,"type":"web","date":"2024-05-01","x-request-id":"r1","prefix":"40",` +
	`"kubernetes":{"namespace_name":"shop"},"items":[{"price":4},{"price":"9"},{}],"names":["a","b"],` +
	`"users":[{},{"name":7,"role":"none"},{"name":"Ann","admin":true,"role":{"id":2},"age":"40"}]}`

// direct is the expressions that compile to closures.
var direct = map[string]bool{
	`status >= 500 && kubernetes.namespace_name == "shop"`: true,

	`status == 503`: true, `503.0 == status`: true, `status > 1000`: false, `status > "1000"`: true,
	`code == "404"`: true, `code < status`: true, `ratio > -2.5`: true, `400 <= code < 500`: true,
	`id == 9007199254740993`: true, `id == 9007199254740992`: false,
	`dash < 500`: false, `dash >= 500`: false, `dash != 500`: true,

	`gone == 1`: false, `gone < 1`: false, `gone >= 1`: false, `gone != 1`: true, `gone == absent`: false,
	`gone == nil`: true, `nil == none`: true, `code == nil`: false, `code != nil`: true, `gone.deeper[0] == nil`: true,
	`gone >= 500 || level == "error"`: true, `not (gone > 1)`: true, `!gone`: true, `gone or ok`: true,

	`ok`: true, `off`: false, `ok == true`: true, `off != true`: true, `!off and ok`: true, `level == true`: false,
	`duration > 10 && count == 3 && type == "web" && date startsWith "2024"`: true,
	`field("x-request-id") == "r1"`:                                          true, `field("$items[1]['price']") == 9`: true, `$code == 404`: true,
	`items[0].price == 4`: true, `kubernetes?.namespace_name == "shop"`: true, `tag() == "app"`: true,

	`status in [500, 503]`: true, `level in ["warn", "fatal"]`: false, `gone in [1]`: false, `gone not in [1]`: true,
	`status in 500..599`: true, `code in 500..599`: false, `ratio in 1..2`: true, `gone in 1..2`: false,
	`id in 1..9007199254740993`: true,

	`level contains "rro"`: true, `level endsWith "x"`: false, `level matches "^(warn|error)$"`: true,
	`code matches "^4"`: true, `code startsWith "40"`: true, `ratio endsWith ".5"`: true,
	`gone contains ""`: false, `gone not contains "a"`: true, `names contains "a"`: false,
}

// onMachine is the expressions that need expr's virtual machine.
var onMachine = map[string]bool{
	`status + 1 == 504`: true, `status / 100 > 5`: true, `-status < 0`: true, `code % 100 == 4`: true,
	`level + "!" == "error!"`: true, `dash * 2 > 0`: false, `duration / count == 4`: true,
	`gone + 1 > 0`: false, `gone + 1 != 0`: true, `lower(gone) == nil`: true, `len(gone) > 0 || ok`: true,
	`(gone ?? 7) == 7`: true, `upper(level) == "ERROR"`: true, `len(names) == 2`: true, `names[-1] == "b"`: true,
	`"a" in names`: true, `"a" in gone`: false, `"namespace_name" in kubernetes`: true, `names == ["a", "b"]`: true,
	`any(items, .price > 5)`: true, `all(items, .price > 1)`: false, `count(items, .price != nil) == 2`: true,
	`any(names, # == "z" || len(gone) > 0 || ok)`: true,
	`code startsWith prefix`:                      true, `code in count..status`: true, `duration("1s") > duration("1ms")`: true,
	`let limit = 500; status > limit`: true, `(let code = 1; code) + code == 405`: true,
	`date(date) < date("2025-01-01")`: true, `code / 2.0 == 202`: true,
	`1 < count + 1 < 5`: true, `0 < max([count, 1]) < 3`: false, `upper(find(names, # == "z")) == "Z"`: false,
}

// withMissing is the expressions in which a missing value must decide one comparison, and no more.
var withMissing = map[string]bool{
	`any(users, .name startsWith "A")`: true, `any(users, .name matches "^A")`: true, `any(users, .admin)`: true,
	`any(users, .role.id == 2)`: true, `any(users, .role?.id == 2)`: true, `any(users, .age * 2 == 80)`: true,
	`any(users, -.age < 0)`: true, `any(users, .age + 1 == 41)`: true, `any(users, len(.age) == 2)`: true,
	`any(users, .age[:1] == "4")`: true, `any(users, max([int(.age), 1]) == 40)`: true,
	`all(users, lower(.age) != "x")`: true, `all(users, .age / 2 > 0)`: false, `none(users, .age - 1 > 100)`: true,
	`count(users, upper(.age) == nil) == 2`: true, `len(filter(users, .admin)) == 1`: true,
	`one(users, .name not contains "n" && .name != nil)`: true, `find(users, .age % 2 == 0).name == "Ann"`: true,
	`any(gone, # == 1)`: false, `not any(gone, # == 1)`: true, `any(gone, # == 1) == nil`: true,
	`let x = gone; x == nil`: true, `let x = gone; x > 1 || ok`: true, `(lower(gone) ?? "x") == "x"`: true,
	`status in [gone, 503]`: true, `names[count] == nil`: true, `names[-3] == nil`: true, `names[gone] == nil`: true,
	`len({"a": gone}) == nil`: true, `{"a": code}.a == 404`: true, `(gone contains "a") == false`: true,
	`len(1..gone) == nil`: true, `len(1..count) == 3`: true, `kubernetes[code] == nil`: true,
	`sum(items, .price) == 13`: true,
}

func TestExpressions(t *testing.T) {
	check := func(c compiler, source string, want bool) {
		t.Helper()
		if holds, r := c.with(t, source, body); holds(r) != want || r.Err != nil {
			t.Errorf("%s is %v (invalid: %v), want %v", source, holds(r), r.Err, want)
		}
	}
	for _, cases := range []map[string]bool{direct, onMachine, withMissing} {
		for source, want := range cases {
			check(usual, source, want)
			check(machine, source, want)
			check(usual, "true ? ("+source+") : false", want)
		}
	}
}

func TestTheDirectPathAllocatesNothing(t *testing.T) {
	for source := range direct {
		holds, r := usual.with(t, source, body)
		if allocations := testing.AllocsPerRun(5, func() { holds(r) }); allocations > 0 {
			t.Errorf("%s: %v allocations", source, allocations)
		}
	}
}

func TestAWrongTypeIsFalseAndAnErrorWithoutContents(t *testing.T) {
	for _, source := range []string{`int(secret) > 0`, `zero % zero == 0`, `upper(list) != "A"`} {
		holds, r := usual.with(t, source, `{"secret":"hunter2","zero":0,"list":[1]}`)
		if holds(r) || r.Err == nil || r.Err.Code != "expression_failed" || strings.Contains(r.Err.Message, "hunter2") {
			t.Errorf("%s is %v, with the invalid %v", source, holds(r), r.Err)
		}
	}
}

func TestWrongExpressionsAreExplained(t *testing.T) {
	for source, want := range map[string]string{
		`status = 500`:           "write an expression such as",
		`status >`:               "unexpected token EOF",
		`"text"`:                 "expected bool",
		`level matches "("`:      "RE2",
		`ok ? a matches "(" : b`: "missing closing )",
		`nosuch(1)`:              "is not a known call",
		`field(name) == 1`:       "is not a known call",
		`field("$a[") == 1`:      "is not a known call",
	} {
		if _, err := expression.Compile(source, new(record.Fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", source, err, want)
		}
	}
}

func BenchmarkCondition(b *testing.B) {
	for _, c := range []struct{ name, source string }{
		{"direct", `status >= 500 && kubernetes.namespace_name == "shop"`},
		{"machine", `size / duration > 1000`},
	} {
		b.Run(c.name, func(b *testing.B) {
			holds, r := usual.with(b, c.source, recordtest.AccessLog)
			b.ReportAllocs()
			for b.Loop() {
				if !holds(r) {
					b.Fatal("the condition is false")
				}
			}
		})
	}
}
