package fluentbit

import (
	"slices"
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
	labels     []string
	breakdowns []exportedBreakdown
	// zeroFor is how long a new flow shows 0, since rate() sees only what is added after a series' first sample.
	zeroFor time.Duration
}

// exportedBreakdown gets series as its flows appear.
type exportedBreakdown struct {
	metrics.Breakdown
	metrics []abi.Metric
	flows   int
}

type exportedSeries struct {
	value func(*metrics.Totals) float64
	set   func(time.Time, float64)
	shown float64
}

// refreshAfter is under the second at which the host collects metrics.
const refreshAfter = 500 * time.Millisecond

// oneScrape covers the scrape_interval that Prometheus comes with, and that second.
const oneScrape = 17 * time.Second

// newExporter makes every metric now. The host lists one before it is whole, so no thread may do that while the engine runs.
// Without ticks, an update comes only with a chunk, and so must show all that there is.
func newExporter(statistics *abi.Statistics, plan *runner.Plan, first metrics.Totals, ticks bool) *exporter {
	e := &exporter{statistics: statistics, labels: []string{plan.ID, definition.Name}}
	all := metrics.Prometheus
	if definition.Samples {
		all = slices.Concat(all, metrics.PrometheusSampling)
		for _, breakdown := range metrics.Breakdowns {
			b := exportedBreakdown{Breakdown: breakdown}
			for _, name := range metrics.FlowNames(first.Sampled.DryRun) {
				b.metrics = append(b.metrics, e.create(metrics.Exported{Name: b.Label + "_" + name + "_total", Help: b.Help}, b.Label))
			}
			e.breakdowns = append(e.breakdowns, b)
		}
	}
	for _, exported := range all {
		e.add(exported.Value, e.create(exported))
	}
	if len(plan.MetricNames()) > 0 {
		matched := e.create(metrics.PrometheusMatched, "metric")
		for i, name := range plan.MetricNames() {
			e.add(func(t *metrics.Totals) float64 { return float64(t.Matched[i]) }, matched, name)
		}
	}
	if e.update(first); ticks {
		e.zeroFor = oneScrape
	}
	return e
}

func (e *exporter) addNewFlows(b *exportedBreakdown, sampled *metrics.Sampled) {
	for flows := b.Flows(sampled); b.flows < len(flows); b.flows++ {
		at, shownFrom := b.flows, e.updated.Add(e.zeroFor)
		for i, metric := range b.metrics {
			e.add(func(t *metrics.Totals) float64 {
				if e.updated.Before(shownFrom) {
					return 0
				}
				return float64(b.Flows(&t.Sampled)[at].Numbers()[i])
			}, metric, flows[at].Name)
		}
	}
}

func (e *exporter) create(exported metrics.Exported, labels ...string) abi.Metric {
	return e.statistics.Add("weir", exported.Name, exported.Help, exported.IsGauge, append([]string{"id", "plugin"}, labels...)...)
}

func (e *exporter) add(value func(*metrics.Totals) float64, metric abi.Metric, labels ...string) {
	e.series = append(e.series, exportedSeries{value, metric.Series(slices.Concat(e.labels, labels)...), -1})
}

func (e *exporter) isStale(now time.Time) bool { return now.Sub(e.updated) >= refreshAfter }

func (e *exporter) update(totals metrics.Totals) {
	e.updated = time.Now()
	for i := range e.breakdowns {
		e.addNewFlows(&e.breakdowns[i], &totals.Sampled)
	}
	for i := range e.series {
		s := &e.series[i]
		if value := s.value(&totals); value != s.shown {
			s.shown = value
			s.set(e.updated, value)
		}
	}
}
