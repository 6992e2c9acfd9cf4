package runner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

// BenchmarkSaveStall fills the default 64M, and reports the longest that
// Process took while a save ran. Each iteration is one save.
func BenchmarkSaveStall(b *testing.B) {
	logLine := func(keys int) func(int) string {
		return func(i int) string { return fmt.Sprintf(`{"k":%d,%s`, i%keys, recordtest.AccessLog[1:]) }
	}
	for _, c := range []struct {
		name       string
		definition operator.Definition
		options    string
		body       func(i int) string
	}{
		{"transaction, 1000 keys", transaction.Definition, "group_by k", logLine(1000)},
		{"transaction, 100000 keys", transaction.Definition, "group_by k", logLine(100_000)},
		{"quantiles, 100000 keys", numericcounter.Definition, "count_key n; group_by k; quantiles 0.5", func(i int) string {
			return fmt.Sprintf(`{"k":%d,"n":%d}`, i%100_000, 1<<(i/100_000))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			in := operatortest.StartAs(b, runner.Output, c.definition, c.options+"; store_interval 1h; store_file "+b.TempDir()+"/state")
			for i := 0; i%100 != 0 || in.Totals().HeldBytes < 63<<20; i++ {
				process(in, "app", recordtest.Entries(c.body(i*7919%100_000+i/100_000*100_000))) // in no order of memory
			}
			chunk := []byte(recordtest.Entries(c.body(0)))
			var longest, sum time.Duration
			for b.Loop() {
				saved := make(chan error, 1)
				in.Process([]byte("app"), chunk, nil)
				go func() { saved <- in.Save() }()
				var stall time.Duration
				for len(saved) == 0 {
					start := time.Now()
					in.Process([]byte("app"), nil, nil)
					stall = max(stall, time.Since(start))
					time.Sleep(200 * time.Microsecond)
				}
				if err := <-saved; err != nil {
					b.Fatal(err)
				}
				longest, sum = max(longest, stall), sum+stall
			}
			b.ReportMetric(longest.Seconds()*1000, "ms-longest-stall")
			b.ReportMetric(sum.Seconds()*1000/float64(b.N), "ms-mean-stall")
		})
	}
}

// BenchmarkStatistics gives one load, in turns, to an instance without stats_dir
// and to one with it. pkg/metrics has the cost of writing a second's rows.
func BenchmarkStatistics(b *testing.B) {
	const options, records = "count_key size; pattern1 small 0 1k; pattern2 large 1k", 1000
	tag, chunk := []byte("app"), []byte(strings.Repeat(recordtest.Entries(recordtest.AccessLog), records))
	instances := [...]*operatortest.Instance{
		operatortest.StartAs(b, runner.Filter, numericcounter.Definition, options),
		operatortest.StartAs(b, runner.Filter, numericcounter.Definition, options+"; stats_dir "+b.TempDir()),
	}
	var spent [len(instances)]time.Duration
	for b.Loop() {
		for i, in := range instances {
			start := time.Now()
			in.Process(tag, chunk, nil)
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0])/float64(b.N*records), "ns/record")
	b.ReportMetric(100*(float64(spent[1])/float64(spent[0])-1), "%-added")
}
