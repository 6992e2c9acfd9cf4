package numericcounter

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"weir/pkg/keyed"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

func TestDistinctIsExactForFewValuesAndCloseForMany(t *testing.T) {
	random, worst := rand.New(rand.NewPCG(1, 2)), 0.0
	for range 10 {
		budget := &keyed.Budget{MaxBytes: 64 << 20}
		s := sketches[tally]{table: keyed.NewTable[tally](budget)}
		g, other := s.table.Insert([]byte("a"), 0), s.table.Insert([]byte("b"), 0)
		for n, next := 1, 1; n <= 1_000_000; n++ {
			hash := random.Uint64()
			s.add(g, &g.Value.distinct, hash)
			s.add(g, &g.Value.distinct, hash)
			if n < next {
				continue
			}
			next += 1 + n/4
			got := s.count(g.Data, g.Value.distinct)
			worst = max(worst, math.Abs(got/float64(n)-1))
			if n <= mostExact && got != float64(n) || worst > 0.03 || budget.Bytes > 100<<10 {
				t.Fatalf("%d values are counted as %v, in %d bytes", n, got, budget.Bytes)
			}
			s.merge(other, &other.Value.distinct, g.Data, g.Value.distinct)
			if merged := s.count(other.Data, other.Value.distinct); merged != got {
				t.Fatalf("%v values are %v once merged into a part of themselves", got, merged)
			}
		}
	}
	t.Logf("the worst error is %.2f%%", 100*worst)
}

func TestManyDistinctValuesContinueOverARestart(t *testing.T) {
	in := ot.Start(t, Definition, "distinct_key u; aggregate all; keep_input false"+ot.StoreOption(t))
	for first := 0; first < 30000; first += 3000 {
		in.Feed("a", ot.Numbered(`{"u":"user%d"}`, first, first+4999)...)
		in.Restart(0)
	}
	in.Wait(2 * time.Minute)
	if got := in.Take(); len(got) != 2 || math.Abs(got[0].Fields()["distinct"].(float64)/32000-1) > 0.03 || got[1].Fields()["distinct"] != 0.0 {
		t.Errorf("got %v", got)
	}
}

// benchmarkSizes gives the cost of a record whose field k has ten and a hundred times as many values.
func benchmarkSizes(b *testing.B, options func(values int) string) {
	for _, values := range []int{500, 5000, 50000} {
		b.Run(fmt.Sprint(values), func(b *testing.B) {
			in, random := ot.StartAs(b, runner.Filter, Definition, options(values)), rand.New(rand.NewPCG(1, 2))
			bodies := make([]string, 200000)
			for i := range bodies {
				bodies[i] = fmt.Sprintf(`{"k":"user%d"}`, random.IntN(values))
			}
			chunk := []byte(recordtest.Entries(bodies...))
			for b.Loop() {
				ot.Process(in.Runner, []byte("a"), chunk)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(bodies)), "ns/record")
		})
	}
}

func BenchmarkManyValues(b *testing.B) {
	for name, options := range map[string]string{
		"distinct": "distinct_key k", "groups": "group_by k", "top": "group_by k; top 10", "silence": "group_by k; silent_after 1h",
	} {
		b.Run(name, func(b *testing.B) { benchmarkSizes(b, func(int) string { return options }) })
	}
	b.Run("top past max_keys", func(b *testing.B) {
		benchmarkSizes(b, func(values int) string { return fmt.Sprint("group_by k; top 10; max_keys ", values/5) })
	})
}
