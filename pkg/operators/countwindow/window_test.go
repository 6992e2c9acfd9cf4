package countwindow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/pkg/delivery"
	ot "weir/pkg/operator/operatortest"
	"weir/pkg/proptest"
	"weir/pkg/runner"
)

func alertsAt(t ot.T, options string, seconds ...int) int {
	in := ot.StartAs(t, runner.Output, Definition, options)
	feedAtSeconds(in, seconds...)
	in.Stop()
	return len(in.Take())
}

func TestStrayAmongFiveHidesNoAlert(t *testing.T) {
	for _, stray := range []int{880, 939, 1062, 1200, 900000000} {
		for place := range 6 {
			seconds := slices.Insert([]int{1000, 1001, 1002, 1003, 1004}, place, stray)
			if alerts := alertsAt(t, "size 5; within 1m", seconds...); alerts != 1 {
				t.Errorf("%v gave %d alerts", seconds, alerts)
			}
		}
	}
}

func TestOneStrayTimestampNeitherHidesNorRaisesAnAlert(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		options := rapid.SampledFrom([]string{
			"size 3; within 10s", "size 4; within 10s; purge_size 1", "size 3; within 10s; cooldown 20s", "size 2; within 1m; cooldown 5s",
		}).Draw(t, "options")
		seconds := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1, 2, 4, 9, 15, 30}), 1, 30).Draw(t, "gaps")
		for i := 1; i < len(seconds); i++ {
			seconds[i] += seconds[i-1]
		}
		stray := rapid.SampledFrom([]int{-86400, -200, 2000, 86400}).Draw(t, "stray")
		withStray := slices.Insert(slices.Clone(seconds), rapid.IntRange(0, len(seconds)).Draw(t, "place"), stray)
		if got, want := alertsAt(t, options, withStray...), alertsAt(t, options, seconds...); got != want {
			t.Fatalf("%v gave %d alerts, and %d without the stray", withStray, got, want)
		}
	})
}

func TestStrayInAWindowDoesNotProlongItsCooldown(t *testing.T) {
	if alerts := alertsAt(t, "size 2; cooldown 10s", 1, 86400, 2, 3, 100, 101); alerts != 2 {
		t.Errorf("got %d alerts", alerts)
	}
}

func TestSlidingWindowsAreMadeAsTheHostTakesThem(t *testing.T) {
	const records, size = 5000, 1000
	in := ot.StartAs(t, runner.Filter, Definition, fmt.Sprintf("size %d; purge_size 1; within 1h", size))
	chunk := ot.Chunk(0, ot.Numbered(`{"n":%d,"pad":"`+strings.Repeat("x", 180)+`"}`, 1, records)...)
	ot.Process(in.Runner, []byte("a"), chunk)
	most, windows := in.Totals().HeldBytes, 0
	for before := -1; windows > before; most = max(most, in.Totals().HeldBytes) {
		before = windows
		_, err := in.Runner.Tick(runner.Sink(func(batch *delivery.Batch) error {
			windows += strings.Count(string(batch.Chunk()), "\xa6window")
			return nil
		}))
		if err != nil {
			t.Fatal(err)
		}
	}
	if windows != records-size+1 || most > 32<<20 {
		t.Errorf("%d windows were made, with up to %d bytes held", windows, most)
	}
}

func TestWaitingRecordsGiveTheSameResultsInTheSameOrder(t *testing.T) {
	for _, options := range []string{"purge_size 1", "purge_size 3; within 5s; emit_partial true", "within 5s", "cooldown 2s; within 5s"} {
		run := func(pressed bool) []string {
			var pressure ot.Pressure
			random := rand.New(rand.NewPCG(1, 2))
			in := ot.Start(t, pressure.Apply(Definition), "size 5; keep_input false; max_size 1K; tag out;"+options+ot.StoreOption(t))
			for n := range 300 {
				pressure.Set(pressed && n%50 < 45)
				in.Freeze(time.Duration(random.IntN(13)/12*6+random.IntN(2)) * time.Second)
				in.FeedAt(in.Now()+time.Duration(random.IntN(20)/19)*time.Hour, "a", fmt.Sprintf(`{"n":%d,"pad":%q}`, n, strings.Repeat("x", 300)))
				if n%70 == 69 {
					in.Restart(0)
				}
			}
			pressure.Set(false)
			in.Wait(time.Minute)
			return slices.DeleteFunc(ot.Lines(in.Take()), func(line string) bool { return !strings.HasPrefix(line, "out") })
		}
		if got, want := run(true), run(false); !slices.Equal(got, want) || len(want) < 20 {
			t.Errorf("%s: got %d results, want %d", options, len(got), len(want))
		}
	}
}

func TestLargeWindowLeavesInParts(t *testing.T) {
	pad := strings.Repeat("x", 70<<10)
	for options, records := range map[string]int{"size 100": 100, "size 100; keep_input false": 100, "size 200; keep_input false; emit_partial true": 100} {
		in := startResults(t, options+"; key_fields k")
		in.Feed("a", ot.Numbered(`{"n":%d,"k":"key","pad":"`+pad+`"}`, 1, records)...)
		in.Stop()
		got, next := in.Take(), 1.0
		for i, o := range got {
			fields := o.Fields()
			members := fields["window"].([]any)
			if len(o.Raw) > 3<<20 || fields["part"] != float64(i+1) || fields["parts"] != 3.0 || fields["size"] != float64(len(members)) ||
				!strings.HasPrefix(o.JSON, `{"keys":{"k":"key"},`) {
				t.Fatalf("%s: part %d has %d bytes, and starts %.100s", options, i+1, len(o.Raw), o.JSON)
			}
			for _, member := range members {
				if n := member.(map[string]any)["n"]; n != next {
					t.Fatalf("%s: got record %v, want %v", options, n, next)
				}
				next++
			}
		}
		if len(got) != 3 || next != 101 || in.Totals().Held != 0 {
			t.Errorf("%s: %d parts, with %+v", options, len(got), in.Totals())
		}
	}
}

func TestRecordOverMaxSizeGoesOn(t *testing.T) {
	large := `{"k":"` + strings.Repeat("x", 500) + `"}` // the result would have it twice
	in := ot.Start(t, Definition, "size 2; key_fields k; keep_input false; max_size 1K")
	in.Feed("a", large)
	in.Expect("a " + large)
	if !strings.Contains(in.Problems(), "max_size") {
		t.Errorf("got %q", in.Problems())
	}
}

// BenchmarkLargeWindow has 100 records a second. The cost of a record should not depend on within.
func BenchmarkLargeWindow(b *testing.B) {
	for _, jitter := range []time.Duration{0, 2 * time.Second} {
		for _, within := range []string{"10s", "199s", "1000s"} {
			b.Run(fmt.Sprintf("within=%s,jitter=%v", within, jitter), func(b *testing.B) {
				const records = 30000
				var chunk []byte
				for n := range records {
					chunk = append(chunk, ot.Chunk(time.Duration(n)*10*time.Millisecond+rand.N(jitter+1), `{"status":404}`)...)
				}
				for b.Loop() {
					ot.Process(ot.StartAs(b, runner.Filter, Definition, "size 20000; within "+within).Runner, []byte("a"), chunk)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
			})
		}
	}
}
