package expression_test

import (
	"strings"
	"testing"

	"weir/pkg/expression"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

const errorLine = `{"log":"09:00 app {\"level\":\"error\",\"status\":503}","least":"WARNING","recs":[{"level":"warn"},{"msg":"FATAL x"},{}],` +
	`"pairs":"level=info status=200","python":"{\"ratio\":NaN,\"most\":-Infinity,\"level\":\"error\"}"}`

// onLines is the expressions over it, of which none allocates.
var onLines = map[string]bool{
	`severity() == "error"`: true, `severity() >= "warn"`: true, `severity() > "info"`: true, `"fatal" > severity()`: true, `severity() < "debug"`: false,
	`severity() == "ERROR"`: true, `severity() >= least`: true, `severity() in ["warning", "Error"]`: true, `severity() in "info".."warn"`: false,
	`(severity(gone) ?? "warn") > "info"`: true, `(severity(gone) ?? "none") == "none"`: true, `(severity(gone) ?? "none") != "debug"`: true,
	`severity(gone) < "warn"`: false, `severity(pairs) == "info"`: true, `severity(least) == "warn"`: true, `upper(severity()) >= "WARN"`: true,
	`[severity(), "debug"] > "warn"`: true, `max(severity(), "warn") == "error"`: true, `min(severity(recs)) == "warn"`: true,
	`max(severity(recs)) > "error"`: true, `all(severity(recs[:2]), # >= "warn")`: true, `count(recs, severity(#) >= "error") == 1`: true,
	`(least == "" ? "trace" : severity()) > "info"`: true, `let s = severity(); s > "warn"`: true, `least + severity() == "WARNINGerror"`: true,

	`fields(log).status >= 500`: true, `fields(pairs).status == 200`: true, `pairs.status == nil`: true, `log.status == nil`: true,
	`fields(least) == nil`: true, `fields(recs).level == "warn"`: true, `python.level == "error"`: true, `fields(python).ratio == "NaN"`: true,
	`python.most < 0`: false, `pattern() == pattern(log)`: true,
}

func TestSeveritiesCompareByRankAndFieldsReadText(t *testing.T) {
	for source, want := range onLines {
		check(t, source, errorLine, want)
	}
	check(t, `last(sort(severity(recs))) == "fatal"`, errorLine, true)
}

func withComputed(source string, computed ...string) (expression.Condition, *record.Fields, error) {
	fields := new(record.Fields)
	for _, field := range computed {
		name, definition, _ := strings.Cut(field, " ")
		if _, err := expression.Define(name, definition, fields, nil); err != nil {
			return nil, nil, err
		}
	}
	holds, err := expression.Compile(source, fields)
	return holds, fields, err
}

func TestAComputedSeverityKeepsItsRank(t *testing.T) {
	for source, want := range map[string][2]bool{
		`sev >= "warn"`: {true, false}, `again > "info"`: {true, false}, `sev == "unknown"`: {false, true}, `again in ["unknown"]`: {false, true},
	} {
		holds, fields, err := withComputed(source, `sev severity() ?? "unknown"`, `again sev`)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		for i, body := range []string{errorLine, `{"log":"plain"}`} {
			if got := holds(recordtest.First(fields, recordtest.Entries(body))); got != want[i] {
				t.Errorf("%s is %v for %.20s", source, got, body)
			}
		}
	}
}

func TestAnUnknownSeverityIsRefused(t *testing.T) {
	for _, source := range []string{
		`severity() >= "wran"`, `"eror" == severity()`, `severity() != ""`, `severity() > 3`, `severity() in ["warn", "eror"]`, `sev < "high"`, `sev == "high"`,
		`(severity() ?? "inof") >= "warn"`, `max(severity(recs)) == "bad"`, `any(severity(recs), # == "bad")`, `severity() in "low".."fatal"`, `max(sev, "wran") == "warn"`,
	} {
		if _, _, err := withComputed(source, "sev severity()"); err == nil || !strings.Contains(err.Error(), "is not a severity") {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestTheMessageKeyMayBeSetAfterwards(t *testing.T) {
	for key, want := range map[string]string{"text": "ERROR disk <*>", "gone": `log="INFO <*>" text="ERROR disk <*>"`, "kind": `log="INFO <*>" text="ERROR disk <*>"`} {
		holds, fields, _ := withComputed(`kind == '`+want+`' && (severity() == "error") == (kind startsWith "ERROR")`, "kind pattern()")
		fields.MessageKey, _ = fields.Parse(key)
		if key == "kind" { // which leads back to itself, and must only end
			holds(recordtest.First(fields, recordtest.Entries(`{"log":"INFO 1"}`)))
		} else if !holds(recordtest.First(fields, recordtest.Entries(`{"log":"INFO 1","text":"ERROR disk 2"}`))) {
			t.Errorf("with the message key %s, the pattern is not %s", key, want)
		}
	}
}
