package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/runner"
)

func TestComputedFieldsWorkWhereverAFieldDoes(t *testing.T) {
	in := ot.Start(t, transaction.Definition, `group_by id; common_fields id slow; field1 id req ?? log.instance; `+
		`field2 took seconds(latency); field3 slow = took > 1; end slow true; condition id != "c"`)
	in.Feed("app", `{"req":"a","latency":"12ms"}`, `{"req":"c"}`, `{"log":"{\"instance\":\"a\"}","latency":"1m"}`)
	in.Expect(`app {"req":"c"}`, `app {"complete":true,"duration":0,"id":"a","slow":false,`+
		`"recs":[{"req":"a","latency":"12ms"},{"log":"{\"instance\":\"a\"}","latency":"1m"}]}`)
}

func TestAComputedFieldMayReplaceTheFieldThatItReads(t *testing.T) {
	in := ot.Start(t, sampling.Definition, `interval 100; field1 level lower(level); keep level == "error"`)
	in.Feed("app", `{"level":"ERROR"}`, `{"level":"INFO"}`)
	in.Expect(`app {"level":"ERROR"}`)
}

func TestNotReversesAComparisonInAComputedField(t *testing.T) {
	in := ot.Start(t, sampling.Definition, `interval 100; field1 wanted not path contains "health"; keep wanted`)
	in.Feed("app", `{"path":"/health"}`, `{"path":"/cart"}`)
	in.Expect(`app {"path":"/cart"}`)
}

func TestWrongComputedFieldsAreRefused(t *testing.T) {
	ot.Refuses(t, runner.Filter, sampling.Definition, map[string]string{
		"interval 2; field1 a":                  "must be NAME EXPRESSION",
		"interval 2; field1 lower(a) == 1":      "is no name",
		"interval 2; field1 a ?? b":             "write an expression",
		"interval 2; field1 a b; field2 a c":    "an earlier field is called",
		"interval 2; field2 a b":                "field1 is missing",
		"interval 2; field a b":                 "number it from field1",
		"interval 2; time_zone +02:00":          "needs time_field",
		"interval 2; time_key t":                "here it is called time_field",
		"interval 2; group_by pod":              "here it is called sample_unit",
		"percentage 10":                         "write interval 10 for 10%",
		"interval 10%":                          "write 10",
		"interval 2; keep status = 500":         "write == to compare",
		"interval 2; hash_key request ?? trace": "define a computed field",
	})
}

func TestHavingDropsAndCountsResults(t *testing.T) {
	in := ot.Start(t, transaction.Definition, `group_by k; end last true; field1 steps len(recs); having steps > 2 || any(recs, .level == "error")`)
	in.Feed("app", `{"k":1}`, `{"k":2,"level":"error"}`, `{"k":1,"last":true}`, `{"k":2,"last":true}`, `{"other":1}`)
	in.Expect(`app {"complete":true,"duration":0,"recs":[{"k":2,"level":"error"},{"k":2,"last":true}]}`, `app {"other":1}`)
	if totals := in.Totals(); totals.FailedHaving != 1 || totals.Absorbed != 4 || totals.Out != 2 {
		t.Errorf("got %+v", totals)
	}
}

func TestHavingSeesAComputedKeyAsTheResultShowsIt(t *testing.T) {
	in := ot.Start(t, numericcounter.Definition, `keep_input false; field1 class int(status / 100); group_by class; having class == 5 && count > 1`)
	in.Feed("app", `{"status":200}`, `{"status":204}`, `{"status":"500"}`, `{"status":503}`, `{"status":404}`)
	in.Stop()
	if got := ot.Lines(in.Take()); len(got) != 1 || !strings.Contains(got[0], `"class":5`) || in.Totals().FailedHaving != 2 {
		t.Errorf("got %q, with %+v", got, in.Totals())
	}
}

