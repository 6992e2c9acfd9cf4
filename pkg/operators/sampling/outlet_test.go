package sampling

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

// everyWay returns options that use each way to decide, alone and together.
func everyWay(t *testing.T) (all []string) {
	const holds = "; hash_key id; keep bad; hold 3s"
	rules := rulesOption(t, someRules)
	for _, options := range []string{
		"interval 7", "interval 2.5; minimum_rate_per_min 5", "interval 3; hash_key id", "interval 3" + holds, rules, rules + holds,
		"max_rate_per_min 40; sample_unit k", "max_bytes_per_min 2K", "deduplicate 20s", "deduplicate 20s; max_keys 3",
		"budget_per_min 8K; share_by k", "budget_per_min 8K; max_keys 2", "budget_per_min 8K; sample_unit k; max_memory 24K", "budget_per_min 8K" + holds,
		"deduplicate 2s; max_rate_per_min 60; budget_per_min 4K; keep bad; " + rules,
		"deduplicate 5s; budget_per_min 4K; keep bad; keep_before 3; keep_after 2", "interval 9; keep bad; keep_before 3; add_prefix s",
	} {
		all = append(all, options, options+"; rate_key w")
	}
	return all
}

// mixed feeds some minutes of records, of which a few are late, and returns them by number.
func mixed(in *ot.Instance, seed uint64) (fed []string) {
	random := rand.New(rand.NewPCG(seed, 5))
	for range 400 {
		var bodies []string
		for range 1 + random.IntN(12) {
			n := len(fed) + len(bodies)
			bodies = append(bodies, fmt.Sprintf(`{"n":%d,"log":"%s %d","k":%q,"id":"r%d","bad":%v}`, n,
				[]string{"INFO served", "DEBUG step", "ERROR failed", wordOf(random.IntN(30))}[random.IntN(4)], n,
				[]string{"a", "a", "a", "b", "health", "audit"}[random.IntN(6)], n/4+random.IntN(3), random.IntN(60) == 0))
		}
		in.FeedAt(in.Now()-time.Duration(random.IntN(20)/19)*time.Hour, []string{"x", "y"}[random.IntN(2)], bodies...)
		fed = append(fed, bodies...)
		in.Wait(time.Duration(random.ExpFloat64() * float64(700*time.Millisecond)))
	}
	in.Wait(5 * time.Minute)
	return fed
}

func numberOf(o ot.Output) int { return int(o.Fields()["n"].(float64)) }

func isDropped(o ot.Output) bool { return o.Tag == "dropped" }

func TestEveryRecordLeavesUnderOneTagAndADryRunSaysTheSame(t *testing.T) {
	for seed, options := range everyWay(t) {
		t.Run(options, func(t *testing.T) {
			options += "; dropped_tag dropped; reason_key why; stats_by k"
			real, dry := ot.StartFollowed(t, runner.Filter, Definition, options), ot.StartAs(t, runner.Filter, Definition, options+"; dry_run true")
			fed := mixed(real, uint64(seed))
			mixed(dry, uint64(seed))

			passed, dropped, weight := make([]int, len(fed)), make([]int, len(fed)), 0.0
			got := real.Take()
			for _, o := range got {
				if isDropped(o) {
					dropped[numberOf(o)]++
				} else if w, _ := o.Fields()["w"].(float64); o.Fields()["why"] != "context" || dropped[numberOf(o)] == 0 && !strings.Contains(options, "keep_before") || w > 0 {
					passed[numberOf(o)]++
					weight += w
				} else {
					passed[numberOf(o)] += 10 // it may be a copy
				}
			}
			for n := range fed {
				if both := passed[n] + dropped[n]; both != 1 && both != 10 && (passed[n] != 10 || dropped[n] != 1) {
					t.Fatalf("%s passed %d times, and was dropped %d times", fed[n], passed[n], dropped[n])
				}
			}
			isExact := strings.Contains(options, "rate_key") && !strings.Contains(options, "interval") && !strings.Contains(options, "rules")
			if isExact && weight != float64(len(fed)) || slices.Max(dropped) == 0 {
				t.Errorf("the weights of %d records add up to %v", len(fed), weight)
			}

			all := dry.Take()
			copies, unchanged := slices.DeleteFunc(slices.Clone(all), func(o ot.Output) bool { return !isDropped(o) }), slices.DeleteFunc(all, isDropped)
			if !slices.EqualFunc(unchanged, fed, func(o ot.Output, body string) bool {
				return o.JSON == body && (o.Left == o.Stamp || o.Left == o.Stamp+time.Hour)
			}) {
				t.Error("the dry run changed or delayed a record")
			}
			if !slices.Equal(ot.Lines(copies), ot.Lines(slices.DeleteFunc(got, func(o ot.Output) bool { return !isDropped(o) }))) {
				t.Error("the dry run's copies are not what the real run dropped")
			}
			would, did := dry.Totals(), real.Totals()
			if would.Sampled.DryRun = false; !reflect.DeepEqual(would.Sampled, did.Sampled) || would.Dropped != 0 || did.Dropped != did.Sampled.All.Dropped.Records {
				t.Errorf("the dry run counted %+v, and the real one %+v", would, did)
			}
		})
	}
}

