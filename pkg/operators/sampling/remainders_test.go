package sampling

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

const deduplicating = "interval 1; max_rate_per_min 1; rate_key repeats; sample_unit pod, kind"

// repeatsByKind adds up the weights, and counts the lines, of each kind.
func repeatsByKind(outputs []ot.Output) (weights, lines map[string]int) {
	weights, lines = map[string]int{}, map[string]int{}
	for _, o := range outputs {
		fields := o.Fields()
		kind := fields["kind"].(string)
		weights[kind], lines[kind] = weights[kind]+int(fields["repeats"].(float64)), lines[kind]+1
	}
	return weights, lines
}

func TestTenThousandRepeatsBecomeTwoOrThreeLines(t *testing.T) {
	for name, finish := range map[string]func(*ot.Instance){
		"silence": func(in *ot.Instance) { in.Wait(61 * time.Second) },
		"a stop":  (*ot.Instance).Stop,
	} {
		for _, form := range []runner.Form{runner.Filter, runner.Processor, runner.Output} {
			for length, want := range map[time.Duration]int{0: 2, 100 * time.Second: 3} {
				in := ot.StartAs(t, form, Definition, deduplicating+"; max_keys 1")
				for first := 1; first <= 10000; first += 100 {
					in.Feed("a", ot.Numbered(`{"pod":"p","kind":"crash","n":%d}`, first, first+99)...)
					in.Wait(length / 100)
				}
				finish(in)
				got := in.Take()
				if weights, _ := repeatsByKind(got); len(got) != want || weights["crash"] != 10000 || got[0].Left != 0 {
					t.Errorf("over %v, then %s: got:\n%s", length, name, ot.Describe(got))
				}
			}
		}
	}
}

func TestRepeatsAreExactAndRareLinesPassAtTheLimits(t *testing.T) {
	for _, limit := range []string{"max_keys 1", "max_keys 2", "max_keys 20", "max_memory 2K", "max_memory 16K"} {
		in := ot.Start(t, Definition, deduplicating+"; "+limit)
		want := map[string]int{}
		for n := range 3000 {
			kind := []string{"crash", "crash", "crash", fmt.Sprint("some", n%35), fmt.Sprint("rare", n)}[n%5]
			want[kind]++
			in.Feed("a", fmt.Sprintf(`{"pod":"p","kind":%q,"pad":%q}`, kind, strings.Repeat("x", n%7*200)))
		}
		in.Stop()
		weights, lines := repeatsByKind(in.Take())
		if !maps.Equal(weights, want) || limit == "max_keys 20" && lines["crash"] != 2 {
			t.Errorf("%s: crash has the weight %d in %d lines, and there are %d kinds of %d", limit, weights["crash"], lines["crash"], len(weights), len(want))
		}
	}
}

func TestWrongClocksRefillNoLimitInAReplay(t *testing.T) {
	for name, c := range map[string]struct {
		unit        string
		offset      func(n int) int // of the second host's clock, in seconds
		least, most int
	}{
		"none":                      {"host", func(int) int { return 0 }, 11, 11},
		"another host is ahead":     {"host", func(int) int { return 7200 }, 11, 11},
		"another host is behind":    {"host", func(int) int { return -7200 }, 11, 11},
		"another host is erratic":   {"host", func(n int) int { return n % 7 * 100000 }, 11, 11},
		"a host of the unit is off": {"all", func(int) int { return 7200 }, 5, 21},
		"one stray in the unit":     {"all", func(n int) int { return map[int]int{500: 1e9}[n] }, 5, 21},
	} {
		in := ot.Start(t, Definition, "interval 1; max_rate_per_min 10; time_field t; sample_unit "+c.unit)
		for n := range 1000 {
			at := ot.Epoch.Add(time.Duration(n)*10*time.Millisecond - 24*time.Hour).UnixMilli()
			in.Feed("a", fmt.Sprintf(`{"host":"good","t":%d}`, at), fmt.Sprintf(`{"host":"bad","t":%d}`, at+1000*int64(c.offset(n))))
		}
		if passed := strings.Count(ot.Describe(in.Take()), "good"); passed < c.least || passed > c.most {
			t.Errorf("%s: %d of the good host's records passed", name, passed)
		}
	}
}

func TestStrayDateDoesNotSilenceAUnit(t *testing.T) {
	in := ot.Start(t, Definition, "interval 1; max_rate_per_min 1; time_field t")
	in.Feed("a", `{"t":1200}`, `{"t":4000000000}`, `{"t":1260}`, `{"t":1261}`, `{"t":1320}`, `{"t":9000}`)
	in.Expect(`a {"t":1200}`, `a {"t":4000000000}`, `a {"t":1260}`, `a {"t":1320}`, `a {"t":9000}`)
}
