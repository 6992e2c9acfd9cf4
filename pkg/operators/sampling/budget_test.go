package sampling

import (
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

// phase is a stretch of load, in multiples of the budget.
type phase struct {
	length time.Duration
	load   float64
	// lump is how far apart chunks are, or 0 for a record at a time.
	lump   time.Duration
	random bool
}

// offer feeds the phases, and returns how many records they had and what passed.
func offer(in *ot.Instance, budget int, phases ...phase) (offered int, passed []ot.Output) {
	random := rand.New(rand.NewPCG(3, 4))
	one := ot.Chunk(0, `{}`)
	for _, p := range phases {
		end := in.Now() + p.length
		for owed := 0.0; in.Now() < end && p.load > 0; {
			gap, records := time.Duration(float64(time.Minute)/(p.load*float64(budget))), 1
			if p.lump > 0 {
				owed += float64(p.lump) / float64(gap)
				gap, records = p.lump, int(owed)
				owed -= float64(records)
			}
			if p.random {
				gap = time.Duration(float64(gap) * random.ExpFloat64())
			}
			in.FeedChunk("a", slices.Repeat(one, records))
			offered += records
			in.Wait(min(gap, end-in.Now()))
		}
		in.Wait(end - in.Now())
	}
	return offered, in.Take()
}

// checkBudget checks what holds under every load, and returns when each record passed.
func checkBudget(t *testing.T, options string, budget int, phases ...phase) (times []time.Duration) {
	t.Helper()
	in := ot.StartAs(t, runner.Filter, Definition, fmt.Sprintf("%s; max_rate_per_min %d", options, budget))
	offered, passed := offer(in, budget, append(phases, phase{length: time.Minute})...)
	weight := 0.0
	for _, o := range passed {
		w, _ := o.Fields()["w"].(float64)
		times, weight = append(times, o.Left), weight+w
	}
	if most := mostInAMinute(times); most > 2*budget {
		t.Errorf("%d passed within 60 s, under a budget of %d", most, budget)
	}
	if strings.Contains(options, "rate_key") && math.Abs(weight/float64(offered)-1) > 0.05 {
		t.Errorf("the weights sum to %v, for %d records", weight, offered)
	}
	return times
}

// checkMinutes wants, within 20%, the given number passed in each 60 s between from and to.
func checkMinutes(t *testing.T, times []time.Duration, from, to time.Duration, want float64) {
	t.Helper()
	for ; from+time.Minute <= to; from += 10 * time.Second {
		first, _ := slices.BinarySearch(times, from)
		last, _ := slices.BinarySearch(times, from+time.Minute)
		if got := float64(last - first); math.Abs(got/want-1) > 0.2 {
			t.Errorf("%v passed in the minute from %v, want %v", got, from, want)
		}
	}
}

var budgetOptions = []string{"interval 1", "interval 1; rate_key w"}

func TestBudgetHoldsOnSteadyLoadFromTheSecondMinute(t *testing.T) {
	const length = 5 * time.Minute
	var phases []phase
	for _, load := range []float64{1, 1.1, 1.3, 1.5, 1.9, 2.5, 10} {
		for _, lump := range []time.Duration{0, time.Second, 5 * time.Second, 30 * time.Second} {
			phases = append(phases, phase{length: length, load: load, lump: lump})
		}
	}
	phases = append(phases, phase{length: length, load: 200, lump: time.Second},
		phase{length: length, load: 1.5, random: true}, phase{length: length, load: 10, random: true})
	for _, options := range budgetOptions {
		for _, budget := range []int{20, 200} {
			for _, p := range phases {
				if p.load*float64(budget) > 5000 || p.random && budget < 100 {
					continue // the first is only slow; the second is not steady within 20%
				}
				t.Run(fmt.Sprintf("%s; budget %d; %+v", options, budget, p), func(t *testing.T) {
					checkMinutes(t, checkBudget(t, options, budget, p), time.Minute, length, float64(budget))
				})
			}
		}
	}
}

func TestBudgetIncludesTheMinimumAndFollowsTheInterval(t *testing.T) {
	for _, options := range []string{"interval 4; rate_key w", "interval 4; rate_key w; minimum_rate_per_min 30"} {
		times := checkBudget(t, options, 100, phase{length: 4 * time.Minute, load: 20, lump: time.Second})
		checkMinutes(t, times, time.Minute, 4*time.Minute, 100)
	}
}

func TestBudgetHoldsOnBursts(t *testing.T) {
	calm, burst := phase{length: 90 * time.Second, load: 0.3}, phase{length: 5 * time.Second, load: 500, lump: time.Second}
	for name, phases := range map[string][]phase{
		"between calm":      {calm, burst, calm, burst, calm},
		"ending in silence": {calm, burst},
		"in one chunk":      {{length: time.Second, load: 3000, lump: time.Second}},
		"around a minute":   {{length: 57 * time.Second, load: 0.1}, burst, {length: 50 * time.Second}, burst, burst},
		"at random times":   {{length: 10 * time.Minute, load: 5, lump: 20 * time.Second, random: true}},
	} {
		for _, options := range budgetOptions {
			t.Run(name+"; "+options, func(t *testing.T) {
				if passed := len(checkBudget(t, options, 100, phases...)); passed < 100 {
					t.Errorf("only %d passed", passed)
				}
			})
		}
	}
}

func TestBudgetFollowsFallingLoad(t *testing.T) {
	const step = 2 * time.Minute
	for _, options := range budgetOptions {
		times := checkBudget(t, options, 100, phase{length: step, load: 100, lump: time.Second},
			phase{length: step, load: 10}, phase{length: step, load: 2}, phase{length: step, load: 0.5})
		checkMinutes(t, times, time.Minute, 3*step, 100)
		checkMinutes(t, times, 3*step, 4*step, 50)
	}
}

func TestLoadWithinTheBudgetAllPasses(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1; max_rate_per_min 100")
	for range 3 {
		for _, records := range []int{1, 94, 5} {
			in.Feed("a", ot.Numbered(`{"n":%d}`, 1, records)...)
			in.Wait(map[int]time.Duration{1: 9900 * time.Millisecond, 94: 200 * time.Millisecond, 5: time.Minute}[records])
		}
	}
	if dropped := in.Totals().Dropped; dropped != 0 {
		t.Errorf("%d were dropped", dropped)
	}
}

func TestEachUnitHasItsOwnBudget(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1; max_rate_per_min 2; sample_unit pod")
	in.Feed("a", ot.Numbered(`{"pod":"loud","n":%d}`, 1, 50)...)
	in.Feed("a", `{"pod":"calm"}`)
	in.Expect(`a {"pod":"loud","n":1}`, `a {"pod":"loud","n":2}`, `a {"pod":"calm"}`)
}

func TestLastRefusedRecordCarriesTheWeightOfABurst(t *testing.T) {
	for name, finish := range map[string]func(*ot.Instance){
		"when a token comes": func(in *ot.Instance) { in.Wait(time.Minute + 1) },
		"at a stop":          (*ot.Instance).Stop,
	} {
		t.Run(name, func(t *testing.T) {
			in := ot.Start(t, Definition, "interval 1; max_rate_per_min 1; rate_key w")
			in.Feed("a", ot.Numbered(`{"n":%d}`, 1, 9)...)
			in.Expect(`a {"n":1,"w":1}`)
			finish(in)
			in.Expect(`a {"n":9,"w":8}`)
		})
	}
}