func TestRulesThatDoNothingSaySoOnce(t *testing.T) {
	const body = `{"request_id":"r%d","status":200,"level":"info","ms":1,"x-user":"hunter2","log":"{\"trace_id\":\"hunter2\"}"}`
	const nearest = "; the nearest name that records have had is "
	for _, c := range []struct {
		definition    operator.Definition
		options, want string
	}{
		{sampling.Definition, "interval 2; hash_key requestid", `option hash_key: no record has had the field "requestid"` + nearest + `"request_id"`},
		{sampling.Definition, "interval 2; hash_key trace_id", nearest + `"log.trace_id"`},
		{sampling.Definition, "interval 2; keep stauts >= 500", `option keep: no record has had the field "stauts"` + nearest + `"status"`},
		{sampling.Definition, `interval 2; keep level == "error" && Status > 1`, `"Status"` + nearest + `"status"`},
		{sampling.Definition, `interval 2; keep x-user == "ann"`, `"x"` + nearest + `"x-user", which an expression reads as field("x-user")`},
		{sampling.Definition, `interval 2; keep tag == "web"`, "write $TAG"},
		{sampling.Definition, `interval 2; field1 a "lower(level)"`, "remove the quotes"},
		{sampling.Definition, `interval 2; keep ms > "1s"`, `"1s" is compared as text, letter by letter; write a number without a unit, as in seconds(`},
		{sampling.Definition, `interval 2; field1 slow "1m30s" <= ms`, "as in seconds("},
		{sampling.Definition, `interval 2; keep ms >= "1.5 MiB"`, "write a number of bytes"},
		{sampling.Definition, `interval 2; keep ms == "1s" || ms > "10" || level > "09:00:00" || level < "2026-03-01" || level > "m"`, ""},
		{sampling.Definition, `interval 2; keep level in "error,warn"`, `in takes "error,warn" as one value, and matches only that whole text; write a list`},
		{sampling.Definition, `interval 2; keep level not in "error warn"`, `in takes "error warn" as one value`},
		{sampling.Definition, `interval 2; keep "info" in level && (ms > 1 or false) == true`, ""},
		{sampling.Definition, "interval 2; keep level == error", "put it in quotes"},
		{sampling.Definition, "interval 2; sample_unit $TAG[1]", "numbered from 0"},
		{sampling.Definition, "interval 2; field1 a b; field2 b 1; keep a > 0", "fields with higher numbers"},
		{sampling.Definition, `interval 2; field1 a extract(level, "z"); hash_key a`, `the computed field "a" has had no value`},
		{numericcounter.Definition, "count_key msec; summary true", `option count_key: no record has had the field "msec"`},
		{numericcounter.Definition, "weight_key weight", `option weight_key: no record has had the field "weight"`},
		{countwindow.Definition, "size 2; having sise > 1", `option having: no result has had the field "sise"`},
		{transaction.Definition, "group_by request_id; timeout 1s; having status >= 500", `"status", but the items of "recs" have; to test those, write any(recs, .status`},
		{transaction.Definition, `group_by request_id; timeout 1s; having any(recs, level == "error")`, `write any(recs, .level`},
		{transaction.Definition, `group_by request_id; timeout 1s; having any(recs, .levl == "error")`, `no item of "recs" has had the field "levl"; the nearest name that they have had is "level"`},
		{transaction.Definition, `group_by request_id; timeout 1s; having any(recs, .severity > 3)`, `"severity", and all results so far were dropped`},
		{transaction.Definition, `group_by request_id; timeout 1s; having reason == "timeout" || any(recs, .level == "error" || .log.trace_id == "x")`, ""},
		{transaction.Definition, `group_by request_id; timeout 1s; having recs.levl == "error"`, `the nearest name that results have had is "recs.level"`},
		{transaction.Definition, `group_by request_id; timeout 1s; having recs.level == "error"`, ""},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 slow ms > 100; having slow`, `option having, which works field1 out from the result: no result has had the field "ms", but the items of "recs" have`},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 s ms / 1000; field2 slow s > 1; having slow`, `field1 out from the result: no result has had the field "ms"`},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 level lower(level); having level == "error"`, `"level", but the items of "recs" have`},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 s ms / 1000; field2 slow s > 1; common_fields slow; having slow`, ""},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 slow ms > 100; having not complete`, ""},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 slow ms > 100; combined_output true; having slow`, ""},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 s recs.ms / 1000; field2 slow s > 1; having slow`, ""},
		{transaction.Definition, `group_by request_id; timeout 1s; field1 bad stauts > 1; end_when bad; having bad`, `option field1: no record has had the field "stauts"`},
		{numericcounter.Definition, "count_interval 1s; field1 class int(status / 100); group_by class; having count > 99 && class == 5", ""},
		{numericcounter.Definition, "count_interval 1s; field1 slow ms > 100; having slow", `"ms", and all results so far were dropped`},
		{numericcounter.Definition, "count_interval 1s; group_by level; having p99 > 0", `"p99", and all results so far were dropped; they have ["count"`},
		{numericcounter.Definition, "count_interval 1s; count_key status; pattern1 errors 500; having error_percentage > 5", `"error_percentage"`},
		{sampling.Definition, "interval 2; stats_metric1 a ms > 1; stats_metric2 b stauts > 1", "option stats_metric2: no record"},
		{sampling.Definition, "interval 2; field1 a ms; field2 b stauts; keep a > b", "option field2: no record"},
		{sampling.Definition, `interval 2; rate_key weight; keep exception != nil || status >= 500`, ""},
		{sampling.Definition, `interval 2; condition level == "debug"; hash_key session`, ""},
	} {
		for ending, end := range map[string]func(*ot.Instance){"stop": (*ot.Instance).Stop, "minute": func(in *ot.Instance) { in.Wait(time.Minute) }} {
			in := ot.Start(t, c.definition, c.options)
			for i := range 10 {
				in.Feed("app", fmt.Sprintf(body, i))
			}
			end(in)
			first := in.Problems()
			in.Wait(2 * time.Minute)
			in.Stop()
			lines := slices.DeleteFunc(strings.Split(in.Problems(), "\n"), func(line string) bool { return !strings.Contains(line, c.want) })
			if !strings.Contains(first, c.want) || len(lines) != 1 || c.want == "" && lines[0] != "" || strings.Contains(first, "hunter2") {
				t.Errorf("%s, after a %s: logged %q, want %q once", c.options, ending, in.Problems(), c.want)
			}
		}
	}
}

func TestARareKeyIsNoSurprise(t *testing.T) {
	in := ot.Start(t, sampling.Definition, "interval 2; hash_key trace")
	in.Feed("app", slices.Repeat([]string{`{"race":1}`}, 5000)...)
	in.Feed("app", `{"race":1}`, `{"trace":"a"}`)
	in.Stop()
	if in.Problems() != "" {
		t.Errorf("logged %q", in.Problems())
	}
}

// Release 0.1.0 wrote this file under the same options, but took the item "a b" for two fields.
func TestVersion1StateKeepsItsOwnReadingOfAList(t *testing.T) {
	file := newStoreFile(t)
	file.write(t, storeFile("testdata/v1/list_items.store").read(t))
	in := file.start(t, numericcounter.Definition, "count_key v; summary true; group_by a b; group_by c; keep_input false")
	in.Tick()
	if got := ot.Lines(in.Take()); len(got) != 1 || !strings.Contains(got[0], `{"a":1,"b":2,"c":3,"tag":"log","count":1,`) {
		t.Errorf("got %q, and logged %q", got, in.Problems())
	}
}

func TestHavingTestsEachValueOfACombinedField(t *testing.T) {
	for _, having := range []string{"status >= 500", "status != 200", "status in 500..599", "503 in status", "any(status, # == 503)", "last(status) == 503"} {
		in := ot.Start(t, transaction.Definition, "group_by id; combined_output true; having "+having)
		in.Feed("app", `{"id":1,"status":200}`, `{"id":1,"status":503}`, `{"id":2,"status":503}`, `{"id":3,"status":200}`)
		in.Stop()
		in.Expect(`app {"complete":false,"reason":"shutdown","duration":0,"id":1,"status":[200,503]}`, `app {"complete":false,"reason":"shutdown","duration":0,"id":2,"status":503}`)
	}
}

func TestHavingGivesTheRightValueForRecordsThatAgree(t *testing.T) {
	for _, options := range []string{
		"merge1 ms list; having sum(ms) == 600 && len(ms) == 2", "merge1 ms sum; having sum(ms) == 600", "having mean(ms) == 300",
		"having sum(ms) > 500", "having count(ms, # == 300) == 2", "having len(filter(ms, # > 1)) > 1", "having not one(ms, # > 1)",
		"field1 total sum(ms); having total > 500", "field1 s ms / 1000; having sum(s) > 0.5", "having reduce(ms, #acc + #) == 600",
	} {
		in := ot.Start(t, transaction.Definition, "group_by id; combined_output true; "+options)
		in.Feed("app", `{"id":1,"ms":300}`, `{"id":1,"ms":300}`, `{"id":2,"ms":100}`)
		in.Stop()
		if got := ot.Lines(in.Take()); len(got) != 1 || !strings.Contains(got[0], `"id":1`) || in.Problems() != "" {
			t.Errorf("%s: got %q, and logged %q", options, got, in.Problems())
		}
	}
}

func TestHavingFindsANestedFieldInAnyRecord(t *testing.T) {
	for _, options := range []string{
		"combined_output true; having http.status >= 500", "combined_output true; having any(http, .status >= 500)",
		"combined_output true; field1 class int(http.status / 100); having class == 5", "having recs.http.status >= 500",
	} {
		in := ot.Start(t, transaction.Definition, "group_by id; common_fields id; "+options)
		in.Feed("app", `{"id":1,"http":{"status":200}}`, `{"id":1,"http":{"status":503}}`, `{"id":2,"http":{"status":503}}`,
			`{"id":3,"http":{"status":200}}`, `{"id":3,"http":{"status":404}}`)
		in.Stop()
		got := ot.Lines(in.Take())
		if len(got) != 2 || !strings.Contains(got[0], `"id":1`) || !strings.Contains(got[1], `"id":2`) || in.Problems() != "" {
			t.Errorf("%s: got %q, and logged %q", options, got, in.Problems())
		}
	}
}

func TestAKeyOptionDoesNotLookIntoLists(t *testing.T) {
	in := ot.Start(t, transaction.Definition, `group_by users.id; condition users.id == 1`)
	in.Feed("app", `{"users":[{"id":1}]}`, `{"users":{"id":1}}`)
	in.Stop()
	in.Expect(`app {"users":[{"id":1}]}`, `app {"complete":false,"reason":"shutdown","duration":0,"recs":[{"users":{"id":1}}]}`)
}

func TestOnlyAnExpressionTakesOneValueForItsFirstItem(t *testing.T) {
	in := ot.Start(t, transaction.Definition, `group_by id; combined_output true; common_fields $status[0]; having status[0] == 200`)
	in.Feed("app", `{"id":1,"status":200}`, `{"id":1,"status":200}`, `{"id":2,"status":503}`, `{"id":2,"status":200}`)
	in.Stop()
	in.Expect(`app {"complete":false,"reason":"shutdown","duration":0,"id":1,"status":200}`)
}

func TestHavingWarnsOfAFieldThatHasDisplacedTheRecords(t *testing.T) {
	const warning = `"duration" is the result's own field; to test the records' field of that name, write recs_duration`
	for options, want := range map[string]int{
		"combined_output true; having duration > 1000 || duration < 1":         1,
		"common_fields duration; having duration > 1000":                       1,
		"combined_output true; field1 slow duration > 1000; having slow":       1,
		"combined_output true; field1 slow duration > 1000; having complete":   0,
		"combined_output true; having duration > 1000 || recs_duration > 1000": 0,
		"having duration > 1000": 0,
	} {
		in := ot.Start(t, transaction.Definition, "group_by id; timeout 1s; "+options)
		for range 2 {
			in.Feed("app", `{"id":1,"duration":1500}`)
			in.Wait(2 * time.Minute)
		}
		in.Stop()
		if got := strings.Count(in.Problems(), warning); got != want {
			t.Errorf("%s: logged %q, want the warning %d times", options, in.Problems(), want)
		}
	}
}

func TestHavingTestsASplitWindowAsAWhole(t *testing.T) {
	in := ot.Start(t, countwindow.Definition, `size 6; max_size 1K; keep_input false; having size == 6 && any(window, .n == 2)`)
	in.Feed("app", ot.Numbered(`{"n":%d,"text":"`+strings.Repeat("x", 400)+`"}`, 1, 12)...)
	in.Stop()
	got := ot.Lines(in.Take())
	if len(got) != 3 || !strings.Contains(got[2], `"part":3,"parts":3,"window":[{"n":5,`) {
		t.Errorf("got %q, want the three parts of the first window", got)
	}
	if totals := in.Totals(); totals.FailedHaving != 1 || totals.Absorbed != 12 {
		t.Errorf("got %+v", totals)
	}
}
