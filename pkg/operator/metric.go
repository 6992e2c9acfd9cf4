package operator

import (
	"time"

	"weir/pkg/series"
)

// Meter is an Operator that keeps a metric in place of emitting results. The host
// reads it when it is due, so only the latest values ever wait for delivery.
type Meter interface {
	// Metric returns a copy of every series. One that adds up IsNew for so long after it is first returned.
	Metric(now Now, newFor time.Duration) *series.Metric
}

// MetricTraits describes the metric of settings that build a Meter.
type MetricTraits struct {
	Tag   string
	Shape series.Metric // without series
	// Interval is how often the host is to read it, and Scrape how often Prometheus is taken to read the host.
	Interval, Scrape time.Duration
}
