package numericcounter

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestSuite(t *testing.T) {
	for _, options := range []string{"pattern1 a 0", "quantiles 0.5; clock event"} {
		t.Run(options, func(t *testing.T) {
			ot.Suite(t, ot.Subject{Definition: Definition, Options: "count_key n; group_by k; " + options})
		})
	}
}

func TestFluentdCases(t *testing.T) {
	ot.FluentdCases(t, Definition, func(t *testing.T, in *ot.Instance, want []ot.Output) {
		in.Take()
		in.Wait(time.Minute)
		got := in.Take()
		if len(got) != len(want) {
			t.Fatalf("got:\n%swant:\n%s", ot.Describe(got), ot.Describe(want))
		}
		for i := range want {
			fields := want[i].Fields()
			for name, cut := range fields {
				if stem, isRate := strings.CutSuffix(name, "_rate"); isRate {
					// Fluentd cuts a rate to two decimals.
					rate := fields[stem+"_count"].(float64) / 60
					fields[name] = rate
					if math.Abs(rate-cut.(float64)-0.005) > 0.005001 {
						t.Errorf("%s is %v, which cannot be cut to %v", name, rate, cut)
					}
				}
			}
			if got[i].Tag != want[i].Tag || !sameFigures(got[i].Fields(), fields) {
				t.Errorf("got:\n%v\nwant:\n%v", got[i], want[i])
			}
		}
	})
}

// start starts a counter of the field v, from which only results leave.
func start(t *testing.T, options string) *ot.Instance {
	return ot.StartAs(t, runner.Output, Definition, "count_key v;"+options)
}

