package sampling

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestFluentdCases(t *testing.T) {
	ot.FluentdCases(t, Definition, func(t *testing.T, in *ot.Instance, want []ot.Output) {
		got := in.Take()
		if !slices.EqualFunc(got, want, func(a, b ot.Output) bool { return a.Tag == b.Tag && reflect.DeepEqual(a.Fields(), b.Fields()) }) {
			t.Errorf("got:\n%swant:\n%s", ot.Describe(got), ot.Describe(want))
		}
	})
}

func numbered(first, last int) []string { return ot.Numbered(`{"n":%d}`, first, last) }

func TestEveryNthOfEachUnitPasses(t *testing.T) {
	for unit, want := range map[string][]string{
		"tag":     {`a {"u":2}`, `b {"u":2,"tag":1}`},
		"ALL":     {`a {"u":2}`, `b {"u":"1"}`, `b {"tag":1}`},
		"u":       {`b {"u":"1"}`, `b {"u":2,"tag":1}`, `b {"tag":1}`},
		"$.tag":   {`a {"u":2}`, `b {"u":"1"}`, `b {"tag":1}`},
		`"u"`:     {`b {"u":"1"}`, `b {"u":2,"tag":1}`, `b {"tag":1}`},
		"$u['x']": {`a {"u":2}`, `b {"u":"1"}`, `b {"tag":1}`},
	} {
		t.Run(unit, func(t *testing.T) {
			in := ot.Start(t, Definition, "interval 2; pick last; sample_unit "+unit)
			in.Feed("a", `{"u":1}`, `{"u":2}`, `{}`)
			in.Feed("b", `{"u":"1"}`, `{"u":2,"tag":1}`, `{"tag":1}`)
			in.Expect(want...)
		})
	}
}

func TestUnitMayBeAListOfFields(t *testing.T) {
	const x, y, z = `{"pod":"x","level":"info"}`, `{"pod":"x","level":"warn"}`, `{"pod":"z","level":"info"}`
	for unit, want := range map[string][]string{
		"pod,level":              {"b " + x},
		"pod level":              {"b " + x},
		"pod, $level":            {"b " + x},
		`"pod, level"`:           {"b " + x},
		"pod; sample_unit level": {"b " + x},
		"pod":                    {"a " + y},
		"TAG, level":             {"b " + x},
		"$TAG pod":               {"a " + y},
		"tag pod level":          nil,
	} {
		t.Run(unit, func(t *testing.T) {
			in := ot.Start(t, Definition, "interval 2; sample_unit "+unit)
			in.Feed("a", x, y)
			in.Feed("b", z, x)
			in.Stop()
			in.Expect(want...)
			if problems := in.Problems(); problems != "" {
				t.Error(problems)
			}
		})
	}
}

func TestUnitsWithoutAValueAreOne(t *testing.T) {
	in := ot.Start(t, Definition, "interval 4; sample_unit u")
	in.Feed("a", `{}`, `{"u":""}`, `{"u":"0000000000000000"}`, `{"u":"-"}`)
	in.Expect(`a {"u":"-"}`)
}

func TestStatisticsSayWhyRecordsPassed(t *testing.T) {
	in := ot.Start(t, Definition, holding)
	in.Feed("a", `{"id":"req-1"}`, `{"id":"req-1","failed":true}`, `{"failed":true}`, `{"id":"a"}`, `{}`, `{}`)
	in.Feed("a", slices.Repeat([]string{`{"id":"req-3"}`}, 4)...)
	in.Wait(6 * time.Second)
	in.Feed("a", `{"id":"a"}`, `{"id":"a"}`)
	in.Stop()
	s := in.Totals()
	if got := []int64{s.PassedByKeep, s.PassedByHash, s.PassedByCount, s.PassedByLimit, s.MissingKey, s.Passed}; !slices.Equal(got, []int64{3, 4, 1, 2, 3, 10}) {
		t.Errorf("got %+v", s)
	}
}

