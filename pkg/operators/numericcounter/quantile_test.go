package numericcounter

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tinylib/msgp/msgp"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record"
)

// checkQuantiles counts the samples, and returns the largest relative error of a quantile.
func checkQuantiles(t *testing.T, samples []float64) (worst float64) {
	t.Helper()
	in := start(t, "aggregate all; quantiles 0 0.001 0.01 0.07 0.25 0.3 0.5 0.75 0.9 0.99 0.999 0.9999 1")
	for part := range slices.Chunk(samples, 1000) {
		var chunk []byte
		for _, value := range part {
			chunk = msgp.AppendMapHeader(record.AppendHeader(chunk, ot.Epoch.UnixNano()), 1)
			chunk = msgp.AppendFloat64(msgp.AppendString(chunk, "v"), value)
		}
		in.FeedChunk("a", chunk)
	}
	in.Stop()
	result := in.Take()[0].Fields()
	slices.Sort(samples)
	for name, inTenThousand := range map[string]int{"p0": 0, "p0_1": 10, "p1": 100, "p7": 700, "p25": 2500, "p30": 3000,
		"p50": 5000, "p75": 7500, "p90": 9000, "p99": 9900, "p99_9": 9990, "p99_99": 9999, "p100": 10000} {
		exact := samples[max(0, (len(samples)*inTenThousand+9999)/10000-1)]
		got, ok := result[name].(float64)
		if !ok || math.Abs(got-exact) > 0.01*math.Abs(exact) {
			t.Errorf("%s is %v, and exactly %v", name, result[name], exact)
		} else if exact != 0 {
			worst = max(worst, math.Abs(got/exact-1))
		}
	}
	return worst
}

func TestQuantilesOfAMillionSkewedSamplesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	logNormal := func() float64 { return math.Exp(3 * random.NormFloat64()) }
	for name, draw := range map[string]func() float64{
		"Pareto":                        func() float64 { return math.Pow(1-random.Float64(), -1/0.8) },
		"log-normal, zero and negative": func() float64 { return logNormal() * []float64{-1, 0, 1, 1, 1}[random.IntN(5)] },
	} {
		samples := make([]float64, 1_000_000)
		for i := range samples {
			samples[i] = draw()
		}
		t.Logf("%s: the largest error is %.2f%%", name, 100*checkQuantiles(t, samples))
	}
}

func TestQuantilesOfFewSamplesAndOfExtremes(t *testing.T) {
	var powers []float64
	for n := range 100 {
		powers = append(powers, math.Pow(2, float64(n)))
	}
	for _, samples := range [][]float64{{42}, {0, 0}, {-3, 8}, powers, {-math.MaxFloat64, -1e-300, 0, 1e-300, 1e308, math.MaxFloat64}} {
		checkQuantiles(t, samples)
	}
}
