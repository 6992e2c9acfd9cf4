package numericcounter

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
	"weir/pkg/series"
)

func startMeter(t *testing.T, options string) *ot.Instance {
	return ot.StartAs(t, runner.Filter, Definition, "metric_name m;"+options)
}

// expectSamples checks the lines of the metric's Prometheus text, comments aside.
func expectSamples(t *testing.T, in *ot.Instance, want ...string) {
	t.Helper()
	got := strings.Split(strings.TrimSpace(string(in.Metric().AppendPrometheus(nil))), "\n")[2:]
	if !slices.Equal(got, want) {
		t.Fatalf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestCounterIsCumulativeAndMakesNoLogResult(t *testing.T) {
	in := startMeter(t, "count_key v; pattern1 ok 0 500; pattern2 error 500; group_by route; weight_key w; keep_input false")
	in.Feed("web", `{"v":200,"route":"/"}`, `{"v":"-","route":"/"}`)
	in.Wait(time.Minute)
	in.Feed("web", `{"v":"503","route":"/","w":2.5}`, `{"v":200,"route":"/"}`, `{"route":"/"}`)
	in.Stop()
	in.Expect(`web {"route":"/"}`)
	expectSamples(t, in, `m_total{route="/",tag="web",range="ok"} 2`, `m_total{route="/",tag="web",range="error"} 2.5`,
		`m_total{route="/",tag="web",range="unmatched"} 1`)
}

func TestNamesAndHelp(t *testing.T) {
	for options, want := range map[string]string{
		`metric_name hits; metric_description Hits \ "all"`:                "# HELP hits_total Hits \\\\ \"all\"\n# TYPE hits_total counter\nhits_total 1\n",
		"metric_name hits_total; group_by service.name":                    "\nhits_total{service_name=\"shop\"} 1\n",
		"metric_name a:b; count_key v; pattern1 x 0; outcast_unmatched on": "counter\na:b_total{range=\"x\"} 1\n",
	} {
		in := ot.Start(t, Definition, "aggregate all;"+options)
		in.Feed("a", `{"v":1,"service.name":"shop"}`)
		if got := string(in.Metric().AppendPrometheus(nil)); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q at its end", options, got, want)
		}
	}
}

func TestValueEqualToABoundCountsInIt(t *testing.T) {
	in := startMeter(t, "count_key v; buckets [0.5, 0.1, 1k, +Inf]; aggregate all; weight_key w; keep_input false")
	in.Feed("a", append(values(`0.1`, `"0.5"`, `0.50001`, `-1`, `1025`, `"-"`, `"x"`), `{"v":1,"w":20}`)...)
	expectSamples(t, in, `m_bucket{le="0.1"} 2`, `m_bucket{le="0.5"} 3`, `m_bucket{le="1024"} 24`, `m_bucket{le="+Inf"} 25`, `m_sum 1045.10001`, `m_count 25`)
	in.Expect(`a {"v":"-"}`, `a {"v":"x"}`)
	if got := in.Totals().Errors; got != 1 {
		t.Errorf("got %d errors, want 1", got)
	}
}

func TestLabelsStayTextAndNoTwoSeriesShareThem(t *testing.T) {
	in := startMeter(t, "group_by k; aggregate all")
	long := strings.Repeat("x", series.MaxTextSize-1)
	for _, value := range []string{`"a\"} 1\nevil{b=\"\\"`, `""`, `null`, `7`, `"7"`, `7.0`, `true`, `{"a":[1]}`, `"nul\u0000"`, `"nul\ufffd"`, `"` + long + `é"`, `"` + long + `ü"`} {
		in.Feed("a", `{"k":`+value+`}`)
	}
	in.FeedChunk("a", append(ot.Chunk(0, `{"k":"nul?"}`)[:len(ot.Chunk(0, `{"k":"nul?"}`))-1], 0xff))
	expectSamples(t, in, `m_total{k="a\"} 1\nevil{b=\"\\"} 1`, `m_total 2`, `m_total{k="7"} 3`, `m_total{k="true"} 1`,
		`m_total{k="{\"a\":[1]}"} 1`, "m_total{k=\"nul\ufffd\"} 3", `m_total{k="`+long+`"} 2`)
}

func TestSeriesAreBoundedAndExpire(t *testing.T) {
	in := startMeter(t, "group_by k; max_keys 2; metric_ttl 1m")
	in.Feed("a", ot.Numbered(`{"k":%d}`, 1, 5)...)
	expectSamples(t, in, `m_total{k="1",tag="a"} 1`, `m_total{k="2",tag="a"} 1`, `m_total{overflow="true"} 3`)
	in.Wait(59 * time.Second)
	in.Feed("a", `{"k":2}`)
	in.Wait(2 * time.Second)
	in.Feed("a", `{"k":5}`)
	expectSamples(t, in, `m_total{k="2",tag="a"} 2`, `m_total{k="5",tag="a"} 1`)
	in.Wait(61 * time.Second)
	expectSamples(t, in)
	if held := in.Totals().HeldBytes; held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

func TestMetricNeverHasMoreSeriesThanFluentBitReads(t *testing.T) {
	in := startMeter(t, "count_key v; group_by k"+patterns(100))
	in.Feed("a", ot.Numbered(`{"v":0,"k":%d}`, 1, 1000)...)
	all, total := in.Metric().Series, 0.0
	for _, s := range all {
		total += s.Value
	}
	if len(all) > series.MaxSeries || len(all) < series.MaxSeries-101 || total != 1000 || !strings.Contains(in.Problems(), "65535") {
		t.Errorf("got %d series that count %v, and %q", len(all), total, in.Problems())
	}
}

func TestTotalsAndStartTimesContinueOverARestart(t *testing.T) {
	for _, kind := range []string{"pattern1 x 0", "buckets 1 10", "buckets exponential"} {
		restarted := startMeter(t, "count_key v; group_by k; max_keys 2;"+kind+ot.StoreOption(t))
		steady := startMeter(t, "count_key v; group_by k; max_keys 2;"+kind)
		for round := range 3 {
			for _, in := range []*ot.Instance{restarted, steady} {
				in.Feed("a", ot.Numbered(fmt.Sprintf(`{"k":%%[1]d,"v":%%[1]de%d}`, round*30), -1, 2)...)
			}
			restarted.Restart(time.Second)
			steady.Wait(time.Second)
		}
		dialect := series.Dialect{StartTimes: true}
		if got, want := restarted.Metric(), steady.Metric(); string(got.AppendCMetrics(nil, dialect)) != string(want.AppendCMetrics(nil, dialect)) {
			t.Errorf("%s: got:\n%swant:\n%s", kind, got.AppendPrometheus(nil), want.AppendPrometheus(nil))
		}
	}
}

func TestExponentialBucketsFollowOpenTelemetry(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []float64{1, 3, 30, 200} {
		in := startMeter(t, "count_key v; buckets exponential; aggregate all")
		samples := []float64{0, 0, 1, 2, 0.5, -4, 1024}
		for range 2000 {
			samples = append(samples, math.Exp(max(-700, min(spread*random.NormFloat64(), 700)))*[]float64{-1, 1, 1}[random.IntN(3)])
		}
		for _, value := range samples {
			in.Feed("a", fmt.Sprintf(`{"v":%g}`, value))
		}
		got := in.Metric().Series[0].Exponential
		if spread <= 3 && got.Scale != finestScale || len(got.Positive.Counts)+len(got.Negative.Counts) > widestSpan || got.Zero != 2 {
			t.Fatalf("spread %v: got %+v", spread, got)
		}
		for _, value := range samples[2:] {
			span := got.Positive
			if value < 0 {
				span = got.Negative
			}
			span.Counts[int(math.Ceil(math.Ldexp(math.Log2(math.Abs(value)), got.Scale)))-1-span.Offset]--
		}
		if left := slices.Max(slices.Concat(got.Positive.Counts, got.Negative.Counts)); left != 0 {
			t.Errorf("spread %v: a bucket is wrong by %d", spread, int64(left))
		}
	}
}

func TestMaxMemoryCostsExponentialHistogramsResolutionButNoCount(t *testing.T) {
	in := startMeter(t, "count_key v; buckets exponential; group_by k; max_memory 16K")
	for n := range 5000 {
		in.Feed("a", fmt.Sprintf(`{"k":%d,"v":%g}`, n%31, math.Pow(1.05, float64(n%700))))
		if held := in.Totals().HeldBytes; held > 16<<10 {
			t.Fatalf("%d bytes are held", held)
		}
	}
	total := uint64(0)
	for _, s := range in.Metric().Series {
		for _, count := range s.Exponential.Positive.Counts {
			total += count
		}
	}
	if total != 5000 || !strings.Contains(in.Problems(), "wider buckets") {
		t.Errorf("%d of 5000 were counted, with %q", total, in.Problems())
	}
}

func TestWrongMetricOptionsStopTheStart(t *testing.T) {
	const named, histogram = "metric_name m; ", "metric_name m; count_key v; buckets "
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"metric_name http-requests":             "is not a name that Prometheus accepts",
		"metric_name 5xx":                       "is not a name that Prometheus accepts",
		"metric_name __m":                       "is not a name that Prometheus accepts",
		named + "group_by user-agent":           `"user-agent" is not a label name that Prometheus accepts`,
		named + "group_by __name__":             "is not a label name",
		named + "group_by tag":                  `two labels called "tag"`,
		named + "group_by a.b a_b":              `two labels called "a_b"`,
		histogram + "1; group_by le":            `two labels called "le"`,
		named + "count_key v; summary on":       "set buckets",
		named + "count_key v; quantiles 0.5":    "set buckets",
		named + "buckets 1":                     "option count_key: is required",
		named + "tag $TAG.m":                    "cannot use $TAG with metric_name",
		named + "having count > 1":              "tests log results",
		named + "output_per_tag on":             "remove output_per_tag",
		histogram + "1; pattern1 a 0":           "patterns are set too",
		histogram + "100ms":                     `"100ms" is not a bound`,
		histogram + "0,1 0,5":                   "write fractions with a point",
		histogram + "exponential 1":             `"exponential" is not a bound`,
		histogram + "+Inf":                      "needs a bound below +Inf",
		"count_key v; buckets 1":                "needs metric_name",
		named + "metric_description " + tooLong: "at most 1024 bytes",
	})
	ot.Refuses(t, runner.Output, Definition, map[string]string{named: `option metric_name "m": an output cannot make metrics`})
}