func TestAnyValueOfTheUnitFieldIsAUnit(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1; sample_unit $.u")
	in.Feed("a", `{}`, `{"u":7}`, `{"u":null}`, `{"u":["x"]}`)
	in.Expect(`a {}`, `a {"u":7}`, `a {"u":null}`, `a {"u":["x"]}`)
}

func TestMinimumRatePassesTheFirstOfEachMinute(t *testing.T) {
	in := ot.Start(t, Definition, "interval 5; pick last; minimum_rate_per_min 3")
	in.Wait(30 * time.Second)
	in.Feed("a", numbered(1, 10)...)
	in.Expect(`a {"n":1}`, `a {"n":2}`, `a {"n":3}`, `a {"n":5}`, `a {"n":10}`)
	in.Wait(59 * time.Second)
	in.Feed("a", numbered(11, 11)...)
	in.Wait(time.Second)
	in.Feed("a", numbered(12, 16)...)
	in.Expect(`a {"n":12}`, `a {"n":13}`, `a {"n":14}`, `a {"n":15}`)
}

func TestPrefixesRetag(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1; remove_prefix in; add_prefix out.")
	for _, tag := range []string{"in.a", "input.a", "in"} {
		in.Feed(tag, `{}`)
	}
	in.Expect(`out.a {}`, `out.input.a {}`, `out.in {}`)
}

func TestKeepInputSendsAllOnBesideTheSample(t *testing.T) {
	in := ot.Start(t, Definition, "interval 2; remove_prefix in; keep_input true")
	in.Feed("in.a", numbered(1, 2)...)
	in.Feed("b", numbered(3, 4)...)
	in.Expect(`in.a {"n":1}`, `in.a {"n":2}`, `a {"n":2}`, `b {"n":3}`, `b {"n":4}`)
}

func TestKeptRecordsPassUncounted(t *testing.T) {
	in := ot.Start(t, Definition, "interval 2; pick last; keep n == 2; rate_key w")
	in.Feed("a", numbered(1, 4)...)
	in.Expect(`a {"n":2,"w":1}`, `a {"n":3,"w":2}`)
}

func TestWeightsCarryThroughTwoSamplers(t *testing.T) {
	in := ot.Start(t, Definition, "interval 3; pick last; rate_key w; hash_key id")
	in.Feed("a", `{"w":10}`, `{"w":"heavy"}`, `{"w":"2.5","n":3}`, `{"id":"req-3"}`, `{"id":"req-3","w":8}`)
	in.Expect(`a {"n":3,"w":13.5}`, `a {"id":"req-3","w":3}`, `a {"id":"req-3","w":8}`)
	if in.Totals().Errors != 1 || !strings.Contains(in.Problems(), `field "w" is not a number`) {
		t.Errorf("the bad weight was not reported: %q", in.Problems())
	}
}

func TestWeightReplacesANullOfItsName(t *testing.T) {
	for _, options := range []string{"interval 1", "interval 1; hash_key id; keep failed; hold 1s"} {
		in := ot.Start(t, Definition, options+"; rate_key w")
		in.Feed("a", `{"w":null,"id":1}`, `{"id":1}`)
		in.Stop()
		in.Expect(`a {"id":1,"w":1}`, `a {"id":1,"w":1}`)
	}
}

func TestRecordsWithoutARequestAreSampledByCount(t *testing.T) {
	in := ot.Start(t, Definition, "interval 4; hash_key id")
	in.Feed("a", `{}`, `{"id":""}`, `{"id":null}`, `{"id":"-"}`)
	in.Expect(`a {"id":"-"}`)
}

func TestUnitsPastTheLimitShareACountUntilOneIsIdle(t *testing.T) {
	in := ot.Start(t, Definition, "interval 2; sample_unit u; max_keys 1")
	in.Feed("a", `{"u":1}`, `{"u":2}`, `{"u":3}`, `{"u":4}`)
	in.Expect(`a {"u":3}`)
	in.Wait(10*time.Minute + time.Second)
	in.Feed("a", `{"u":5}`, `{"u":5,"n":2}`)
	in.Expect(`a {"u":5,"n":2}`)
}

