package bench

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"weir/pkg/delivery"
	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators"
	"weir/pkg/runner"
	. "weir/test/flbtest"
)

// alone is a use in this process, without Fluent Bit.
type alone struct {
	*operatortest.Instance
	t     testing.TB
	load  *load
	chunk []byte
}

func (u use) startAlone(t testing.TB, l *load) *alone {
	plugin := slices.IndexFunc(operators.All, func(d operator.Definition) bool { return d.Name == u.plugin })
	in := operatortest.StartAs(t, runner.Filter, operators.All[plugin], u.options)
	return &alone{Instance: in, t: t, load: l}
}

var discard = runner.Sink(func(*delivery.Batch) error { return nil })

// round feeds each batch, and returns the CPU time that the runner took.
func (a *alone) round() (took time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	a.load.renew()
	for _, batch := range a.load.batches {
		a.chunk = append(a.chunk[:0], batch...) // Fluent Bit leaves it in the cache too
		a.Freeze(15 * time.Millisecond / time.Duration(len(a.load.batches)))
		start := threadCPU()
		a.Process(runner.Arrival{Tag: []byte("app"), Chunk: a.chunk})
		Must(a.t, a.Deliver(discard))
		took += threadCPU() - start
	}
	return took
}

func threadCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) // every thread has that clock
	return time.Duration(used.Nano())
}

func TestEveryUseFitsEveryShape(t *testing.T) {
	for _, s := range []shape{flat, mixed} {
		l := s.load(1000, 1)
		for _, u := range uses {
			a := u.on(t, s).startAlone(t, l)
			a.round()
			a.round()
			_, err := a.Runner.Stop(discard)
			Must(t, err)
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
				a, least := u.on(b, s).startAlone(b, l), time.Duration(math.MaxInt64)
				for range 20 {
					least = min(least, a.round())
				}
				fmt.Printf("| %s | %d |\n", u.name, least/roundRecords)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
