package numericcounter

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestWithoutCountKeyRecordsAreCounted(t *testing.T) {
	for options, want := range map[string][]string{
		"aggregate all":               {`numcount {"count":3,"rate":1.5}`},
		"aggregate all; weight_key w": {`numcount {"count":12,"rate":6.0}`},
		"":                            {`numcount {"a_count":2,"a_rate":1.0,"b_count":1,"b_rate":0.5}`},
		"aggregate all; group_by w":   {`numcount {"w":null,"count":2,"rate":1.0}`, `numcount {"w":10,"count":1,"rate":0.5}`},
		"tag $TAG.done":               {`a.done {"tag":"a","count":2,"rate":1.0}`, `b.done {"tag":"b","count":1,"rate":0.5}`},
	} {
		in := ot.StartAs(t, runner.Output, Definition, "count_interval 2s;"+options)
		in.Feed("a", `{}`, `{"w":10}`)
		in.Feed("b", `{"x":1}`)
		in.Wait(2 * time.Second)
		in.Expect(want...)
	}
}

func TestDashAndEmptyTextAreUnmatchedButNoError(t *testing.T) {
	in := start(t, "pattern1 x 0; aggregate all; summary true; count_interval 1s")
	in.Feed("a", values(`"-"`, `""`, `" - "`, `" "`)...)
	in.Wait(time.Second)
	in.Expect(`numcount {"x_count":0,"x_rate":0.0,"x_percentage":0.0,"unmatched_count":4,"unmatched_rate":4.0,"unmatched_percentage":100.0}`)
	if in.Totals().Errors != 0 || in.Problems() != "" {
		t.Errorf("got %d errors: %q", in.Totals().Errors, in.Problems())
	}
}

func TestQuantilesAloneHaveNoUnmatchedFields(t *testing.T) {
	in := start(t, "quantiles p50 99.9%; aggregate all; count_interval 1s")
	in.Feed("a", values(`7`)...)
	in.Wait(2 * time.Second)
	in.Expect(`numcount {"count":1,"rate":1.0,"p50":7.0,"p99_9":7.0}`, `numcount {"count":0,"rate":0.0}`)
}

func TestOverflowGroupKeepsEachFieldsType(t *testing.T) {
	for options, want := range map[string]string{
		"group_by status": `numcount {"status":null,"tag":null,"overflow":true,"count":2,"rate":2.0}`,
		"group_by status; aggregate all; clock event":        `numcount {"status":null,"overflow":true,"count":2,"rate":2.0}`,
		"group_by status; output_per_tag true; tag_prefix n": `n._overflow {"status":null,"overflow":true,"count":2,"rate":2.0}`,
	} {
		in := ot.StartAs(t, runner.Output, Definition, "max_keys 1; count_interval 1s; lateness 1s;"+options)
		in.Feed("a", `{"status":200}`, `{"status":404}`, `{"status":500}`)
		in.Wait(time.Second)
		if got := ot.Lines(in.Take()); len(got) != 2 || got[1] != want || strings.Contains(got[0], "overflow") {
			t.Errorf("%s: got %q, want %s last", options, got, want)
		}
	}
}

func TestValuesLikeTheOverflowsAreOrdinaryGroups(t *testing.T) {
	in := ot.StartAs(t, runner.Output, Definition, "group_by k; aggregate all; count_interval 1s")
	in.Feed("a", `{"k":"+"}`, `{"k":"_overflow"}`, `{}`)
	in.Wait(time.Second)
	expectFields(t, in, "k overflow", "1s + <nil>", "1s _overflow <nil>", "1s <nil> <nil>")
}

func TestRecordsThatLackAKeyAreCountedOnce(t *testing.T) {
	for _, mode := range []string{"", "metric_name m"} {
		in := ot.Start(t, Definition, "count_key v; pattern1 x 0; group_by k j;"+mode)
		in.Feed("a", `{"v":1,"k":1,"j":1}`, `{"v":1}`, `{"v":1,"k":1}`, `{}`)
		if got := in.Totals().MissingKey; got != 3 {
			t.Errorf("%q: %d records lacked a key, want 3", mode, got)
		}
	}
}

func patterns(n int) (options string) {
	for i := range n {
		options += fmt.Sprintf("; pattern%d range_number_%d %d %d", i+1, i, i, i+1)
	}
	return options
}

// sumOfCounts also checks that each result can be delivered.
func sumOfCounts(t *testing.T, results []ot.Output) (sum float64) {
	t.Helper()
	for _, result := range results {
		if len(result.Raw) > 3<<20 {
			t.Errorf("a result has %d bytes", len(result.Raw))
		}
		for name, value := range result.Fields() {
			if strings.HasSuffix(name, "_count") {
				sum += value.(float64)
			}
		}
	}
	return sum
}

