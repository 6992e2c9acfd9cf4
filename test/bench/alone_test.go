package bench

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators"
	"weir/pkg/runner"
	. "weir/test/flbtest"
)

// alone is a use in this process, without Fluent Bit.
type alone struct {
	*operatortest.Instance
	t      testing.TB
	load   *load
	source runner.Source
	chunk  []byte
}

func (u use) startAlone(t testing.TB, l *load) *alone {
	plugin := slices.IndexFunc(operators.All, func(d operator.Definition) bool { return d.Name == u.plugin })
	in := operatortest.StartAs(t, runner.Filter, operators.All[plugin], u.options)
	return &alone{Instance: in, t: t, load: l, source: runner.Source{PrefersBatches: true}}
}

// round feeds each batch, and returns the time that the runner took.
func (a *alone) round() (took time.Duration) {
	a.load.renew()
	for _, batch := range a.load.batches {
		a.chunk = append(a.chunk[:0], batch...) // Fluent Bit leaves it in the cache too
		a.Freeze(15 * time.Millisecond / time.Duration(len(a.load.batches)))
		start := time.Now()
		a.ProcessFrom(&a.source, []byte("app"), a.chunk, func([]byte) {})
		Must(a.t, a.Deliver(func(*runner.Batch) error { return nil }))
		took += time.Since(start)
	}
	return took
}

func TestEveryUseFitsEveryShape(t *testing.T) {
	for _, s := range []shape{flat, mixed} {
		l := s.load(1000, 1)
		for _, u := range uses {
			a := u.on(s).startAlone(t, l)
			a.round()
			a.round()
			Must(t, a.Runner.Stop(func(*runner.Batch) error { return nil }))
			if totals := a.Totals(); totals.Used < roundRecords/2 || totals.MissingKey > 0 || a.Problems() != "" {
				t.Errorf("%s on %s records: %+v\n%s", u.name, s.name, totals, a.Problems())
			}
		}
	}
}

// BenchmarkAlone gives Weir's own part, as the quickest of many rounds. It is for -cpuprofile, and for judging small changes.
func BenchmarkAlone(b *testing.B) {
	for _, s := range []shape{flat, nested, unparsed, mixed} {
		b.Run(s.name, func(b *testing.B) {
			l := s.load(1000, 1)
			fmt.Println("\n| Use | ns a record |\n|---|---:|")
			for _, u := range chosen(uses) {
				a, least := u.on(s).startAlone(b, l), time.Duration(math.MaxInt64)
				for range 20 {
					least = min(least, a.round())
				}
				fmt.Printf("| %s | %d |\n", u.name, least/roundRecords)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
