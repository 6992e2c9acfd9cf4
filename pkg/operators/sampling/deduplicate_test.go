package sampling

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
)

func asLog(text string) string {
	body, _ := json.Marshal(map[string]string{"log": text})
	return string(body)
}

func TestFirstOfAKindPassesAtOnceAndThenOneForEachPeriod(t *testing.T) {
	in := ot.Start(t, Definition, "deduplicate 1m")
	for second := range 150 {
		in.Feed("a", fmt.Sprintf(`{"log":"job %d failed"}`, 1000+second))
		if second == 10 {
			in.Feed("a", `{"log":"disk is full"}`)
			in.Feed("b", `{"log":"job 7 failed"}`)
		}
		in.Wait(time.Second)
	}
	in.Wait(time.Minute)
	in.Expect(`a {"log":"job 1000 failed","repeats":1}`, `a {"log":"disk is full","repeats":1}`, `b {"log":"job 7 failed","repeats":1}`,
		`a {"log":"job 1060 failed","repeats":60}`, `a {"log":"job 1120 failed","repeats":60}`, `a {"log":"job 1149 failed","repeats":29}`)
}

// Each format has a number that always differs, and a value that is steady until the rare line.
func TestNewValueInASteadyPlaceIsANewKind(t *testing.T) {
	for format, values := range map[string][2]string{
		asLog("POST /push (%[2]s) in %[1]d ms"):                        {"200", "400"},
		asLog(`{"response_code":%[2]s,"n":%[1]d}`):                     {"200", "503"},
		asLog("query %[1]d failed: SQLSTATE %[2]s"):                    {"23514", "42703"},
		asLog(`{"level":%[2]s,"time":%[1]d,"msg":"done"}`):             {"30", "50"},
		asLog("%[2]s 09:00:01.000000 %[1]d sync.go:12] done"):          {"I0115", "E0115"},
		asLog("event=%[2]s n=%[1]d"):                                   {"oauth2_login", "oauth2_revoke"},
		asLog("task %[1]d exited with %[2]s"):                          {"0", "137"},
		asLog("GET %[2]s took %[1]d ms"):                               {"/healthz", "/admin/secrets"},
		`{"msg":"served","ms":%[1]d,"status":%[2]s}`:                   {"200", "503"},
		`{"msg":"served","ms":%[1]d,"http":{"status":"%[2]s"}}`:        {"200", "503"},
		`{"msg":"request %[1]d","error":"%[2]s"}`:                      {"timed out", "disk is full"},
		`{"path":"/a","ms":%[1]d,"status":%[2]s}`:                      {"200", "503"},
		`{"msg":"served","ms":%[1]d,"kubernetes":{"pod":"p"}%[2]s}`:    {"", `,"retry":true`},
		`{"message":"%[2]s","n":%[1]d,"kubernetes":{"pod":"p-%[1]d"}}`: {"request ok", "disk is full"},
	} {
		in := ot.Start(t, Definition, "deduplicate 1h")
		for n := range 5000 {
			in.Feed("a", fmt.Sprintf(format, n*7919%10007, values[0]))
		}
		in.Take()
		rare := fmt.Sprintf(format, 17, values[1])
		in.Feed("a", rare, rare, rare, fmt.Sprintf(format, 18, values[0]))
		if got := in.Take(); len(got) != 1 || !strings.HasPrefix(got[0].JSON, strings.TrimSuffix(rare, "}")) || got[0].Fields()["repeats"] != 1.0 {
			t.Errorf("for %s, got:\n%s", rare, ot.Describe(got))
		}
		in.Stop()
		if got := in.Take(); len(got) > 3 || !slices.ContainsFunc(got, func(o ot.Output) bool {
			return strings.HasPrefix(o.JSON, strings.TrimSuffix(rare, "}")) && o.Fields()["repeats"] == 2.0
		}) {
			t.Errorf("at the end of %s, got:\n%s", rare, ot.Describe(got))
		}
	}
}

func TestStatusThatCameEarlyIsStillItsOwnKind(t *testing.T) {
	in := ot.Start(t, Definition, "deduplicate 1h")
	in.Feed("a", `{"msg":"served","status":200}`, `{"msg":"served","status":503}`)
	in.Feed("a", slices.Repeat([]string{`{"msg":"served","status":200}`}, 100)...)
	in.Feed("a", `{"msg":"served","status":503}`)
	in.Expect(`a {"msg":"served","status":200,"repeats":1}`, `a {"msg":"served","status":503,"repeats":1}`)
}

func TestTimeInALineMakesNoNewKind(t *testing.T) {
	for _, layout := range []string{time.RFC3339, time.RFC3339Nano, time.DateTime, time.StampMilli, "[02/Jan/2006:15:04:05 -0700]"} {
		in := ot.Start(t, Definition, "deduplicate 3h")
		for n := range 20_000 {
			in.Feed("a", asLog(ot.Epoch.Add(time.Duration(n)*317*time.Millisecond).Format(layout)+" no answer"))
		}
		if got := in.Take(); len(got) != 1 {
			t.Errorf("got:\n%s", ot.Describe(got))
		}
	}
}

