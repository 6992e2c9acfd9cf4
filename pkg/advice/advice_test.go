package advice_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/operators/sampling"
)

func TestARuleThatMissesRecordsNamesTheFunctionThatReadsThem(t *testing.T) {
	const (
		unread           = "write fields(log).NAME for a field of the line in log, or severity() for its level"
		inJSON, inLogfmt = `{"log":"{\"level\":\"info\"}"}`, `{"log":"level=error msg=hunter2"}`
	)
	for _, c := range []struct{ rule, bodies, want string }{
		{`log.level == "error"`, inLogfmt, unread},
		{`log.level == "error"`, inJSON + "|" + inLogfmt, unread},
		{`lower(log.level) in ["warn", "error"]`, inJSON + `|{"log":"09:00 app {\"level\":\"error\"}"}`, unread},
		{`level == "error"`, inLogfmt, unread},
		{`$a['line']['http']['code'] > 1`, `{"a":{"line":"09:00 app {\"http\":{\"code\":2}}"}}`, unread},
		{`level == "error"`, inJSON, `the nearest name that records have had is "log.level"`},
		{`level == "error"`, `{"level":50}`, `the types never matched where "level" was a number and not a level's name; write severity()`},
		{`level in ["warn", "error"]`, `{"level":"info"}|{"level":"3"}`, "write severity()"},
		{`status >= 500`, `{"status":"502, 504"}`, "write numbers(status)"},
		{`status in 500..599`, `{"status":"200"}|{"status":"502 : 504"}`, "write numbers(status)"},
		{`took > 1`, `{"took":"12ms"}`, "write seconds(took)"},
		{`ok == true`, `{"ok":1}`, `the types never matched: no record's "ok" has had the type`},
		{`status >= 500`, `{"status":"hunter2"}`, "the types never matched"},

		{`level == "error"`, `{"level":"info"}|{"msg":"x"}`, ""},
		{`level == "error" || level >= 50`, `{"level":"info"}|{"level":30}`, ""},
		{`log.level == "error" || severity() >= "error"`, inJSON + "|" + inLogfmt, ""},
		{`fields(log).level == "error"`, inJSON + "|" + inLogfmt, ""},
		{`log.level == "error"`, inJSON + `|{"log":"user=ann"}`, ""},
		{`500 <= status`, `{"status":["-","200"]}|{"status":"gone"}`, ""},
		{`status >= 500`, `{"status":"-"}`, ""},
		{`ok == true`, `{"ok":"false"}`, ""},
		{`id == "7"`, `{"id":8}`, ""},
		{`len(status) > 1`, `{"status":{}}`, ""},
	} {
		in := ot.Start(t, sampling.Definition, "interval 2; keep "+c.rule)
		in.Feed("app", strings.Split(c.bodies, "|")...)
		in.Stop()
		in.Stop()
		got := in.Problems()
		if !strings.Contains(got, c.want) || c.want == "" && got != "" || strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
			t.Errorf("%s on %s: logged %q, want %q", c.rule, c.bodies, got, c.want)
		}
	}
}

func TestTheRulesOfAFileAreWatchedAlsoAfterAChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	write := func(when string) {
		if err := os.WriteFile(path, []byte("rules: [{name: a, keep: true, when: '"+when+"'}]"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(`level == "error"`)
	in := ot.Start(t, sampling.Definition, "interval 1000000; rules_file "+path)
	in.Feed("app", `{"level":50}`)
	in.Wait(time.Minute)
	if got := in.Problems(); !strings.HasPrefix(got, "option rules_file: the types never matched") {
		t.Errorf("logged %q", got)
	}
	write(`levl > 1 || level == 50`)
	for deadline := time.Now().Add(time.Minute); len(in.Take()) == 0 && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		in.Feed("app", `{"level":50}`)
	}
	in.Stop()
	if _, got, _ := strings.Cut(in.Problems(), "\n"); got != `option rules_file: no record has had the field "levl"; the nearest name that records have had is "level"` {
		t.Errorf("logged %q", in.Problems())
	}
}