var tooLong = strings.Repeat("x", series.MaxTextSize+1)

func TestMeterDoesNotAllocate(t *testing.T) {
	ot.CheckNoAllocation(t, Definition, "metric_name m; group_by status",
		"metric_name m; count_key duration; buckets 0.1 1 10; group_by client; max_keys 1000",
		"metric_name m; count_key size; buckets exponential; keep_input false")
}

func TestTheSumOfAFieldLeavesOutRecordsWithoutANumber(t *testing.T) {
	in := startMeter(t, "aggregate all; weight_key bytes; condition bytes >= 0")
	in.Feed("web", `{"bytes":"-"}`, `{"bytes":"100"}`, `{}`)
	expectSamples(t, in, "m_total 100")
}

func TestANewSeriesIsZeroUntilItCanHaveBeenSampled(t *testing.T) {
	in := startMeter(t, "aggregate all; group_by k; metric_ttl 1s; count_key v; buckets 1"+ot.StoreOption(t))
	expect := func(want string) {
		t.Helper()
		var got []string
		metric := in.MetricAfter(15 * time.Second)
		for _, s := range cmp.Or(metric.Zeroed(true), metric).Series {
			got = append(got, fmt.Sprint(s.Labels, s.Buckets, s.Value))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("at %v: got %q, want %q", in.Now(), got, want)
		}
	}
	in.Feed("a", `{"k":"old","v":2}`)
	in.Restart(0)
	in.Feed("a", `{"k":"new","v":1}`, `{"k":"new","v":3}`)
	expect("[old] [0 1] 2, [new] [0 0] 0")
	in.Wait(14 * time.Second)
	expect("[new] [0 0] 0")
	in.Wait(time.Second)
	expect("[new] [1 2] 4")
	in.Wait(2 * time.Second)
	expect("")
}