func TestKindsAndPlacesOutlastARestart(t *testing.T) {
	in := ot.Start(t, Definition, "deduplicate 1h"+ot.StoreOption(t))
	in.Feed("a", slices.Repeat([]string{asLog("exit (0)")}, 50)...)
	in.Restart(time.Second)
	in.Feed("a", asLog("exit (0)"), asLog("exit (9)"))
	in.Wait(time.Hour + time.Second)
	in.Expect(`a {"log":"exit (0)","repeats":1}`, `a {"log":"exit (9)","repeats":1}`, `a {"log":"exit (0)","repeats":50}`)
}

func TestKindsStayWithinTheLimitsAndTheirWeightsExact(t *testing.T) {
	for _, limit := range []string{"max_keys 5", "max_memory 32K"} {
		in := ot.Start(t, Definition, "deduplicate 1m; "+limit)
		for n := range 20_000 {
			in.Feed("a", asLog(fmt.Sprintf("%s took %d ms", wordOf(n/3), n)))
			if limit == "max_memory 32K" && in.Totals().HeldBytes > 32<<10 {
				t.Fatalf("got %+v", in.Totals())
			}
		}
		in.Stop()
		kinds := map[string]float64{}
		for _, o := range in.Take() {
			kinds[strings.Fields(o.Fields()["log"].(string))[0]] += o.Fields()["repeats"].(float64)
		}
		for n := range 20_000 / 3 {
			if kinds[wordOf(n)] != 3 {
				t.Fatalf("%s: %s has the weight %v", limit, wordOf(n), kinds[wordOf(n)])
			}
		}
	}
}

func TestBacklogKeepsALineOfEachPeriodAlsoWhenItsTimeGoesBack(t *testing.T) {
	in := ot.Start(t, Definition, "deduplicate 1m")
	in.Wait(2 * time.Hour)
	for _, file := range []time.Duration{30 * time.Minute, 0} {
		for second := range 1800 {
			in.FeedAt(file+time.Duration(second)*time.Second, "a", asLog("no answer"))
		}
	}
	in.Wait(2 * time.Minute)
	got, sum := in.Take(), 0.0
	for _, o := range got {
		sum += o.Fields()["repeats"].(float64)
	}
	if len(got) < 60 || len(got) > 62 || sum != 3600 {
		t.Errorf("%d lines stand for %v", len(got), sum)
	}
}

func TestKindStandsInForAPatternOfAFieldThatIsMissing(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1; max_rate_per_min 1; field1 kind pattern(log); sample_unit tag, kind")
	in.Feed("a", `{"msg":"request ok"}`, `{"msg":"request ok"}`, `{"msg":"disk is full"}`, `{"log":"plain"}`)
	in.Expect(`a {"msg":"request ok"}`, `a {"msg":"disk is full"}`, `a {"log":"plain"}`)
}

// TestDeduplicateOnLoghub measures on the whole lines of Loghub's labelled samples (github.com/logpai/loghub; Zhu, He,
// He, Liu and Lyu, ISSRE 2023). WEIR_LOGHUB names a folder with its *_2k.log files and their *_structured.csv.
func TestDeduplicateOnLoghub(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("WEIR_LOGHUB"), "*_2k.log"))
	if len(files) == 0 {
		t.Skip("WEIR_LOGHUB is not set, or has no logs")
	}
	lines, passed, kinds, kept := 0, 0, map[string]bool{}, map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		labels, labelErr := os.ReadFile(file + "_structured.csv")
		rows, csvErr := csv.NewReader(strings.NewReader(string(labels))).ReadAll()
		if err != nil || labelErr != nil || csvErr != nil {
			t.Fatal(err, labelErr, csvErr)
		}
		in, template := ot.Start(t, Definition, "deduplicate 1h"), slices.Index(rows[0], "EventTemplate")
		for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
			kind := file + rows[i+1][template]
			lines, kinds[kind] = lines+1, true
			if in.Feed("a", asLog(line)); len(in.Take()) > 0 {
				passed, kept[kind] = passed+1, true
			}
		}
	}
	lineShare, kindShare := 100*float64(passed)/float64(lines), 100*float64(len(kept))/float64(len(kinds))
	if t.Logf("%.2f%% of %d lines pass, with %.2f%% of %d kinds", lineShare, lines, kindShare, len(kinds)); lineShare > 7.5 || kindShare < 99 {
		t.Error("want at most 7.5% of the lines, with at least 99% of the kinds")
	}
}

func TestRareStatusPassesAmongManyOrdinaryOnes(t *testing.T) {
	ordinary := []int{200, 201, 202, 204, 206, 301, 302, 304, 400, 401, 403, 404, 405, 409, 410, 415, 422, 429}
	for _, format := range []string{`{"msg":"served","status":%d}`, `{"msg":"served","code":"%d"}`, asLog("served (%d)")} {
		in := ot.Start(t, Definition, "deduplicate 1h")
		for n := range 2000 {
			in.Feed("a", fmt.Sprintf(format, ordinary[n%len(ordinary)]))
		}
		in.Take()
		in.Feed("a", fmt.Sprintf(format, 503), fmt.Sprintf(format, 500), fmt.Sprintf(format, 503), fmt.Sprintf(format, 502))
		if got := in.Take(); len(got) != 3 {
			t.Errorf("got:\n%s", ot.Describe(got))
		}
	}
}
