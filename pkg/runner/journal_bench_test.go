package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
	"weir/pkg/store"
)

func threadTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) // it cannot fail for this clock
	return time.Duration(used.Nano())
}

// BenchmarkJournalStall fills the default 64M, and then sends 50,000 records a second through a compaction
// in each iteration. It reports how long the steps of a compaction hold up the pipeline.
func BenchmarkJournalStall(b *testing.B) {
	const chunkRecords = 200
	logLine := func(keys int) func(int) string {
		return func(i int) string { return fmt.Sprintf(`{"k":%d,%s`, i*7919%keys, recordtest.AccessLog[1:]) }
	}
	for name, c := range map[string]struct {
		instance
		body func(i int) string
	}{
		"transaction, 1000 keys":   {instance{definition: transaction.Definition, options: "group_by k"}, logLine(1000)},
		"transaction, 100000 keys": {instance{definition: transaction.Definition, options: "group_by k"}, logLine(100_000)},
		"count_window, 4 keys":     {instance{definition: countwindow.Definition, options: "size 1000000; key_fields k; within 20s"}, logLine(4)},
		"quantiles, 50000 keys": {instance{definition: numericcounter.Definition, options: "count_key n; group_by k; quantiles 0.5; unit day"},
			func(i int) string { return fmt.Sprintf(`{"k":%d,"n":%d}`, i*7919%50_000, 1<<(i/50_000%30)) }},
	} {
		b.Run(name, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			s := newService(b)
			s.storage = b.TempDir()
			r := s.start(c.instance)
			next := store.JournalPath(filepath.Join(s.storage, ".weir"), c.definition.Name+"_0", 1) + ".next"
			sent := 0
			step := func() (took, used time.Duration, compacting bool) {
				var bodies []string
				for ; len(bodies) < chunkRecords; sent++ {
					bodies = append(bodies, c.body(sent))
				}
				s.now += 20 * time.Millisecond
				chunk := operatortest.Chunk(s.now, bodies...)
				start, before := time.Now(), threadTime()
				r.Process([]byte("app"), chunk, func([]byte) {})
				took, used = time.Since(start), threadTime()-before
				_, _ = r.Tick(func(*runner.Batch) error { return nil })
				_, err := os.Stat(next)
				return took, used, err == nil
			}
			var tooks, useds []time.Duration
			for b.Loop() {
				took, used, compacting := step()
				for !compacting || r.Totals().HeldBytes < 30<<20 {
					took, used, compacting = step()
				}
				b.ReportMetric(float64(r.Totals().HeldBytes>>20), "MB-held")
				for compacting {
					tooks, useds = append(tooks, took), append(useds, used)
					time.Sleep(4 * time.Millisecond)
					took, used, compacting = step()
				}
			}
			slices.Sort(tooks)
			b.ReportMetric(tooks[len(tooks)/2].Seconds()*1000, "ms-median")
			b.ReportMetric(slices.Max(tooks).Seconds()*1000, "ms-longest")
			b.ReportMetric(slices.Max(useds).Seconds()*1000, "ms-most-CPU")
			b.ReportMetric(0, "ns/op")
			s.close()
		})
	}
}
