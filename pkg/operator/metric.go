package operator

import (
	"time"

	"weir/pkg/series"
)

// Meter is an Operator that keeps a metric in place of emitting results. The host
// reads it when it is due, so only the latest values ever wait for delivery.
type Meter interface {
	// Metric returns a copy of every series.
	Metric(now Now) *series.Metric
}

// MetricTraits describes the metric of settings that build a Meter.
type MetricTraits struct {
	Tag  string
	Kind series.Kind
	// Interval is how often the host is to read it.
	Interval time.Duration
}