// expectFields checks, of each result, the stamp and the named fields.
func expectFields(t *testing.T, in *ot.Instance, names string, want ...string) {
	t.Helper()
	var got []string
	for _, o := range in.Take() {
		line := o.Stamp.String()
		for name := range strings.FieldsSeq(names) {
			line += fmt.Sprint(" ", o.Fields()[name])
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("stamp and %s:\ngot  %q\nwant %q", names, got, want)
	}
}

func values(values ...string) (bodies []string) {
	for _, value := range values {
		bodies = append(bodies, `{"v":`+value+`}`)
	}
	return bodies
}

func TestTextThatIsNoNumberIsUnmatchedAndMissingIsNotCounted(t *testing.T) {
	in := start(t, "pattern1 low 0 100; pattern2 high 100; count_interval 2s")
	in.Feed("a", append(values(`5`, `"100"`, `"x"`, `null`, `-1`), `{}`)...)
	in.Wait(2 * time.Second)
	in.Expect(`numcount {"a_low_count":1,"a_low_rate":0.5,"a_low_percentage":25.0,"a_high_count":1,"a_high_rate":0.5,"a_high_percentage":25.0,` +
		`"a_unmatched_count":2,"a_unmatched_rate":1.0,"a_unmatched_percentage":50.0}`)
	if in.Totals().Errors != 1 || !strings.Contains(in.Problems(), `field "v" is not a number`) {
		t.Errorf("got %d errors: %q", in.Totals().Errors, in.Problems())
	}
}

func TestFirstMatchingRangeWins(t *testing.T) {
	in := start(t, "aggregate all; pattern1 cold -1.5 0; pattern2 small -9 1.5k; patternZ large 1K")
	in.Feed("a", values(`-1.5`, `0`, `-2`, `1535.9`, `" 1.536e3 "`, `18446744073709551615`, `-10`, `"12ms"`, `"1,5"`, `[1]`)...)
	in.Stop()
	expectFields(t, in, "cold_count small_count large_count unmatched_count", "0s 1 3 2 4")
}

func TestOutcastUnmatchedLeavesThemOutOfPercentages(t *testing.T) {
	in := start(t, "aggregate all; pattern1 a 0; outcast_unmatched true; output_messages true; count_interval 1s; tag out")
	in.Feed("a", values(`1`, `-1`)...)
	in.Wait(time.Second)
	in.Feed("a", values(`-1`)...)
	in.Wait(time.Second)
	in.Expect(`out {"a_count":1,"a_rate":1.0,"a_percentage":100.0,"unmatched_count":1,"unmatched_rate":1.0,"messages":2}`,
		`out {"a_count":0,"a_rate":0.0,"unmatched_count":1,"unmatched_rate":1.0,"messages":1}`)
}

func TestOutputPerTagCountsEqualTagsTogether(t *testing.T) {
	for aggregate, want := range map[string]string{"tag": "n.a 2,n.b 1,", "all": "n.all 3,"} {
		in := start(t, "pattern1 x 0; output_per_tag true; tag_prefix n; input_tag_remove_prefix in; aggregate "+aggregate)
		for _, tag := range []string{"in.a", "a", "b"} {
			in.Feed(tag, `{"v":1}`)
		}
		in.Stop()
		got := ""
		for _, o := range in.Take() {
			got += fmt.Sprint(o.Tag, " ", o.Fields()["x_count"], ",")
		}
		if got != want {
			t.Errorf("aggregate %s: got %q, want %q", aggregate, got, want)
		}
	}
}

func TestKeepInputFalseAbsorbsOnlyWhatIsCounted(t *testing.T) {
	in := ot.Start(t, Definition, "count_key v; pattern1 a 0; keep_input false")
	in.Feed("a", `{"v":1}`, `{"v":"-"}`, `{"w":1}`)
	in.Expect(`a {"w":1}`)
}

func TestGroupsShowTheirValuesAndSummary(t *testing.T) {
	in := start(t, "summary true; group_by $.req.route, method; weight_key w; count_interval 1s")
	in.Feed("a", `{"v":1,"req":{"route":"/"},"w":3}`, `{"v":5,"req":{"route":"/"}}`, `{"v":"-","method":"GET"}`)
	in.Wait(time.Second)
	in.Expect(`numcount {"route":"/","method":null,"tag":"a","count":4,"rate":4.0,"sum":8.0,"min":1.0,"max":5.0,"mean":2.0}`,
		`numcount {"route":null,"method":"GET","tag":"a","count":1,"rate":1.0}`)
}

func TestIntervalsEndOnMultiplesOfTheirLength(t *testing.T) {
	for options, want := range map[string]string{"": "1m0s", "unit minute": "1m0s", "unit hour": "1h0m0s", "unit day": "24h0m0s", "count_interval 45": "45s"} {
		in := start(t, "pattern1 x 0;"+options)
		in.Freeze(7 * time.Second)
		in.Restart(0)
		in.Feed("a", `{"v":1}`)
		length, _ := time.ParseDuration(want)
		in.Freeze(length - in.Now() - 1)
		in.Tick()
		in.Expect()
		in.Wait(1)
		expectFields(t, in, "a_x_rate", fmt.Sprint(want, " ", 1/(length.Seconds()-7)))
	}
}

func TestSilenceIsReportedOnceForATagAndAlwaysForAll(t *testing.T) {
	byTag, all := start(t, "pattern1 x 0"), start(t, "pattern1 x 0; aggregate all")
	for _, in := range []*ot.Instance{byTag, all} {
		in.Feed("a", `{"v":1}`)
		in.Wait(3*time.Minute + time.Second)
		in.Stop()
	}
	expectFields(t, byTag, "a_x_count a_x_percentage", "1m0s 1 100", "2m0s 0 <nil>")
	expectFields(t, all, "x_count", "1m0s 1", "2m0s 0", "3m0s 0")
}

func TestStopReportsThePartOfAnInterval(t *testing.T) {
	in := start(t, "pattern1 x 0; unit hour")
	in.Feed("a", `{"v":1}`)
	in.Wait(4 * time.Second)
	in.Stop()
	expectFields(t, in, "a_x_rate", "4s 0.25")
}

func TestRatesUseTheTimeThatReallyPassedInAFreeze(t *testing.T) {
	in := start(t, "pattern1 x 0; aggregate all; count_interval 1s")
	in.Feed("a", ot.Numbered(`{"v":%d}`, 1, 10)...)
	in.Wait(500 * time.Millisecond)
	in.Freeze(3 * time.Second)
	in.Feed("a", ot.Numbered(`{"v":%d}`, 1, 30)...)
	in.Wait(500 * time.Millisecond)
	expectFields(t, in, "x_count x_rate", "1s 10 10", "4s 30 10")
}

func TestFieldThatStopsComingWarns(t *testing.T) {
	in := start(t, "pattern1 x 0")
	in.Feed("a", `{"w":1}`, `{"v":1}`)
	in.Wait(2 * time.Minute)
	if in.Problems() != "" {
		t.Fatalf("got %q", in.Problems())
	}
	in.Feed("a", `{"w":1}`)
	in.Wait(time.Minute)
	if !strings.Contains(in.Problems(), `no record of a whole interval had the field "v"`) {
		t.Errorf("got %q", in.Problems())
	}
}

func TestGroupsPastTheLimitOverflowUntilOneIsSilent(t *testing.T) {
	in := start(t, "pattern1 x 0; aggregate all; group_by v; max_keys 2")
	in.Feed("a", values(`1`, `2`, `3`, `4`, `1`)...)
	in.Wait(time.Minute)
	expectFields(t, in, "v x_count overflow", "1m0s 1 2 <nil>", "1m0s 2 1 <nil>", "1m0s <nil> 2 true")
	in.Feed("a", values(`1`, `5`)...)
	in.Wait(time.Minute)
	expectFields(t, in, "v x_count", "2m0s 1 1", "2m0s 5 1")
}

func TestCountsContinueOverARestart(t *testing.T) {
	in := start(t, "pattern1 x 0"+ot.StoreOption(t))
	in.Feed("a", values(`1`, `1`)...)
	in.Restart(30 * time.Second)
	in.Feed("a", `{"v":1}`)
	in.Feed("b", `{"v":1}`)
	in.Wait(30 * time.Second)
	expectFields(t, in, "a_x_count b_x_count a_x_rate", "1m0s 3 1 0.1")
}

func TestIntervalThatEndedWhileStoppedIsReportedOnce(t *testing.T) {
	in := start(t, "pattern1 x 0; aggregate all"+ot.StoreOption(t))
	in.Feed("a", `{"v":1}`)
	in.Wait(10 * time.Second)
	in.Restart(time.Hour)
	in.Tick()
	in.Restart(0)
	in.Tick()
	expectFields(t, in, "x_count x_rate", "1m0s 1 0.1")
}

func TestEveryKindOfHeaderGivesItsEventTime(t *testing.T) {
	in := start(t, "pattern1 x 0; clock event")
	for _, header := range ot.Headers(-90 * time.Second) {
		in.FeedChunk("a", slices.Concat(header, ot.Pack(`{"v":1}`)))
	}
	in.Stop()
	expectFields(t, in, "a_x_count", "-1m0s 6")
}

func TestStrayDatesAreCountedWithoutEmptyIntervals(t *testing.T) {
	year1970 := (ot.Unix(0) + time.Minute).String()
	for clock, want := range map[string][]string{
		"arrival": {"1m0s 3", "2m0s 0"},
		"event":   {year1970 + " 1", "1m0s 1", "10m0s 1"},
	} {
		in := start(t, "pattern1 x 0; clock "+clock)
		for _, stamp := range []time.Duration{0, ot.Unix(0), ot.Unix(4070908800)} {
			in.FeedAt(stamp, "a", `{"v":1}`)
		}
		in.Wait(10 * time.Minute)
		in.Stop()
		expectFields(t, in, "a_x_count", want...)
	}
}

func TestLateRecordsDelayAnIntervalOrGiveAnotherResult(t *testing.T) {
	in := start(t, "pattern1 x 0; clock event; lateness 10s")
	in.Wait(55 * time.Second)
	in.FeedAt(0, "a", `{"v":1}`)
	in.Wait(9 * time.Second)
	in.FeedAt(0, "a", `{"v":1}`)
	in.Wait(9 * time.Second)
	in.Expect()
	in.Wait(time.Second)
	in.FeedAt(0, "a", `{"v":1}`)
	in.Wait(10 * time.Second)
	expectFields(t, in, "a_x_count", "1m0s 2", "1m0s 1")
}

func TestLimitsLoseNoCount(t *testing.T) {
	for _, limit := range []string{"max_keys 10", "max_memory 4K"} {
		for _, grouping := range []string{"aggregate all", "group_by k"} {
			for _, clock := range []string{"arrival", "event"} {
				in := start(t, fmt.Sprintf("quantiles 0.5; output_messages true; clock %s; %s; %s", clock, grouping, limit))
				in.Feed("a", `{"v":1}`)
				for n := range 2000 {
					in.FeedAt(time.Duration(n%200-100)*time.Minute, "a", fmt.Sprintf(`{"v":1e%d,"k":%d}`, n%300, n%30))
					if held := in.Totals().HeldBytes; held > 4<<10 && limit == "max_memory 4K" || held > 16<<10 {
						t.Fatalf("%s, %s, clock %s: %d bytes are held", limit, grouping, clock, held)
					}
				}
				in.Stop()
				total := 0.0
				for _, o := range in.Take() {
					total += o.Fields()["messages"].(float64)
				}
				if total != 2001 {
					t.Errorf("%s, %s, clock %s: %v of 2001 were counted", limit, grouping, clock, total)
				}
			}
		}
	}
}

const fourRanges = "count_key size; pattern1 tiny 0 1k; pattern2 small 1k 64k; pattern3 medium 64k 1m; pattern4 large 1m"

func TestNoAllocation(t *testing.T) {
	ot.CheckNoAllocation(t, Definition, fourRanges,
		fourRanges+"; group_by client; summary true; keep_input false; max_keys 1000",
		"count_key duration; quantiles 0.5 0.99; group_by status; weight_key size; clock event; condition status < 500")
}

func BenchmarkFourRanges(b *testing.B) { ot.Benchmark(b, Definition, fourRanges) }

func BenchmarkGroupedQuantiles(b *testing.B) {
	ot.Benchmark(b, Definition, "count_key duration; group_by client; quantiles 0.5 0.99; summary true")
}

func BenchmarkEventTime(b *testing.B) { ot.Benchmark(b, Definition, fourRanges+"; clock event") }

func BenchmarkHistogram(b *testing.B) {
	ot.Benchmark(b, Definition, "metric_name m; count_key duration; group_by client; buckets 0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10")
}

func BenchmarkExponentialHistogram(b *testing.B) {
	ot.Benchmark(b, Definition, "metric_name m; count_key duration; group_by status; buckets exponential")
}

func TestHavingOnALatePartIsWarnedOf(t *testing.T) {
	in := ot.Start(t, Definition, "clock event; having count >= 2")
	for _, stamp := range []time.Duration{-time.Hour, -2 * time.Hour, -time.Hour} {
		if in.Problems() != "" {
			t.Fatalf("logged %q", in.Problems())
		}
		in.FeedAt(stamp, "a", `{}`)
		in.Wait(10 * time.Second)
	}
	if !strings.Contains(in.Problems(), "raise lateness") {
		t.Errorf("logged %q", in.Problems())
	}
}
