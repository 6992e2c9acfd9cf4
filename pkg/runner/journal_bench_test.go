package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
	"weir/pkg/store"
)

// waitedForCore returns how long the thread has been ready to run while other work had the cores.
func waitedForCore(b *testing.B) (waited time.Duration) {
	stat, err := os.ReadFile("/proc/thread-self/schedstat")
	if err == nil {
		_, err = fmt.Sscan(string(stat), new(int64), &waited)
	}
	if err != nil {
		b.Skip(err)
	}
	return waited
}

// stall returns how long a call takes, less its wait for a core, so that a busy machine does not count.
func stall(b *testing.B, call func()) time.Duration {
	before, start := waitedForCore(b), time.Now()
	call()
	took := time.Since(start)
	return took - (waitedForCore(b) - before)
}

// BenchmarkJournalStall fills the default 64M, and then goes on through one compaction in each iteration.
// It reports the longest that a chunk or a tick holds up the pipeline, with its writes and beside the syncs.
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
			var stalls []time.Duration
			step := func() (compacting bool) {
				var bodies []string
				for ; len(bodies) < chunkRecords; sent++ {
					bodies = append(bodies, c.body(sent))
				}
				s.now += 20 * time.Millisecond
				chunk := operatortest.Chunk(s.now, bodies...)
				stalls = append(stalls,
					stall(b, func() { r.Process([]byte("app"), chunk, func([]byte) {}) }),
					stall(b, func() { _, _ = r.Tick(func(*runner.Batch) error { return nil }) }))
				_, err := os.Stat(next)
				return err == nil
			}
			for r.Totals().HeldBytes < 40<<20 {
				step()
			}
			stalls = nil
			for b.Loop() {
				for !step() {
				}
				b.ReportMetric(float64(r.Totals().HeldBytes>>20), "MB-held")
				for step() {
					time.Sleep(4 * time.Millisecond)
				}
			}
			slices.Sort(stalls)
			b.ReportMetric(stalls[len(stalls)*999/1000].Seconds()*1000, "ms-p99.9")
			b.ReportMetric(slices.Max(stalls).Seconds()*1000, "ms-longest")
			b.ReportMetric(0, "ns/op")
			s.close()
		})
	}
}
