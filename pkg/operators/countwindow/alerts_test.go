package countwindow

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

func alertsOf(in *ot.Instance) (alerts []string) {
	for _, output := range in.Take() {
		if strings.HasPrefix(output.Tag, "window.") {
			alerts = append(alerts, output.JSON)
		}
	}
	return alerts
}

func wantAlerts(t *testing.T, in *ot.Instance, want ...string) {
	t.Helper()
	if got := alertsOf(in); strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDistinctValuesFillAWindowWithTheirNewestRecords(t *testing.T) {
	in := ot.Start(t, Definition, "size 3; distinct_field u; within 1m"+ot.StoreOption(t))
	in.Feed("a", `{"u":"ann","n":1}`, `{"u":"ann","n":2}`, `{"u":"bo","n":3}`, `{"u":"bo","n":4}`, `{"n":5}`)
	in.Restart(0)
	in.Feed("a", `{"u":"ann","n":6}`)
	wantAlerts(t, in)
	in.Feed("a", `{"u":"cy","n":7}`)
	wantAlerts(t, in, `{"size":3,"window":[{"u":"bo","n":4},{"u":"ann","n":6},{"u":"cy","n":7}]}`)
}

func TestRepeatsOfAValueTakeNoMoreMemory(t *testing.T) {
	in := ot.Start(t, Definition, "size 10; distinct_field u; within 1h")
	for i := range 20000 {
		in.Feed("a", fmt.Sprintf(`{"u":%d}`, i%9))
	}
	if held := in.Totals().HeldBytes; held > 8<<10 || len(alertsOf(in)) > 0 {
		t.Errorf("%d bytes are held", held)
	}
}

func TestWeightsAddUpExactly(t *testing.T) {
	for weight, records := range map[string]int{"0.1": 20, "0.3333333333333333": 6, "1.25": 2, "1e15": 1, `"many"`: 2} {
		in := ot.Start(t, Definition, "size 2; weight_key w; within 1m")
		for i := 1; i <= 3*records; i++ {
			in.Feed("a", `{"w":`+weight+`}`)
			if got := len(alertsOf(in)); (got == 1) != (i%records == 0) {
				t.Errorf("weight %s: %d alerts at record %d", weight, got, i)
			}
		}
	}
}

func TestAWindowOfOneTellsOfAKeysFirstRecord(t *testing.T) {
	in := ot.StartAs(t, runner.Filter, Definition, "size 1; key_fields k; cooldown 1h")
	in.Feed("a", `{"k":1}`, `{"k":1}`, `{"k":2}`)
	wantAlerts(t, in, `{"keys":{"k":1},"size":1,"window":[{"k":1}]}`, `{"keys":{"k":2},"size":1,"window":[{"k":2}]}`)
	for _, stray := range []time.Duration{-1000 * time.Hour, 0, 1000 * time.Hour, 0} {
		in.FeedAt(stray, "a", `{"k":1}`)
	}
	wantAlerts(t, in)
	in.Wait(time.Hour + time.Second)
	in.Feed("a", `{"k":1}`)
	wantAlerts(t, in, `{"keys":{"k":1},"size":1,"window":[{"k":1}]}`)
}

func TestFailuresAndThenASuccessGiveOneAlert(t *testing.T) {
	const options = "size 6; purge_size 1; within 5m; cooldown 10m; having last(window).ok && count(window, not .ok) == 5; max_size "
	for _, maxSize := range []string{"3M", "1K"} {
		for failures, want := range map[int]int{4: 0, 5: 1, 6: 1, 7: 1, 23: 1} {
			in, padding := ot.Start(t, Definition, options+maxSize), strings.Repeat("x", 300)
			for range 2 * want {
				in.Feed("a", ot.Numbered(`{"ok":false,"n":%d,"pad":"`+padding+`"}`, 1, failures)...)
				in.Feed("a", `{"ok":true}`)
			}
			if want == 0 {
				in.Feed("a", append(ot.Numbered(`{"ok":false,"n":%d}`, 1, failures), `{"ok":true}`, `{"ok":true}`)...)
			}
			if got := strings.Count(strings.Join(alertsOf(in), ""), `{"ok":true}`); got != want || in.Problems() != "" {
				t.Errorf("%d failures, max_size %s: %d alerts, and logged %q", failures, maxSize, got, in.Problems())
			}
		}
	}
}

func TestAWindowOfDecemberThatIsReadInMarchIsStampedInThePast(t *testing.T) {
	in := ot.Start(t, Definition, "size 2; time_field t; keep_input false")
	coming := time.Date(2026, time.December, 31, 23, 0, 0, 0, time.UTC)
	in.FeedAt(coming.Sub(ot.Epoch), "a", `{"t":"Dec 31 23:00:00"}`, `{"t":"Dec 31 23:00:00"}`)
	if got := in.Take(); len(got) != 1 || got[0].Stamp != coming.AddDate(-1, 0, 0).Sub(ot.Epoch) {
		t.Errorf("got %v", got)
	}
}

// Each value comes again in no order, and the window never fills.
func BenchmarkDistinctValues(b *testing.B) {
	for _, values := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(values), func(b *testing.B) {
			in := ot.StartAs(b, runner.Filter, Definition, fmt.Sprint("distinct_field u; within 1h; size ", values+1))
			var bodies []string
			for i := range 50000 {
				bodies = append(bodies, fmt.Sprintf(`{"u":"user%d"}`, i*i/7%values))
			}
			chunk := []byte(recordtest.Entries(bodies...))
			for b.Loop() {
				ot.Process(in.Runner, []byte("a"), chunk)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(bodies)), "ns/record")
		})
	}
}