func TestUnitsStayWithinMaxMemory(t *testing.T) {
	in := ot.Start(t, Definition, "interval 2; sample_unit n; max_memory 8K")
	in.Feed("a", numbered(1, 1000)...)
	if in.Totals().HeldBytes > 8<<10 || in.Totals().Passed < 480 {
		t.Errorf("got %+v", in.Totals())
	}
}

func TestOutputFormDeliversOnlyWhatPasses(t *testing.T) {
	in := ot.StartAs(t, runner.Output, Definition, "interval 2; pick last; when n > 1")
	in.Feed("a", numbered(1, 4)...)
	in.Expect(`a {"n":3}`)
}

func TestProcessorHoldsNothingUnderABudget(t *testing.T) {
	in := ot.StartAs(t, runner.OutputProcessor, Definition, "interval 1; max_rate_per_min 1; rate_key w")
	in.Feed("a", numbered(1, 3)...)
	in.Freeze(time.Minute)
	in.Feed("a", numbered(4, 4)...)
	in.Expect(`a {"n":1,"w":1}`, `a {"n":4,"w":3}`)
}

const holding = "interval 2; hash_key id; keep failed == true; hold 5s"

func TestWhatPassesKeepsItsHeaderAndGroup(t *testing.T) {
	for _, options := range []string{"interval 2; pick last", "interval 2; pick last; add_prefix s; rate_key w", holding} {
		for name, header := range ot.Headers(time.Hour) {
			var chunk []byte
			for _, id := range []string{"req-1", "req-3", "req-1", "req-3"} {
				chunk = slices.Concat(chunk, header, ot.Pack(fmt.Sprintf(`{"id":%q}`, id)))
			}
			chunk, marker := ot.InGroup(`{"service":"shop"}`, chunk)
			in := ot.StartAs(t, runner.Filter, Definition, options)
			in.FeedChunk("a", chunk)
			in.Wait(6 * time.Second)
			got := in.Take()
			if len(got) != 2 || in.Totals().In != 4 || slices.ContainsFunc(got, func(o ot.Output) bool {
				return o.Group != marker || !strings.HasPrefix(o.Raw, string(header)) || o.Fields()["id"] != "req-3"
			}) {
				t.Errorf("%s, %s header: got %v", options, name, got)
			}
		}
	}
}

func TestNoAllocation(t *testing.T) {
	ot.CheckNoAllocation(t, Definition,
		"interval 10",
		"interval 10; sample_unit client; minimum_rate_per_min 2; add_prefix s; keep_input true; rate_key w",
		"interval 10; hash_key request; keep status >= 500; rate_key w",
		"interval 10; hash_key request; keep status >= 500 && size > 1000000; hold 4ms; rate_key w",
		"interval 1; sample_unit client; max_rate_per_min 5; rate_key w",
		"deduplicate 1m; reason_key why; dropped_tag gone.$TAG",
		"budget_per_min 1M; share_by client; rate_key w; keep status >= 500; keep_before 2; keep_after 1",
		"budget_per_min 1M; hash_key request; keep status >= 500 && size > 1000000; hold 4ms; rate_key w")
}

func BenchmarkBudget(b *testing.B) { ot.Benchmark(b, Definition, "budget_per_min 10M; rate_key w") }

func BenchmarkDeduplicate(b *testing.B) { ot.Benchmark(b, Definition, "deduplicate 1m") }

func BenchmarkOneInTen(b *testing.B) { ot.Benchmark(b, Definition, "interval 10") }

func BenchmarkTailSampling(b *testing.B) {
	ot.Benchmark(b, Definition, "interval 10; hash_key request; keep status >= 500 && size > 1000000; hold 4ms; rate_key w")
}

func BenchmarkRateLimit(b *testing.B) {
	ot.Benchmark(b, Definition, "interval 1; sample_unit client; max_rate_per_min 5; rate_key w")
}