func TestSwitchingADryRunLosesNoRecordAndSendsNoCopy(t *testing.T) {
	for _, options := range []string{holding, "deduplicate 1h", "budget_per_min 1K; rate_key w"} {
		for _, first := range []bool{false, true} {
			options := options + ot.StoreOption(t)
			in := ot.StartAs(t, runner.Filter, Definition, fmt.Sprint(options, "; dry_run ", first))
			in.Feed("a", ot.Numbered(`{"id":"req-3","log":"step","n":%d}`, 1, 100)...)
			left, held := len(in.Take()), int(in.Totals().Held)
			in.RestartWith(fmt.Sprint(options, "; dry_run ", !first))
			in.Wait(2 * time.Hour)
			if later := len(in.Take()); first && (left != 100 || later != 0) || !first && (held == 0 || later != held) {
				t.Errorf("%s, from dry_run %v: %d left and %d were held, and then %d left", options, first, left, held, later)
			}
		}
	}
}

func TestReasonsHaveTheirNames(t *testing.T) {
	for options, want := range map[string]string{
		"interval 2; keep n == 1": "a keep, gone count, a count", "interval 2; hash_key id": "a hash, a hash, a hash",
		"max_rate_per_min 1": "a rate, gone rate, gone rate", "deduplicate 1m": "a repeat, gone repeat, a limit",
		"budget_per_min 1K": "a budget, gone budget, gone budget", holding: "a limit, a limit, a limit",
	} {
		in := ot.Start(t, Definition, options+"; reason_key why; dropped_tag gone")
		in.Feed("a", ot.Numbered(`{"n":%d,"id":"req-3","log":"`+strings.Repeat("x", 700)+`"}`, 1, 3)...)
		in.Stop()
		var got []string
		for _, o := range in.Take() {
			got = append(got, fmt.Sprint(o.Tag, " ", o.Fields()["why"]))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q", options, got)
		}
	}
}

func TestGroupsOfTheStatisticsAreBounded(t *testing.T) {
	in := ot.Start(t, Definition, "budget_per_min 10M; share_by ns, pod")
	in.Feed("a", `{"ns":"a\u0000\n"}`, `{"ns":"a\u0001\n"}`, `{"ns":"`+strings.Repeat("é", 500)+`"}`)
	in.Feed("a", ot.Numbered(`{"ns":"n","pod":%d}`, 1, 5000)...)
	groups := in.Totals().Sampled.Groups
	if last := groups[len(groups)-1]; len(groups) > mostGroups+1 || groups[0].Name != "a\uFFFD\uFFFD/_none" || groups[0].Out.Records != 2 ||
		len(groups[1].Name) > longestLabel || groups[2].Name != "n/1" || last.Name != otherGroups || last.In.Records != 4003 || last.Out != last.In {
		t.Errorf("got %d groups: %v, and at last %v", len(groups), groups[:3], last)
	}
}