func TestAGaugeHasTheLastNumber(t *testing.T) {
	in := startMeter(t, "metric_type gauge; count_key depth; group_by q; aggregate all"+ot.StoreOption(t))
	in.Feed("a", `{"q":"a","depth":9}`, `{"q":"b","depth":"-2.5"}`, `{"q":"a","depth":4}`, `{"q":"a","depth":"-"}`, `{"q":"c"}`)
	if first := in.MetricAfter(time.Minute); first.Kind != series.Gauge || first.Zeroed(true) != nil {
		t.Errorf("got %+v", first)
	}
	in.Restart(0)
	expectSamples(t, in, `m{q="a"} 4`, `m{q="b"} -2.5`)
}

func TestAGaugeOfDistinctValuesFollowsTheIntervals(t *testing.T) {
	in := startMeter(t, "distinct_key u; aggregate all"+ot.StoreOption(t))
	for _, step := range []struct{ values, want int }{{5, 5}, {2, 5}, {3, 3}, {0, 3}, {0, 0}, {1, 1}} {
		in.Feed("a", append(ot.Numbered(`{"u":%d}`, 1, step.values), ot.Numbered(`{"u":"%d"}`, 1, step.values)...)...)
		in.Restart(0)
		expectSamples(t, in, fmt.Sprint("m ", step.want))
		in.Wait(time.Minute)
	}
}

func TestOptionsThatMakeNoMetricAreRefused(t *testing.T) {
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"metric_name m; top 3":                               "topk",
		"metric_name m; silent_after 1m":                     "a filter of its own",
		"metric_name m; metric_type gauge":                   "the last value of count_key",
		"metric_name m; metric_type histogram; count_key v":  "needs buckets",
		"metric_name m; metric_type counter; distinct_key u": "a gauge of different values",
		"metric_type gauge; count_key v":                     "needs metric_name",
		"metric_name m; count_key v; buckets 0.1 30 1m 5m":   "not minutes",
		"metric_name m; count_key v; buckets [100m, 500m]":   "not minutes",
		"top 3; aggregate all":                               "set group_by",
		"top 3; group_by other":                              `two fields called "other"`,
	})
	ot.Warns(t, Definition, map[string]string{
		"metric_name m; count_key v; buckets 512k 1m": "", "metric_name m; count_key v; buckets 1M 5M": "",
		"count_key v; pattern1 slow 30 1m": "a bound of a pattern ends in m; " + megaOrMinutes,
	})
}
