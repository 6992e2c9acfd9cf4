package sampling

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/metrics"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func rulesOption(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return "rules_file " + path
}

const someRules = `rules:
  - {name: audit, when: 'k == "audit"', keep: true}
  - {name: incident, when: 'k == "pay"', keep: true, until: 2026-03-01T01:00:00Z}
  - {name: health, when: 'k in ["health", "audit"]', drop: true}
  - {name: debug, when: 'severity() == "debug"', interval: 3}
`

func TestKeepComesFirstAndThenTheFirstRule(t *testing.T) {
	for _, text := range []string{someRules, "\ufeff\n" + strings.ReplaceAll(strings.NewReplacer("rules", "Rules", "keep: true", "Keep: yes").Replace(someRules), "\n", "\r\n\r\n")} {
		in := ot.Start(t, Definition, rulesOption(t, text)+"; interval 2; pick last; keep bad; rate_key w; reason_key why")
		in.Feed("a", `{"k":"audit"}`, `{"k":"health"}`, `{"k":"health","bad":true}`, `{"k":"pay"}`, `{"level":"debug"}`, `{}`, `{"level":"debug"}`, `{}`, `{"level":"debug"}`)
		in.Wait(time.Hour)
		in.Feed("a", `{"k":"pay"}`)
		in.Expect(`a {"k":"audit","w":1,"why":"rule:audit"}`, `a {"k":"health","bad":true,"w":1,"why":"keep"}`, `a {"k":"pay","w":1,"why":"rule:incident"}`,
			`a {"w":2,"why":"count"}`, `a {"level":"debug","w":3,"why":"rule:debug"}`)
		var got []string
		for _, f := range in.Totals().Sampled.Rules {
			got = append(got, fmt.Sprint(f.Name, f.Numbers()))
		}
		if want := []string{"audit[1 26 1 26 0 0]", "health[1 27 0 0 1 27]", "incident[1 24 1 24 0 0]", "debug[3 90 1 30 2 60]"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestRequestGetsTheMostGenerousRuleButForDrop(t *testing.T) {
	in := ot.Start(t, Definition, rulesOption(t, someRules)+"; interval 100; hash_key id; keep bad; hold 1s; rate_key w")
	// req-3 passes at up to 6, and req-1 at none.
	in.Feed("a", `{"id":"req-3"}`, `{"id":"req-3","level":"debug"}`, `{"id":"req-3","k":"health"}`, `{"id":"req-5"}`, `{"id":"req-1"}`, `{"id":"req-1","k":"audit"}`)
	in.Wait(2 * time.Second)
	in.Expect(`a {"id":"req-1","w":1}`, `a {"id":"req-1","k":"audit","w":1}`, `a {"id":"req-3","w":3}`, `a {"id":"req-3","level":"debug","w":3}`)
}

func TestWrongRulesStopTheStart(t *testing.T) {
	messages := map[string]string{}
	for text, message := range map[string]string{
		"":                                            "is empty; for no rules, write rules: []",
		"# none\n":                                    "is empty",
		"- {name: a, when: b, drop: true}":            "must have one key, rules",
		"rules:\n  - {name: a, when: b}":              "line 2: the rule \"a\" needs exactly one of",
		"rules: [{when: b, drop: true}]":              "name",
		"rules: [{name: a, drop: true}]":              "when",
		"rules: [{name: a, wen: b}]":                  "when",
		"rules: [{name: =a, when: b, drop: true}]":    "must start with a letter",
		"rules: [{name: a, when: 'b >', drop: true}]": `"b >"`,
		"rules: [{name: a, when: b, interval: 0.1}]":  "must be a number from 1",
		"rules: [{name: a, when: b, keep: true, until: 2027-01-15}]":                 "with its zone",
		"rules: [{name: a, when: b, keep: true, drop: true}]":                        "exactly one of",
		"rules:\n- {name: a, when: b, drop: true}\n- {name: a, when: c, drop: true}": "line 3: an earlier rule is called",
		"rules: [" + strings.Repeat("{},", 1001) + "]":                               "has 1001 rules, and may have 1000",
		"rules: []\n" + strings.Repeat("#", 1<<20):                                   "is larger than 1 MB",
		"rules: [{name: a, when: b, When: c, drop: true}]":                           "when",
		"rules:\n- name: a\n  when: ! audit\n  drop: true":                           "line 3: this begins with a !",
		"rules: [": "line",
	} {
		messages[rulesOption(t, text)] = message
	}
	ot.Refuses(t, runner.Filter, Definition, messages)
}

func TestAThousandRulesEachHaveStatistics(t *testing.T) {
	in := ot.Start(t, Definition, rulesOption(t, "rules:\n"+strings.Join(ot.Numbered("- {name: r%[1]d, when: n == %[1]d, drop: true}", 1, 1000), "\n")))
	in.Feed("a", numbered(2, 1001)...)
	in.Expect(`a {"n":1001}`)
	rules := in.Totals().Sampled.Rules
	if unused := slices.DeleteFunc(slices.Clone(rules), func(f metrics.Flow) bool { return f.Dropped.Records == 1 }); len(rules) != 1000 || len(unused) != 1 || unused[0].Name != "r1" {
		t.Errorf("of %d rules, these dropped nothing: %v", len(rules), unused)
	}
}

func TestSpellingsOfUntil(t *testing.T) {
	want := time.Date(2027, 1, 15, 18, 0, 0, 0, time.UTC).UnixNano()
	for _, text := range []string{"2027-01-15T18:00:00Z", "2027-01-15 18:00z", "2027-01-15T19:00:00+0100", "2027-01-15 13:00 -0500", "2027-01-15 19:00:00 +01:00"} {
		if got, err := parseUntil(text); got != want || err != nil {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
