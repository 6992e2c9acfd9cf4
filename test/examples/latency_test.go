package examples

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestLatencyRecipe(t *testing.T) { inBothSyntaxes(t, "latency", testLatency) }

func testLatency(t *testing.T, e *example) {
	type group struct {
		Date  time.Time
		Route string
	}
	type buckets struct {
		Fast     int `json:"fast_count"`
		Fair     int `json:"fair_count"`
		Slow     int `json:"slow_count"`
		Stuck    int `json:"stuck_count"`
		Messages int
	}
	type result struct {
		group
		buckets
		P50, P99 float64
	}
	e.start()
	times := map[group][]float64{}
	for _, line := range e.sample("access.log") {
		if a := parseAccess(t, line); a.status != "404" {
			g := group{minuteEnd(a.at), a.route}
			times[g] = append(times[g], a.seconds)
		}
	}
	results := decode[result](t, e.untilCount(len(times)).JSON())
	got, want := map[group]buckets{}, map[group]buckets{}
	for g, seconds := range times {
		slices.Sort(seconds)
		below := func(limit float64) int { n, _ := slices.BinarySearch(seconds, limit); return n }
		want[g] = buckets{below(0.05), below(0.25) - below(0.05), below(1) - below(0.25), len(seconds) - below(1), len(seconds)}
	}
	for _, r := range results {
		got[r.group] = r.buckets
	}
	equal(t, "results", len(results), len(want))
	equalByKey(t, got, want)
	if t.Failed() {
		return
	}
	for _, r := range results {
		seconds := times[r.group]
		for percent, estimate := range map[int]float64{50: r.P50, 99: r.P99} {
			if exact := seconds[nearestRank(percent, len(seconds))-1]; math.Abs(estimate-exact) > exact/100 {
				t.Errorf("%v: p%d is %v, want %v within 1%%", r.group, percent, estimate, exact)
			}
		}
	}
}

func nearestRank(percent, count int) int { return (percent*count + 99) / 100 }
