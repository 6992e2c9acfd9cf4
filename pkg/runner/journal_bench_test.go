package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"weir/pkg/delivery"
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

func threadCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) // it cannot fail for this clock
	return time.Duration(used.Nano())
}

// stall is the most that any call has taken, less its wait for a core, and the most CPU that any has used.
// On a busy machine the first still has the waits of the runtime's other threads.
type stall struct{ longest, mostCPU time.Duration }

func (s *stall) measure(b *testing.B, call func()) {
	waited, used, start := waitedForCore(b), threadCPU(), time.Now()
	call()
	took := time.Since(start)
	s.mostCPU = max(s.mostCPU, threadCPU()-used)
	s.longest = max(s.longest, took-(waitedForCore(b)-waited))
}

// BenchmarkJournalStall fills the default 64M, and then goes on through one compaction in each iteration.
// It reports the longest that a chunk or a tick holds up the pipeline, with its writes and beside the syncs,
// and the longest that the journal alone does.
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
			var worst, saving stall
			defer runner.AroundFrames(func(step func()) { saving.measure(b, step) })()
			step := func() (compacting bool) {
				var bodies []string
				for ; len(bodies) < chunkRecords; sent++ {
					bodies = append(bodies, c.body(sent))
				}
				s.now += 20 * time.Millisecond
				chunk := operatortest.Chunk(s.now, bodies...)
				worst.measure(b, func() { operatortest.Process(r, []byte("app"), chunk) })
				worst.measure(b, func() { _, _ = r.Tick(runner.Sink(func(*delivery.Batch) error { return nil })) })
				_, err := os.Stat(next)
				return err == nil
			}
			for r.Totals().HeldBytes < 40<<20 {
				step()
			}
			worst, saving = stall{}, stall{}
			for b.Loop() {
				for !step() {
				}
				b.ReportMetric(float64(r.Totals().HeldBytes>>20), "MB-held")
				for step() {
					time.Sleep(4 * time.Millisecond)
				}
			}
			b.ReportMetric(worst.longest.Seconds()*1000, "ms-longest")
			b.ReportMetric(worst.mostCPU.Seconds()*1000, "ms-most-CPU")
			b.ReportMetric(saving.longest.Seconds()*1000, "ms-longest-save")
			b.ReportMetric(0, "ns/op")
			s.close()
		})
	}
}
