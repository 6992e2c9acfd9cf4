package runner_test

import (
	"strings"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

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
			operatortest.Process(in.Runner, tag, chunk)
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0])/float64(b.N*records), "ns/record")
	b.ReportMetric(100*(float64(spent[1])/float64(spent[0])-1), "%-added")
}