func TestNoResultIsTooLargeToDeliver(t *testing.T) {
	deep := strings.Repeat("[", 40) + strings.Repeat("]", 40)
	for name, c := range map[string]struct {
		options, tag, value string
		records             int
	}{
		"many tags":    {patterns(100), "tag%d", `1`, 400},
		"a long tag":   {patterns(100), strings.Repeat("t", 20000) + "%d", `1`, 2},
		"a huge value": {patterns(1) + "; group_by k", "%d", `"` + strings.Repeat("x", 4<<20) + `"`, 2},
		"a deep value": {patterns(1) + "; group_by k", "%d", deep, 2},
	} {
		in := start(t, c.options)
		for n := range c.records {
			in.Feed(fmt.Sprintf(c.tag, n), `{"v":0,"k":`+c.value+`}`)
		}
		in.Stop()
		results := in.Take()
		if got := sumOfCounts(t, results); got != float64(c.records) {
			t.Errorf("%s: %v of %d were counted", name, got, c.records)
		}
		if c.value != `1` && results[0].Fields()["overflow"] != true {
			t.Errorf("%s: it is not in the overflow group", name)
		}
	}
}

func TestResultsAreMadeAsTheHostTakesThem(t *testing.T) {
	const groups, maxMemory = 100, 512 << 10
	for _, clock := range []string{"arrival", "event"} {
		in := start(t, "group_by k; max_memory 512K; clock "+clock+patterns(100))
		records := ot.Numbered(`{"v":0,"k":%d}`, 1, groups)
		in.Feed("a", records...)
		for range 3 * 60 { // the host takes nothing for three intervals
			in.Freeze(time.Second)
			if _, err := in.Runner.Tick(nil); err != nil {
				t.Fatal(err)
			}
		}
		if totals := in.Totals(); totals.HeldBytes > maxMemory || totals.Queued == 0 || totals.Queued > groups/2 {
			t.Fatalf("clock %s: %d results wait, and %d bytes are held", clock, totals.Queued, totals.HeldBytes)
		}
		in.Feed("a", records[groups-1])
		in.Wait(2 * time.Minute)
		in.Stop()
		byStamp := map[time.Duration][]ot.Output{}
		for _, result := range in.Take() {
			byStamp[result.Stamp] = append(byStamp[result.Stamp], result)
		}
		first, last := sumOfCounts(t, byStamp[time.Minute]), sumOfCounts(t, byStamp[4*time.Minute])
		if first != groups || last != 1 || len(byStamp[time.Minute]) != groups {
			t.Errorf("clock %s: the first interval has %v in %d results, and the fourth %v", clock, first, len(byStamp[time.Minute]), last)
		}
	}
}

func TestHavingAlertsOnAShareOfErrors(t *testing.T) {
	const errors = "count_key status; pattern1 errors 500 600; count_interval 1s; "
	for options, want := range map[string]string{
		"group_by service; aggregate all; having errors_percentage > 5": "service=pay errors_count=2",
		"having errors_percentage > 5 and errors_count >= 2":            "tag=b errors_count=2",
		"having b_errors_percentage > 5":                                "a_errors_count=1 b_errors_count=2",
	} {
		in := ot.StartAs(t, runner.Output, Definition, errors+options)
		for tag, c := range map[string]struct {
			service string
			errors  int
		}{"a": {"shop", 1}, "b": {"pay", 2}} {
			in.Feed(tag, slices.Repeat([]string{`{"status":503,"service":"` + c.service + `"}`}, c.errors)...)
			in.Feed(tag, slices.Repeat([]string{`{"status":200,"service":"` + c.service + `"}`}, 20-c.errors)...)
		}
		in.Wait(3 * time.Second)
		results := in.Take()
		if len(results) != 1 || in.Totals().FailedHaving == 0 || in.Problems() != "" {
			t.Fatalf("%s: got:\n%s%s", options, ot.Describe(results), in.Problems())
		}
		for pair := range strings.FieldsSeq(want) {
			name, value, _ := strings.Cut(pair, "=")
			if got := fmt.Sprint(results[0].Fields()[name]); got != value {
				t.Errorf("%s: %s is %s, want %s", options, name, got, value)
			}
		}
	}
}

func TestHavingAlertsOnSilence(t *testing.T) {
	in := ot.StartAs(t, runner.Output, Definition, "aggregate all; having count == 0")
	in.Feed("a", `{}`)
	in.Wait(2 * time.Minute)
	expectFields(t, in, "count", "2m0s 0")
}

func TestIntervalRunsOnWhileTheOneBeforeWaitsForTheHost(t *testing.T) {
	var pressure ot.Pressure
	in := ot.StartAs(t, runner.Output, pressure.Apply(Definition), "group_by k; aggregate all; count_interval 10s")
	in.Feed("a", `{"k":1}`, `{"k":2}`)
	pressure.Set(true)
	for range 2 {
		in.Freeze(10 * time.Second)
		in.Feed("a", `{"k":2}`)
	}
	pressure.Set(false)
	in.Wait(10 * time.Second)
	expectFields(t, in, "k count rate", "10s 2 1 0.1", "10s 1 1 0.1", "30s 2 2 0.1", "30s 1 0 0")
}
