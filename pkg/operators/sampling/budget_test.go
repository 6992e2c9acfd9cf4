package sampling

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
)

// source writes budgets a minute: evenly, or with burst in that time at the start of each minute from its first.
type source struct {
	tenant, text       string
	budgets            float64
	from, until, burst time.Duration
}

const (
	smallBudget = 100_000
	fewMinutes  = 5 * time.Minute
)

func loadOf(sources ...source) (l load) {
	type planned struct {
		at time.Duration
		*source
	}
	var all []planned
	for i := range sources {
		s := &sources[i]
		s.text = cmp.Or(s.text, "served the page")
		// The number of a line takes up to four bytes more than that of the first.
		lines := int(s.budgets * smallBudget / float64(new(load).add(0, "", s.tenant, "", s.text).size+4))
		for minute := s.from; minute < cmp.Or(s.until, fewMinutes); minute += time.Minute {
			for n := range lines {
				all = append(all, planned{minute + cmp.Or(s.burst, time.Minute)*time.Duration(n)/time.Duration(lines), s})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b planned) int { return cmp.Compare(a.at, b.at) })
	for _, p := range all {
		l.add(p.at, p.tenant, p.tenant, p.text, p.text)
	}
	return l
}

func (l load) runLive(t *testing.T, options string) *ot.Instance {
	return l.run(t, budgetOf(smallBudget)+options, func(in *ot.Instance) { l.live(in, 500*time.Millisecond) })
}

// later returns the lines of the minutes in which an overload is known.
func (l load) later() load {
	return slices.DeleteFunc(slices.Clone(l), func(l *line) bool { return l.at < time.Minute || l.at >= fewMinutes })
}

func checkShares[K comparable](t *testing.T, got map[K]tally, want map[K]float64) {
	t.Helper()
	for key, share := range want {
		if used := float64(got[key].bytes) / smallBudget / 4; math.Abs(used/share-1) > 0.2 {
			t.Errorf("%v has %.3f of the budget, want %.3f", key, used, share)
		}
	}
}

func TestLogsThatFitLoseNothing(t *testing.T) {
	var staggered, many []source
	for i := range 5 {
		staggered = append(staggered, source{tenant: fmt.Sprint("job", i), budgets: 0.2, from: time.Duration(i) * 11 * time.Second, burst: 3 * time.Second})
	}
	for i := range 100 {
		many = append(many, source{tenant: fmt.Sprint("t", i), budgets: 0.005})
	}
	for name, sources := range map[string][]source{
		"one kind":              {{tenant: "a", budgets: 0.95}, {tenant: "b", budgets: 0.05}},
		"one kind, mid-minute":  {{tenant: "a", budgets: 1, from: 37 * time.Second}},
		"a burst at the start":  {{tenant: "a", budgets: 1, burst: time.Second}},
		"a burst at the end":    {{tenant: "a", budgets: 1, from: 59 * time.Second, burst: 900 * time.Millisecond}},
		"a burst beside others": {{tenant: "a", budgets: 0.5, from: 5 * time.Second, burst: time.Second}, {tenant: "b", budgets: 0.3}, {tenant: "c", budgets: 0.2}},
		"bursts in turn":        staggered,
		"a burst beside many":   append(many, source{tenant: "a", budgets: 0.5, burst: time.Second}),
		"one takes over":        {{tenant: "a", budgets: 1, until: 2 * time.Minute}, {tenant: "b", budgets: 1, from: 2 * time.Minute}},
	} {
		t.Run(name, func(t *testing.T) {
			l := loadOf(sources...)
			l.runLive(t, "")
			l.checkWhole(t)
			l.run(t, budgetOf(smallBudget), l.backlog)
			l.checkWhole(t)
		})
	}
}

func TestLongOverloadUsesTheBudgetEvenly(t *testing.T) {
	for _, budgets := range []float64{1.15, 1.3, 2, 10, 60} {
		t.Run(fmt.Sprint(budgets), func(t *testing.T) {
			l := loadOf(source{tenant: "a", budgets: budgets})
			l.runLive(t, "")
			l.checkCeiling(t, smallBudget)
			l.checkWeights(t)
			for period, got := range tallyBy(l.later(), func(l *line) time.Duration { return l.at / (15 * time.Second) }) {
				if used := 4 * float64(got.bytes) / smallBudget; used < 0.75 || used > 1.25 {
					t.Errorf("from %v it used %.2f of its pace", period*15*time.Second, used)
				}
			}
			l.run(t, budgetOf(smallBudget), l.backlog)
			if minutes := l.minutes(smallBudget, whenWritten); slices.Min(minutes) < 0.9 || slices.Max(minutes) > 1.35 {
				t.Errorf("as a backlog, the minutes used %.2f", minutes)
			}
		})
	}
}

func TestBurstsThatDoNotFitUseTheBudget(t *testing.T) {
	for _, from := range []time.Duration{0, 20 * time.Second, 55 * time.Second, 58500 * time.Millisecond} {
		l := loadOf(source{tenant: "job", budgets: 5, from: from, burst: 2 * time.Second}, source{tenant: "quiet", budgets: 0.1})
		l.runLive(t, "")
		if minutes := l.checkCeiling(t, smallBudget); slices.Min(minutes[1:5]) < 0.9 {
			t.Errorf("with bursts at %v, the minutes used %.2f", from, minutes)
		}
		l.checkWhole(t, "quiet")
		l.checkWeights(t)
	}
}

func TestTenantsShareMaxMinFairly(t *testing.T) {
	l := loadOf(source{tenant: "a", budgets: 10}, source{tenant: "b", budgets: 1}, source{tenant: "c", budgets: 0.4},
		source{tenant: "quiet", budgets: 0.15}, source{tenant: "job", budgets: 0.1, from: 80 * time.Second, burst: 4 * time.Second})
	l.runLive(t, "")
	l.checkCeiling(t, smallBudget)
	l.checkWhole(t, "quiet", "job")
	checkShares(t, l.later().byTenant(), map[string]float64{"a": 0.25, "b": 0.25, "c": 0.25})

	l.runLive(t, `; share_weight kubernetes.ns == "b" ? 5 : 1`)
	checkShares(t, l.later().byTenant(), map[string]float64{"a": 0.113, "b": 0.563, "c": 0.113})
}

func TestStormThatBeginsCostsQuietTenantsNothing(t *testing.T) {
	for _, from := range []time.Duration{0, time.Minute, 61 * time.Second, 90 * time.Second, 118 * time.Second} {
		sources := []source{{tenant: "storm", budgets: 30, from: from, until: 3 * time.Minute}}
		if from == 0 { // it takes a few seconds to know that the others go on
			sources[0].budgets = 8
		}
		for _, tenant := range []string{"a", "b", "c", "d"} {
			sources = append(sources, source{tenant: tenant, budgets: 0.15})
		}
		l := loadOf(sources...)
		l.runLive(t, "")
		l.checkCeiling(t, smallBudget)
		l.checkWhole(t, "a", "b", "c", "d")
	}
}

func TestJobLateInTheMinuteKeepsItsShare(t *testing.T) {
	for _, at := range []time.Duration{30 * time.Second, 57 * time.Second, 59 * time.Second} {
		for _, jobs := range []int{1, 7} {
			// The storm begins when the jobs are known.
			sources := []source{{tenant: "storm", budgets: 3, from: 2 * time.Minute}}
			for job := range jobs {
				sources = append(sources, source{tenant: fmt.Sprint("job", job), budgets: 0.85 / float64(jobs+1), from: at, burst: 300 * time.Millisecond})
			}
			l := loadOf(sources...)
			l.runLive(t, "")
			if minutes := l.checkCeiling(t, smallBudget); slices.Min(minutes[2:5]) < 0.9 {
				t.Errorf("the minutes used %.2f", minutes)
			}
			slices.DeleteFunc(l, func(l *line) bool { return l.tenant == "storm" }).checkWhole(t)
		}
	}
}

func TestManySmallTenantsLoseNothingAfterAFirstStart(t *testing.T) {
	sources := []source{{tenant: "storm", budgets: 8}}
	for n := range 30 {
		sources = append(sources, source{tenant: fmt.Sprint("t", n), budgets: 0.0125, from: time.Duration(n) * 100 * time.Millisecond})
	}
	l := loadOf(sources...)
	l.runLive(t, "")
	slices.DeleteFunc(l, func(l *line) bool { return l.tenant == "storm" }).checkWhole(t)
}

func TestNewKindsPassLateInAStormsFirstMinute(t *testing.T) {
	sources := []source{{tenant: "a", budgets: 8}}
	for n := range 6 {
		at := time.Duration(35+4*n) * time.Second
		sources = append(sources, source{tenant: "a", text: "INFO " + wordOf(n), budgets: 0.0007, from: at, until: at + 1})
	}
	l := loadOf(sources...)
	l.runLive(t, "")
	if rare := slices.DeleteFunc(l, func(l *line) bool { return !strings.HasPrefix(l.about, "INFO") }); len(rare) != 6 ||
		slices.ContainsFunc(rare, func(l *line) bool { return l.passes == 0 || l.left > time.Minute }) {
		t.Errorf("of the rare lines, %+v", rare.byTenant())
	}
}

func TestLogsThatFitAfterAStormLoseNothing(t *testing.T) {
	l := loadOf(source{tenant: "a", budgets: 10, until: 2 * time.Minute}, source{tenant: "a", budgets: 0.8, from: 2 * time.Minute}, source{tenant: "b", budgets: 0.15})
	l.runLive(t, "")
	slices.DeleteFunc(l, func(l *line) bool { return l.at < 2*time.Minute }).checkWhole(t)
}

func TestCatchingUpToThePresentCostsQuietTenantsNothing(t *testing.T) {
	for _, outage := range []time.Duration{185 * time.Second, 210 * time.Second, 238 * time.Second} {
		sources := []source{{tenant: "a", budgets: 6}, {tenant: "b", budgets: 3}}
		for _, tenant := range []string{"x", "y", "z"} {
			sources = append(sources, source{tenant: tenant, budgets: 0.08})
		}
		l := loadOf(sources...)
		l.run(t, budgetOf(smallBudget), func(in *ot.Instance) {
			missed := slices.IndexFunc(l, func(l *line) bool { return l.at >= outage })
			in.Wait(outage)
			feed(in, l[:missed], 32<<10)
			l[missed:].live(in, time.Second)
		})
		l.checkWhole(t, "x", "y", "z")
		l.checkWeights(t)
		if minutes := l.minutes(smallBudget, whenWritten); slices.Max(minutes[:3]) > 2 || minutes[4] > 1.2 {
			t.Errorf("after %v, the minutes passed %.2f", outage, minutes)
		}
	}
}

func TestManyWrongClocksAreSoonKnownAndStayKnown(t *testing.T) {
	var sources []source
	for n := range 6 {
		sources = append(sources, source{tenant: fmt.Sprint(n), budgets: 2})
	}
	l := loadOf(sources...)
	for _, line := range l {
		copy(line.entry, ot.Chunk(line.at-time.Duration(line.tenant[0]-'0'+1)*time.Hour, `{}`)[:12])
	}
	l.run(t, budgetOf(smallBudget)+ot.StoreOption(t), func(in *ot.Instance) {
		for part := range slices.Chunk(l, len(l)/7) {
			part.live(in, time.Second)
			in.Restart(0)
		}
	})
	l.checkCeiling(t, smallBudget)
	l.checkWeights(t)
}

func TestKindsShareATenantsPart(t *testing.T) {
	l := loadOf(source{tenant: "a", text: "INFO storm", budgets: 10}, source{tenant: "a", text: "INFO busy", budgets: 1},
		source{tenant: "a", text: "ERROR failed", budgets: 3}, source{tenant: "a", text: "INFO seldom", budgets: 0.04})
	l.runLive(t, "")
	got := tallyBy(l.later(), func(l *line) string { return l.about })
	checkShares(t, got, map[string]float64{"INFO storm": 0.16, "INFO busy": 0.16, "ERROR failed": 0.64})
	if seldom := got["INFO seldom"]; seldom.passed < seldom.lines*97/100 {
		t.Errorf("of a kind within its share, %+v", seldom)
	}
}

func TestSumsByAFieldHaveNoBiasFromACycle(t *testing.T) {
	for _, cycle := range []int{2, 5, 10} {
		var l load
		for n := range 60_000 {
			// Each chunk begins at the same place in the cycle, and the kind tells nothing of it.
			l.add(time.Duration(n)*5*time.Millisecond, "a", "a", fmt.Sprint(n%cycle == 0), "served the page")
		}
		l.runLive(t, "")
		if got := tallyBy(l.later(), func(l *line) string { return l.about })["true"]; math.Abs(got.weight/float64(got.lines)-1) > 0.15 {
			t.Errorf("one in %d: %+v", cycle, got)
		}
	}
}

func TestSumByAStatusBesideTheMessageIsClose(t *testing.T) {
	in, random, want := ot.Start(t, Definition, "budget_per_min 20K; rate_key w"), rand.New(rand.NewPCG(1, 1)), map[any]float64{}
	for range 300 {
		var bodies []string
		for range 200 {
			status := []int{404, 500, 200, 200, 200, 200, 200, 200, 200, 200}[random.IntN(10)]
			bodies, want[float64(status)] = append(bodies, fmt.Sprintf(`{"msg":"served","status":%d,"ms":%d}`, status, random.IntN(900))), want[float64(status)]+1
		}
		in.Feed("a", bodies...)
		in.Wait(time.Second)
	}
	in.Wait(2 * time.Minute)
	got := map[any]float64{}
	for _, o := range in.Take() {
		got[o.Fields()["status"]] += o.Fields()["w"].(float64)
	}
	for status, lines := range want {
		if math.Abs(got[status]/lines-1) > 0.03 {
			t.Errorf("status %v: %v for %v lines", status, got[status], lines)
		}
	}
}

func TestWrongClocksEarnNoSecondBudget(t *testing.T) {
	for name, stamp := range map[string]func(at time.Duration) time.Duration{
		"ahead":  func(at time.Duration) time.Duration { return at + 5*time.Hour },
		"behind": func(at time.Duration) time.Duration { return at - 5*time.Hour },
		"still":  func(time.Duration) time.Duration { return -time.Hour },
	} {
		t.Run(name, func(t *testing.T) {
			l := loadOf(source{tenant: "loud", budgets: 5}, source{tenant: "wrong", budgets: 5}, source{tenant: "wrong and quiet", budgets: 0.1})
			for _, line := range l {
				if strings.HasPrefix(line.tenant, "wrong") {
					copy(line.entry, ot.Chunk(stamp(line.at), `{}`)[:12])
				}
			}
			l.runLive(t, "")
			if minutes := l.minutes(smallBudget, whenLeft); slices.Max(minutes[1:]) > 1.2 {
				t.Errorf("the minutes used %.2f", minutes)
			}
			l.checkWhole(t, "wrong and quiet")
			l.checkWeights(t)
			checkShares(t, l.later().byTenant(), map[string]float64{"loud": 0.45, "wrong": 0.45})
		})
	}
}

func TestAMillionTenantsOrKindsStayWithinTheLimits(t *testing.T) {
	const records, perSecond = 1_000_000, 5000
	for name, body := range map[string]string{"tenants": `{"ns":"%s","log":"hello"}`, "kinds": `{"ns":"a","log":"found %s"}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := ot.StartAs(t, runner.Filter, Definition, "budget_per_min 200K; share_by ns; rate_key w; max_keys 1000; max_memory 2M")
			minutes, quiet, weight := map[time.Duration]int{}, 0, 0.0
			take := func() {
				for _, o := range in.Take() {
					fields := o.Fields()
					minutes[o.Left/time.Minute] += len(ot.Chunk(0, o.JSON[:strings.LastIndex(o.JSON, `,"w"`)]+"}"))
					if weight += fields["w"].(float64); fields["ns"] == "quiet" {
						quiet++
					}
				}
			}
			for second := range records / perSecond {
				bodies := []string{`{"ns":"quiet","log":"still here"}`}
				for n := range perSecond {
					bodies = append(bodies, fmt.Sprintf(body, wordOf(second*perSecond+n)))
				}
				in.Feed("a", bodies...)
				if in.Wait(time.Second); in.Totals().HeldBytes > 2<<20 {
					t.Fatalf("got %+v", in.Totals())
				}
				take()
			}
			in.Wait(5 * time.Minute)
			take()
			for minute, bytes := range minutes {
				if bytes > 200<<10*12/10 {
					t.Errorf("minute %d passed %d bytes", minute, bytes)
				}
			}
			if quiet != records/perSecond || weight != records+records/perSecond {
				t.Errorf("%d lines of the quiet tenant passed, and the weights add up to %v", quiet, weight)
			}
		})
	}
}

// wordOf spells a number so that no pattern masks it.
func wordOf(n int) (word string) {
	for ; n > 0 || len(word) < 6; n /= 50 {
		word += string("klmnprstvz"[n%10]) + string("aeiou"[n/10%5])
	}
	return word
}

func TestRecordLargerThanTheBudgetIsNamedAndItsWeightGoesOn(t *testing.T) {
	in := ot.Start(t, Definition, "budget_per_min 1K; rate_key w")
	in.Feed("a", `{"log":"`+strings.Repeat("x", 1100)+`"}`, `{"log":"small"}`)
	in.Expect(`a {"log":"small","w":2}`)
	if !strings.Contains(in.Problems(), "larger than all of budget_per_min") {
		t.Errorf("logged %q", in.Problems())
	}
}

func TestBudgetOfAFewRecordsSilencesNoTenant(t *testing.T) {
	var sources []source
	for tenant, budgets := range []float64{1, 0.1, 0.01} {
		sources = append(sources, source{tenant: fmt.Sprint(tenant), text: strings.Repeat("long ", 30), budgets: budgets, until: 30 * time.Minute})
	}
	l := loadOf(sources...)
	const budget = 1 << 10
	l.run(t, budgetOf(budget), func(in *ot.Instance) { l.live(in, time.Second) })
	if minutes := l.minutes(budget, whenLeft); slices.Max(minutes) > 1.2 {
		t.Errorf("the minutes used %.2f", minutes)
	}
	for tenant, got := range l.byTenant() {
		if got.passed < 15 {
			t.Errorf("%s: %+v", tenant, got)
		}
	}
}

func TestShareWeightThatIsNoneOrWrongIsOne(t *testing.T) {
	for weight, errors := range map[string]bool{"nothing": false, "0": true, "-3": true, `"much"`: true} {
		l := loadOf(source{tenant: "a", budgets: 2}, source{tenant: "b", budgets: 2})
		in := l.runLive(t, `; share_weight kubernetes.ns == "a" ? 1 : `+weight)
		checkShares(t, l.later().byTenant(), map[string]float64{"a": 0.5, "b": 0.5})
		if strings.Contains(in.Problems(), "share_weight is not a number above 0") != errors {
			t.Errorf("%s: logged %q", weight, in.Problems())
		}
	}
}

func TestBudgetGoesOnAfterARestart(t *testing.T) {
	l := loadOf(source{tenant: "a", budgets: 8}, source{tenant: "quiet", budgets: 0.1})
	l.run(t, budgetOf(smallBudget)+ot.StoreOption(t), func(in *ot.Instance) {
		for part := range slices.Chunk(l, len(l)/13) {
			part.live(in, time.Second)
			in.Restart(0)
		}
	})
	if minutes := l.checkCeiling(t, smallBudget); slices.Min(minutes[:5]) < 0.9 {
		t.Errorf("the minutes used %.2f", minutes)
	}
	l.checkWhole(t, "quiet")
	l.checkWeights(t)
}
