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
)

// traffic returns requests of one to three lines, with two ids each. One in fifty fails.
func traffic(seed uint64, records int) (lines []string) {
	random := rand.New(rand.NewPCG(seed, 9))
	for len(lines) < records {
		line := fmt.Sprintf(`{"a":"%016x%016x","b":"u%d","failed":%v}`, random.Uint64(), random.Uint64(), random.Int(), random.IntN(50) == 0)
		lines = append(lines, slices.Repeat([]string{line}, 1+random.IntN(3))...)
	}
	return lines[:records]
}

// throughTiers passes on only the bodies, as a pipe of JSON between two tiers does.
func throughTiers(t *testing.T, lines []string, tiers ...string) []string {
	for _, options := range tiers {
		in := ot.Start(t, Definition, options+"; rate_key w")
		for chunk := range slices.Chunk(lines, 500) {
			in.Feed("a", chunk...)
			in.Wait(time.Second)
		}
		in.Wait(time.Minute)
		in.Stop()
		lines = nil
		for _, o := range in.Take() {
			lines = append(lines, o.JSON)
		}
		if problems := in.Problems(); problems != "" {
			t.Errorf("%s: %s", options, problems)
		}
	}
	return lines
}

func checkWeights(t *testing.T, lines []string, records int) {
	t.Helper()
	sum := 0.0
	for _, line := range lines {
		sum += ot.Output{JSON: line}.Fields()["w"].(float64)
	}
	// Four standard errors, since lines come about two to a request.
	if tolerance := 4 * math.Sqrt(2.4/float64(len(lines))); math.Abs(sum/float64(records)-1) > tolerance {
		t.Errorf("the weights of %d lines add up to %v, for %d records", len(lines), sum, records)
	}
}

const (
	inThree = "interval 3"
	limited = "interval 1; max_rate_per_min 4000"
	byA2    = "interval 2; hash_key a"
	byA5    = "interval 5; hash_key a"
	byB     = "interval 3; hash_key b"
	byTail  = "interval 4; hash_key a; keep failed; hold 2s"
)

func TestWeightsAddUpForAnyOrderOfTiers(t *testing.T) {
	const records = 30000
	orders := [][]string{{byA2, inThree, byA5}, {inThree, byA2, byA5}, {byA2, byB, byA5}, {byTail, inThree, byA5}, {byA2, limited, byTail}}
	for _, order := range orders {
		t.Run(strings.Join(order, " | "), func(t *testing.T) { checkWeights(t, throughTiers(t, traffic(1, records), order...), records) })
	}
	kinds := []string{inThree, limited, byA2, byA5, byB, byTail}
	for _, first := range kinds {
		sampled := throughTiers(t, traffic(2, records), first)
		for _, second := range kinds {
			t.Run(first+" | "+second, func(t *testing.T) { checkWeights(t, throughTiers(t, sampled, second), records) })
		}
	}
}

func TestCountThenHashMultiplies(t *testing.T) {
	lines := throughTiers(t, ot.Numbered(`{"a":%d}`, 1, 100000), "interval 10", "interval 10; hash_key a")
	checkWeights(t, lines, 100000)
	if others := slices.DeleteFunc(lines, func(line string) bool { return strings.HasSuffix(line, `"w":100}`) }); len(others) > 1 {
		t.Errorf("these do not weigh 100: %v", others)
	}
}

func TestHashesOfOneKeyGiveTheLargerInterval(t *testing.T) {
	mixed := slices.Concat(throughTiers(t, traffic(3, 3000), byA2), throughTiers(t, traffic(4, 3000), byA5), traffic(5, 1000))
	for _, line := range throughTiers(t, mixed, "interval 10; hash_key a") {
		if !strings.HasSuffix(line, `"w":10}`) {
			t.Fatalf("got %s", line)
		}
	}
}

func TestWeightsAddUpWhenAgentsSampleInDifferentWays(t *testing.T) {
	const records = 30000
	mixed := slices.Concat(throughTiers(t, traffic(6, records), "interval 5"), throughTiers(t, traffic(7, records), byA5))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	checkWeights(t, throughTiers(t, mixed, "interval 10; hash_key a"), 2*records)
}
