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

// phase is a stretch of load, in multiples of the limit.
type phase struct {
	length time.Duration
	load   float64
	// lump is how far apart chunks are, or 0 for a record at a time.
	lump   time.Duration
	random bool
}

// offer feeds the phases, and returns how many records they had and what passed.
func offer(in *ot.Instance, limit int, phases ...phase) (offered int, passed []ot.Output) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, p := range phases {
		end := in.Now() + p.length
		for owed := 0.0; in.Now() < end && p.load > 0; {
			gap, records := time.Duration(float64(time.Minute)/(p.load*float64(limit))), 1
			if p.lump > 0 {
				owed += float64(p.lump) / float64(gap)
				gap, records = p.lump, int(owed)
				owed -= float64(records)
			}
			if p.random {
				gap = time.Duration(float64(gap) * random.ExpFloat64())
			}
			in.FeedChunk("a", slices.Repeat(ot.Chunk(in.Now(), `{}`), records))
			offered += records
			in.Wait(min(gap, end-in.Now()))
		}
		in.Wait(end - in.Now())
	}
	return offered, in.Take()
}

// checkLimit checks what holds under every load, and returns when each record passed.
func checkLimit(t *testing.T, options string, limit int, phases ...phase) (times []time.Duration) {
	t.Helper()
	in := ot.StartAs(t, runner.Filter, Definition, fmt.Sprintf("%s; max_rate_per_min %d", options, limit))
	offered, passed := offer(in, limit, append(phases, phase{length: time.Minute})...)
	weight := 0.0
	for _, o := range passed {
		w, _ := o.Fields()["w"].(float64)
		times, weight = append(times, o.Left), weight+w
	}
	if most := mostInAMinute(times); most > 2*limit {
		t.Errorf("%d passed within 60 s, under a limit of %d", most, limit)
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

var limitOptions = []string{"interval 1", "interval 1; rate_key w"}

func TestLimitHoldsOnSteadyLoadFromTheSecondMinute(t *testing.T) {
	const length = 5 * time.Minute
	var phases []phase
	for _, load := range []float64{1, 1.1, 1.3, 1.5, 1.9, 2.5, 10} {
		for _, lump := range []time.Duration{0, time.Second, 5 * time.Second, 30 * time.Second} {
			phases = append(phases, phase{length: length, load: load, lump: lump})
		}
	}
	phases = append(phases, phase{length: length, load: 200, lump: time.Second},
		phase{length: length, load: 1.5, random: true}, phase{length: length, load: 10, random: true})
	for _, options := range limitOptions {
		for _, limit := range []int{20, 200} {
			for _, p := range phases {
				if p.load*float64(limit) > 5000 || p.random && limit < 100 {
					continue // the first is only slow; the second is not steady within 20%
				}
				t.Run(fmt.Sprintf("%s; limit %d; %+v", options, limit, p), func(t *testing.T) {
					checkMinutes(t, checkLimit(t, options, limit, p), time.Minute, length, float64(limit))
				})
			}
		}
	}
}

func TestLimitIncludesTheMinimumAndFollowsTheInterval(t *testing.T) {
	for _, options := range []string{"interval 4; rate_key w", "interval 4; rate_key w; minimum_rate_per_min 30"} {
		times := checkLimit(t, options, 100, phase{length: 4 * time.Minute, load: 20, lump: time.Second})
		checkMinutes(t, times, time.Minute, 4*time.Minute, 100)
	}
}

func TestLimitHoldsOnBursts(t *testing.T) {
	calm, burst := phase{length: 90 * time.Second, load: 0.3}, phase{length: 5 * time.Second, load: 500, lump: time.Second}
	for name, phases := range map[string][]phase{
		"between calm":      {calm, burst, calm, burst, calm},
		"ending in silence": {calm, burst},
		"in one chunk":      {{length: time.Second, load: 3000, lump: time.Second}},
		"around a minute":   {{length: 57 * time.Second, load: 0.1}, burst, {length: 50 * time.Second}, burst, burst},
		"at random times":   {{length: 10 * time.Minute, load: 5, lump: 20 * time.Second, random: true}},
	} {
		for _, options := range limitOptions {
			t.Run(name+"; "+options, func(t *testing.T) {
				if passed := len(checkLimit(t, options, 100, phases...)); passed < 100 {
					t.Errorf("only %d passed", passed)
				}
			})
		}
	}
}

func TestLimitFollowsFallingLoad(t *testing.T) {
	const step = 2 * time.Minute
	for _, options := range limitOptions {
		times := checkLimit(t, options, 100, phase{length: step, load: 100, lump: time.Second},
			phase{length: step, load: 10}, phase{length: step, load: 2}, phase{length: step, load: 0.5})
		checkMinutes(t, times, time.Minute, 3*step, 100)
		checkMinutes(t, times, 3*step, 4*step, 50)
	}
}

func TestLoadWithinTheLimitAllPasses(t *testing.T) {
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

func TestEachUnitHasItsOwnLimit(t *testing.T) {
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

func TestBacklogKeepsWhatLiveTrafficWould(t *testing.T) {
	for name, files := range map[string][]time.Duration{"one file": {0}, "the newer file first": {30 * time.Minute, 0}, "two containers": {0, 0}} {
		for perMinute, want := range map[int][2]int{60: {60, 60}, 3000: {580, 660}} {
			in := ot.StartAs(t, runner.Filter, Definition, "max_rate_per_min 600; rate_key w")
			in.Wait(2 * time.Hour)
			for _, start := range files {
				for n := range 30 * perMinute {
					in.FeedAt(start+time.Duration(n)*time.Minute/time.Duration(perMinute), "a", `{}`)
				}
			}
			in.Wait(time.Minute)
			got, weight := in.Take(), 0.0
			for _, o := range got {
				weight += o.Fields()["w"].(float64)
			}
			each := len(got) / 30 / len(files)
			if name == "two containers" && perMinute > 600 {
				each *= 2 // they share each minute
			}
			if each < want[0] || each > want[1] || weight != float64(30*perMinute*len(files)) {
				t.Errorf("%s of %d a minute: %d passed, with the weight %v", name, perMinute, len(got), weight)
			}
		}
	}
}

func TestWrongClockSilencesNoUnit(t *testing.T) {
	for name, stamp := range map[string]func(now time.Duration) time.Duration{
		"ahead":      func(now time.Duration) time.Duration { return now + 1000*time.Hour },
		"behind":     func(now time.Duration) time.Duration { return now - 1000*time.Hour },
		"still":      func(time.Duration) time.Duration { return -time.Hour },
		"set back":   func(now time.Duration) time.Duration { return now - now/time.Minute%2*time.Hour },
		"falling":    func(now time.Duration) time.Duration { return -now },
		"then still": func(now time.Duration) time.Duration { return min(now, time.Minute) },
	} {
		in := ot.StartAs(t, runner.Filter, Definition, "max_rate_per_min 30")
		for range 600 {
			in.FeedAt(stamp(in.Now()), "wrong", `{}`, `{}`)
			in.Feed("right", `{}`, `{}`)
			in.Wait(time.Second)
		}
		passed := map[string][]int{"wrong": make([]int, 5), "right": make([]int, 5)}
		for _, o := range in.Take() {
			passed[o.Tag][o.Left/(2*time.Minute)]++
		}
		if wrong, right := passed["wrong"][1:], passed["right"][1:]; slices.Min(wrong) < 30 || slices.Max(wrong) > 130 || slices.Min(right) < 55 || slices.Max(right) > 65 {
			t.Errorf("%s: in each two minutes, %v passed", name, passed)
		}
	}
}

func TestByteLimitCountsAsSizeDoes(t *testing.T) {
	in := ot.Start(t, Definition, "max_bytes_per_min 10K; rate_key w")
	body := fmt.Sprintf(`{"log":%q}`, strings.Repeat("x", 200))
	for range 600 {
		in.Feed("loud", body, body, body)
		in.Feed("quiet", `{}`)
		in.Wait(time.Second)
	}
	in.Stop()
	lines, weights := map[string]int{}, map[string]float64{}
	for _, o := range in.Take() {
		lines[o.Tag], weights[o.Tag] = lines[o.Tag]+1, weights[o.Tag]+o.Fields()["w"].(float64)
	}
	if passed := lines["loud"] * len(ot.Chunk(0, body)); passed < 100<<10 || passed > 111<<10 || lines["quiet"] != 600 || weights["loud"] != 1800 {
		t.Errorf("got %v lines, with the weights %v", lines, weights)
	}
}
