package expression_test

import (
	"strings"
	"testing"
)

// combined is a record such as combined_output gives.
const combined = `{"http":[{"status":200},{"method":"GET"},{"status":503,"peer":{"ip":"10.1.2.3"}}],"one":{"status":503},` +
	`"log":["{\"level\":\"info\"}","plain","{\"level\":\"error\",\"at\":[{\"line\":7}]}"],"took":["12ms","-","2s"],` +
	`"level":["INFO","ERROR"],"m":["fine","ERR 7"],"ms":[10,1500],"limit":[5,2000],"bytes":[900,3000],"three":[1,2,3],` +
	`"t":[["a","b"],["c"]],"n":[[1,2],[30]],"failed":[false,"true"],"off":[false,false],"code":["abc","503"],"empty":[],` +
	`"up":["1, 2","4"],"re":"^ERR","k8s":{"pods":[{"name":"a"},{"name":"b"}]},"orders":[{"items":[{"n":1},{"n":2}]},{"items":{"n":4}}]}`

// onLists is the expressions over it that allocate nothing.
var onLists = map[string]bool{
	`http.status >= 500`: true, `http.status > 503`: false, `$http['status'] == 200`: true, `http.peer.ip == "10.1.2.3"`: true,
	`http.gone == nil`: true, `http.method != "GET"`: false, `len(http.status) == 2`: true, `not http.status >= 500`: false,
	`http.status[1] == 503`: true, `http.status[-1] == 503`: true, `http[0].status == 503`: false, `k8s.pods.name == "b"`: true,
	`log.level == "error"`: true, `log.level == "warn"`: false, `log.at.line == 7`: true, `(gone ?? log).level == "error"`: true,
	`sum(orders.items.n) == 7`: true, `count(orders, .items.n >= 2) == 2`: true, `all(http.status, # >= 200)`: true,

	`seconds(took) > 1`: true, `seconds(took) > 2`: false, `lower(level) == "error"`: true, `upper(log.level) == "ERROR"`: true,
	`extract(m, "(ERR)") != null`: true, `extract(m, "(WARN)") != null`: false, `network(http.peer.ip, 8, 8) == "10.0.0.0/8"`: true,
	`ms / 1000 > 1`: true, `ms / 1000 > 2`: false, `3000 / ms == 2`: true, `-ms < -1000`: true, `ms ** 2 == 100`: true,
	`level + "!" == "ERROR!"`: true, `int(code) == 503`: true, `lower(empty) == nil`: true, `sum(numbers(up)) == 7`: true,
	`numbers(up)[1] == 2`: true, `seconds(took)[2] == 2`: true,

	`bytes / ms == 2`: true, `bytes / ms == 300`: false, `ms > limit`: true, `ms > bytes`: false,

	`t == "a"`: true, `t == "c"`: true, `t == "d"`: false, `"c" in t`: true, `t in ["c"]`: true, `t in ["d"]`: false,
	`t matches "b"`: true, `upper(t) == "C"`: true, `n in 20..40`: true, `n * 2 == 60`: true, `max(n) == 30`: true,
	`"peer" in http`: true, `"gone" in http`: false,

	`any(one, .status >= 500)`: true, `all(one, .status < 500)`: false, `last(one).status == 503`: true,
	`re[0] == "^ERR"`: true, `re[-1] == "^ERR"`: true, `re[1] == nil`: true, `re[-2] == nil`: true, `gone[0] == nil`: true,
	`one[0].status == 503`: true, `one.status[0] == 503`: true, `http.method[0] == "GET"`: true, `lower(re)[0] == "^err"`: true,
	`(one.status + 1)[-1] == 504`: true,
	`failed`:                      true, `off`: false, `not failed`: false, `any(http, failed)`: true,
}

// onListsSlowly is those that may allocate.
var onListsSlowly = map[string]bool{
	`t == ["c"]`: true, `t == ["a"]`: false, `m matches re`: true, `took matches re`: false,
	`replace(level, "R", "") == "EO"`: true, `hasPrefix(m, "ERR")`: true, `hasPrefix(m, "x")`: false, `string(ms) == "1500"`: true,
	`trimPrefix(re, "^") == "ERR"`: true, `any(level, hasSuffix(["xINFO"], #))`: true, `duration(took[0]) < duration("1s")`: true,
	`sum(one, .status) == 503`: true, `sum(orders, .items.n) == 7`: true, `len(filter(one, .status > 1)) == 1`: true,
	`map(one, .status) == 503`: true, `join(re, ",") == "^ERR"`: true, `len(uniq(re)) == 1`: true,
}

func TestKeysFunctionsAndTestsApplyToEachItem(t *testing.T) {
	for _, cases := range []map[string]bool{onLists, onListsSlowly} {
		for source, want := range cases {
			check(t, source, combined, want)
		}
	}
}

func TestUnequalToAWrittenListIsTheOppositeOfEqual(t *testing.T) {
	for sides, equal := range map[[2]string]bool{
		{`re`, `["^ERR", "x"]`}: true, {`re`, `["x", "y"]`}: false, {`["x", "^ERR"]`, `re`}: true, {`one.status`, `[500, 503]`}: true,
		{`gone`, `["x", "y"]`}: false, {`re`, `[]`}: false, {`t`, `["c"]`}: true, {`ms`, `[10, 1500]`}: true, {`ms`, `[10, 20]`}: false,
	} {
		for operator, want := range map[string]bool{" == ": equal, " != ": !equal} {
			source := sides[0] + operator + sides[1]
			check(t, source, combined, want)
		}
	}
}

func TestListsThatCannotBePairedSaySo(t *testing.T) {
	for _, source := range []string{`ms + three > 0`, `ms > three`} {
		if holds, r := compiled(t, source, combined); holds(r) || r.Err == nil || !strings.Contains(r.Err.Message, "different lengths") {
			t.Errorf("%s is %v, with the error %v", source, holds(r), r.Err)
		}
	}
}
