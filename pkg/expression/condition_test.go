package expression_test

import (
	"strings"
	"testing"

	"weir/pkg/expression"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

func compiled(tb testing.TB, source, body string) (expression.Condition, *record.Record) {
	tb.Helper()
	var fields record.Fields
	holds, err := expression.Compile(source, &fields)
	if err != nil {
		tb.Fatalf("%s: %v", source, err)
	}
	return holds, recordtest.First(&fields, recordtest.Entries(body))
}

func check(t *testing.T, source, body string, want bool) {
	t.Helper()
	if holds, r := compiled(t, source, body); holds(r) != want || r.Err != nil {
		t.Errorf("%s is %v (invalid: %v), want %v", source, holds(r), r.Err, want)
	}
}

const body = `{"status":"503","code":404,"ratio":1.5,"level":"error","dash":"-","ok":true,"off":false,"none":null,` +
	`"id":9007199254740993,"duration":12,"count":3,"type":"web","date":"2024-05-01","x-request-id":"r1","prefix":"40",` +
	`"kubernetes":{"namespace_name":"shop"},"items":[{"price":4},{"price":"9"},{}],"names":["a","b"],` +
	`"users":[{},{"name":7,"role":"none"},{"name":"Ann","admin":true,"role":{"id":2},"age":"40"}],` +
	`"log.level":"warn","failed":"true","python":"False","sent":"900","limit":"1000","holes":[1,null,3],"m":{"it's":1,"a.b":2},` +
	`"line":"{\"level\":\"ERROR\",\"http\":{\"status\":502}}","took":"1m30s","upstream":"5.5, 0.25 : -","ip":"::ffff:192.0.2.7",` +
	`"msg":"user 42 Timed out after 3.5s","@timestamp":5,"In":1,"null":{"or":1},"recs":[{"log":"{\"a\":1}"},{"log.a":2}]}`

// comparisons is the plainest expressions.
var comparisons = map[string]bool{
	`status >= 500 && kubernetes.namespace_name == "shop"`: true,

	`status == 503`: true, `503.0 == status`: true, `status > 1000`: false, `status > "1000"`: false,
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
	`gone contains ""`: false, `gone not contains "a"`: true, `names contains "a"`: true,

	`names == "b"`: true, `"b" == names`: true, `names == "c"`: false, `names != "a"`: true, `not (names == "a")`: false,
	`holes >= 3`: true, `holes > 3`: false, `2 > holes`: true, `holes == nil`: false, `holes in 2..3`: true, `holes in 4..9`: false,
	`names in ["b", "c"]`: true, `names in ["c"]`: false, `names matches "^b"`: true, `names matches "c"`: false, `kubernetes == "shop"`: false,
	`"error" in level`: true, `"err" in level`: false, `any(level, # == "error")`: true, `count(code, # > 1) == 1`: true,
	`last(code) == 404`: true, `first(level) == "error"`: true,
	`level + code == "error404"`: true, `level + status == "error503"`: true, `dash + status == nil`: true, `status + sent == 1403`: true,
}

// asTyped is more of them, as people write them and on data as it comes.
var asTyped = map[string]bool{
	`gone != null`: false, `level != null`: true, `gone == NULL`: true, `gone == None`: true, `off == False`: true, `ok == TRUE`: true,
	`ok AND NOT off`: true, `off Or ok`: true, `level IN ["error"]`: true, `level NOT IN ["error"]`: false, `not (In == 2)`: true,
	`level startswith "e"`: true, `In == 1`: true, `$.null.or == 1`: true, `gone in [null, ""]`: true, `level in [null]`: false,
	`@timestamp == 5`: true,

	`$.kubernetes.namespace_name == "shop"`: true, `$kubernetes['namespace_name'] == "shop"`: true, `$['m']['it''s'] == 1`: true,
	`$m['it''s'] == 1`: true, `$kubernetes.namespace_name == "shop"`: true, `$TAG == "app"`: true, `$TAG[0] == "app"`: true,
	`$TAG[1] == nil`: true, `log.level == "warn"`: true, `$log.level == "warn"`: true, `$.log.level == nil`: true, `log["level"] == nil`: true,
	`m.a.b == 2`: true, `m["a.b"] == 2`: true, `line.level == "ERROR"`: true, `line.http.status >= 500`: true, `level.x == nil`: true,
	`count(recs, .log.a > 0) == 2`: true, `level == "$.a NULL"`: false,

	`failed == true`: true, `true == failed`: true, `failed != false`: true, `failed`: true, `python == false`: true,
	`sent > limit`: false, `sent < limit`: true, `"007" == "7"`: false, `"1.0" <= "1"`: true, `level > dash`: true,
	`len(holes) == 3`: true, `holes[1+1] == 3`: true, `holes[1] == nil`: true, `holes[-1] == 3`: true, `sum(holes) == 4`: true,

	`msg matches /timed out/i`: true, `msg matches /timed out/`: false, `msg not matches /[/]/`: true, `msg matches "/TIMED/i"`: true,
	`level matches "/^error$/"`: true, `msg matches "\d+\.5s\b"`: true, `code / 2 / 2 == 101`: true,

	`lower(line.level) == "error"`: true, `lower(code) == "404"`: true, `int(status / 100) == 5`: true, `code / 0 == nil`: true,
	`level + ":" + code == "error:404"`: true, `count + "." + count == "3.3"`: true, `dash + 1 == nil`: true,
	`pattern(msg) == pattern("user 7 Timed out after 12ms")`: true, `extract(msg, "user (\d+)") == 42`: true,
	`extract(msg, /timed \w+/i) == "Timed out"`: true, `extract(level, "x") == nil`: true, `seconds(took) == 90`: true,
	`seconds(ratio) == 1.5`: true, `seconds(dash) == nil`: true, `sum(numbers(upstream)) == 5.75`: true, `numbers(upstream)[-1] == 0.25`: true,
	`max(numbers(upstream)) == 5.5`: true, `sum(numbers(dash)) == nil`: true, `len(numbers(code)) == 1`: true,
	`network(ip, 24, 64) == "192.0.2.0/24"`: true, `network(level, 24, 64) == nil`: true, `size() > 500`: true,
}

// negations is the expressions that show how far not reaches.
var negations = map[string]bool{
	`not level contains "x"`: true, `not level contains "rr"`: false, `not level startsWith "x"`: true, `not level matches "x"`: true,
	`not level matches /x/`: true, `not level in ["debug"]`: true, `not level == "debug"`: true, `not level != "error"`: true,
	`not status < 500`: true, `NOT code in 500..599`: true, `not 500 <= code < 600`: true, `not level not in ["error"]`: true,
	`!level contains "x"`: true, `!level == "debug"`: true, `not not level == "error"`: true, `not count + 1 > 5`: true,
	`not lower(level) == "x"`: true, `not (code) == 1`: true, `not gone == 1`: true, `not gone ?? ok`: false,

	`status >= 400 and not level contains "x"`: true, `not code == 1 and off`: false, `not code == 404 or ok`: true,
	`(not level) == "debug"`: false, `(!gone) == false`: false, `ok == not off`: true, `(not code == 1 ? 2 : 3) == 2`: true,
	`if not code == 1 { ok } else { off }`: true, `[not code == 1, 2][0]`: true, `{a: !code == 404}.a`: false, `names[not off ? 1 : 0] == "b"`: true,
	`let x = not code == 1; x`: true, `(not code == 1 | string()) == "true"`: true, "not code == 1 // why\n": true, `not m?.not == 1`: true,
	`not ok ? ok : ok`: true, `all(names, not # == "c")`: true, `count(items, not .price > 5) == 2`: true,
}

// withCalls is the expressions with functions and arithmetic.
var withCalls = map[string]bool{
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
	for _, cases := range []map[string]bool{comparisons, asTyped, negations, withCalls, withMissing} {
		for source, want := range cases {
			check(t, source, body, want)
			check(t, "true ? ("+source+") : false", body, want)
		}
	}
}

func TestQuotesAndCommentsAroundAnExpressionAreDropped(t *testing.T) {
	for _, source := range []string{`code == 404 # not found`, `"code == 404"`, `"level == "error""`, `'level == "error"' # why`} {
		if holds, r := compiled(t, source, body); !holds(r) {
			t.Errorf("%s is false", source)
		}
	}
}

func TestAFieldThatIsNoBooleanSaysSo(t *testing.T) {
	if holds, r := compiled(t, "level", body); holds(r) || r.Err == nil || !strings.Contains(r.Err.Message, "level != nil") {
		t.Errorf("level is %v, with the error %v", holds(r), r.Err)
	}
}

func TestAWrongTypeIsFalseAndAnErrorWithoutContents(t *testing.T) {
	for _, source := range []string{`int(secret) > 0`, `map / 100 > 0`, `map + "a" != nil`, `upper(map) != "A"`, `int(list) != 1`, `take(secret, 2) != "hu"`} {
		holds, r := compiled(t, source, `{"secret":"hunter2","map":{"a":1},"list":["hunter2"]}`)
		if holds(r) || r.Err == nil || r.Err.Code != "expression_failed" || strings.Contains(r.Err.Message, "hunter2") {
			t.Errorf("%s is %v, with the invalid %v", source, holds(r), r.Err)
		}
	}
}

func TestWrongExpressionsAreExplained(t *testing.T) {
	for source, want := range map[string]string{
		`status = 500`:            "write == to compare",
		`a == 1 && b="x=y"`:       "write == to compare",
		`msg =~ "a"`:              "write matches",
		`status => 500`:           "write >= or <=",
		`a <> 1`:                  "write == or !=",
		`a === 1`:                 "write == or !=",
		`a == 1 & b == 2`:         "write && for and",
		`error is not null`:       "write == nil or != nil",
		`level in ("a", "b")`:     "square brackets",
		`status == 5xx`:           "500..599",
		`latency > 500ms`:         "seconds(latency)",
		`bytes > 10MB`:            "number of bytes",
		`share > 5%`:              "0.05",
		`level == “error”`:        "straight quotes",
		`status == 500 || 503`:    "503 is not true or false",
		`level == "a" or "b"`:     "is not true or false",
		`5xx_count == 0`:          `write field("5xx_count")`,
		`1e3 < http.2xx_rate`:     `write field("http.2xx_rate")`,
		`5xx > 0`:                 `field("5xx")`,
		`status + 1`:              "is not true or false",
		`size(a) > 1`:             "len(x) is the length",
		`extract(a, b) == 1`:      `write extract(text, "regular expression")`,
		`extract(a, "(") == 1`:    "RE2",
		`network(a, 33, 64) == 1`: "write network(address, 24, 64)",
		`path matches "/admin/"`:  "write /admin/ without quotes",
		`status >`:                "unexpected token EOF",
		`level matches "("`:       "RE2",
		`ok ? a matches "(" : b`:  "missing closing )",
		`lowr(a) == 1`:            "the nearest function is lower",
		`nosuch(1)`:               "is not a known call",
		`field(name) == 1`:        "is not a known call",
		`field("$a[") == 1`:       "is not a known call",
	} {
		if _, err := expression.Compile(source, new(record.Fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", source, err, want)
		}
	}
}

func BenchmarkCondition(b *testing.B) {
	for _, c := range []struct{ name, source string }{
		{"direct", `status >= 500 && kubernetes.namespace_name == "shop"`},
		{"calls", `size / duration > 1000 && lower(level) == "error"`},
		{"range", `status in 200..599`},
		{"split", `split(path, "/")[1] == "shop"`},
	} {
		b.Run(c.name, func(b *testing.B) {
			holds, r := compiled(b, c.source, recordtest.AccessLog)
			b.ReportAllocs()
			for b.Loop() {
				if !holds(r) {
					b.Fatal("the condition is false")
				}
			}
		})
	}
}
