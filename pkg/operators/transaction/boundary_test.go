package transaction

import (
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestBoundariesAsPeopleTypeThem(t *testing.T) {
	const other, last = `{"event":"pending","status":200,"level":"info"}`, `{"event":"end","status":"503","level":"info"}`
	for _, typed := range []string{
		`event ^end$`, `event /^end$/`, `event /^END$/i`, `event "^end$"`, `event '^end$'`, `"event ^end$"`, `$event ^end$`,
		`event == "end"`, `event == 'end'`, `event=="end"`, `event != "pending"`, `$event == "end"`, `(event == "end")`,
		`event in ["end", "done"]`, `event not in ["pending"]`, `event startsWith "end"`, `event matches "^end$"`,
		`status >= 500 || level == "error"`, `status>=500 or level=="error"`, `status > 499`, `status == 503 && level == "info"`,
		`lower(event) == "end"`, `!(status < 500)`,
	} {
		for _, option := range []string{"start", "end"} {
			t.Run(option+" "+typed, func(t *testing.T) {
				in := ot.Start(t, Definition, option+" "+typed)
				in.Feed("a", other, last, other)
				in.Stop()
				if option == "start" {
					in.Expect("a "+other, result("shutdown", 0, last, other))
				} else {
					in.Expect(result("", 0, other, last), result("shutdown", 0, other))
				}
				if problems := in.Problems(); problems != "" {
					t.Error(problems)
				}
			})
		}
	}
}

func TestRegexThatOnlyLooksLikeAnExpressionStaysOne(t *testing.T) {
	for _, line := range []string{"in progress", "== END ==", "> done", "not found", "<<< 200", "contains errors"} {
		in := ot.Start(t, Definition, "end log "+line)
		in.Feed("a", `{"log":"x"}`, `{"log":"job `+line+`"}`)
		if got := in.Take(); len(got) != 1 {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestUnclearBoundariesAreRefusedOrWarnedOf(t *testing.T) {
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		`end event=end`:                      `write an expression such as end_when`,
		`start status = 500 || status = 502`: `would match every value`,
		`end a b; end_when a == 1`:           `option end_when "a == 1": takes the place of end; keep one`,
		`start_when a ==`:                    `option start_when "a =="`,
	})
	for _, typed := range []string{`event == end`, `event = "end"`, `event =~ end`, `event ==end`, `event contains end`, `event=end and more`} {
		if got := ot.Start(t, Definition, "end "+typed).Problems(); !strings.Contains(got, "write an expression such as end_when") {
			t.Errorf("%s: got %q", typed, got)
		}
	}
}

func TestWhenTakesExpressions(t *testing.T) {
	in := ot.Start(t, Definition, `start_when op == "open" || op == "begin"; end_when op == "close"`)
	in.Feed("a", middle, opening, middle, ending)
	in.Expect("a "+middle, result("", 0, opening, middle, ending))
}

func TestBoundaryThatNeverMatchedIsWarnedOfOnce(t *testing.T) {
	for options, want := range map[string]string{
		bounded:                        "",
		"start op opne; end op close":  "start has never matched",
		"start op open; end op colse":  "end has never matched",
		`end_when op == "colse"`:       "end_when has never matched",
		`start_when op == "opne"`:      "start_when has never matched",
		"end op close; end2 op secret": "end has never matched",
	} {
		for name, finish := range map[string]func(*ot.Instance){
			"a minute": func(in *ot.Instance) { in.Wait(time.Minute) },
			"a stop":   (*ot.Instance).Stop,
		} {
			in := ot.Start(t, Definition, options)
			in.Feed("a", opening, middle, ending)
			finish(in)
			if got := in.Problems(); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") || want == "" && got != "" {
				t.Errorf("%s, after %s: got %q", options, name, got)
			}
		}
	}
}
