package fluentbit

import (
	"time"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/metrics"
	"weir/pkg/runner"
)

// exporter puts an instance's totals among the metrics that Fluent Bit serves for it.
type exporter struct {
	statistics *abi.Statistics
	series     []exportedSeries
	updated    time.Time
}

type exportedSeries struct {
	value func(*metrics.Totals) float64
	set   func(time.Time, float64)
	shown float64
}

// refreshAfter is under the second at which the host collects metrics.
const refreshAfter = 500 * time.Millisecond

func newExporter(statistics *abi.Statistics, plan *runner.Plan) *exporter {
	e := &exporter{statistics: statistics}
	for _, exported := range metrics.Prometheus {
		e.add(exported.Value, e.create(exported), plan.ID, definition.Name)
	}
	if len(plan.MetricNames()) > 0 {
		matched := e.create(metrics.PrometheusMatched, "metric")
		for i, name := range plan.MetricNames() {
			e.add(func(t *metrics.Totals) float64 { return float64(t.Matched[i]) }, matched, plan.ID, definition.Name, name)
		}
	}
	return e
}

func (e *exporter) create(exported metrics.Exported, labels ...string) abi.Metric {
	return e.statistics.Add("weir", exported.Name, exported.Help, exported.IsGauge, append([]string{"id", "plugin"}, labels...)...)
}

func (e *exporter) add(value func(*metrics.Totals) float64, metric abi.Metric, labels ...string) {
	e.series = append(e.series, exportedSeries{value, metric.Series(labels...), -1})
}

func (e *exporter) isStale(now time.Time) bool { return now.Sub(e.updated) >= refreshAfter }

func (e *exporter) update(totals metrics.Totals) {
	e.updated = time.Now()
	for i := range e.series {
		s := &e.series[i]
		if value := s.value(&totals); value != s.shown {
			s.shown = value
			s.set(e.updated, value)
		}
	}
}
