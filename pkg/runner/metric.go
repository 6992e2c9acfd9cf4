package runner

import (
	"time"

	"weir/pkg/operator"
	"weir/pkg/series"
)

// checkMetric refuses a metric on a host that has no way to send one.
func (p *Plan) checkMetric() error {
	if p.traits.Metric == nil {
		return nil
	}
	p.given.Unused("with metric_name, whose values are always buffered in memory", "emitter_storage.type")
	if p.form.Sink {
		return p.given.Errorf("metric_name", "an output cannot make metrics; move the plugin to filters:, and match its tag with an output such as prometheus_exporter")
	}
	return nil
}

// Metric returns the present values of the operator's metric, or nil if it keeps none.
func (r *Runner) Metric() *series.Metric { return r.MetricAfter(0) }

// MetricAfter is Metric for a host that reads it again and again. newFor is as in operator.Meter.
func (r *Runner) MetricAfter(newFor time.Duration) *series.Metric {
	r.mu.Lock()
	defer r.mu.Unlock()
	meter, ok := r.operator.(operator.Meter)
	if !ok {
		return nil
	}
	r.readClock()
	return meter.Metric(r.now, newFor)
}
