package fluentbit

import (
	"errors"
	"fmt"
	"time"

	"weir/pkg/operator"
	"weir/pkg/runner"
	"weir/pkg/series"
)

// metricInput is what a publisher needs of the private input.
type metricInput interface {
	CarryMetrics(tag string, encoded []byte) error
	Backlog() (bytes, chunks int)
}

// publisher gives an operator's metric to the host. Values are cumulative, so nothing
// is queued: what cannot be sent now is part of the next refresh.
type publisher struct {
	input   metricInput
	read    func() *series.Metric
	tag     string
	dialect series.Dialect
	every   time.Duration
	// mostBacklog is how much may wait for the outputs before refreshes are skipped.
	mostBacklog int

	next  time.Time
	shown bool // the outputs were last given some series
}

// flushMargin lets the host's flush come first, when both timers are due.
const flushMargin = 20 * time.Millisecond

var errOutputBehind = errors.New("an output has not taken the earlier values, which fill emitter_mem_buf_limit; counting continues")

// isAtLeast compares the major and minor parts of a version that the host has reported.
func isAtLeast(version string, major, minor int) bool {
	var hostMajor, hostMinor int
	_, _ = fmt.Sscanf(version, "%d.%d", &hostMajor, &hostMinor) // abi has checked its form
	return hostMajor > major || hostMajor == major && hostMinor >= minor
}

// checkMetric refuses a metric that this version of the host cannot carry.
func checkMetric(plan *runner.Plan, version string) error {
	metric := plan.Traits().Metric
	if metric != nil && metric.Kind == series.ExponentialHistogram && !isAtLeast(version, 5, 0) {
		return plan.Errorf("buckets", "needs Fluent Bit 5.0 or later, and this is %s; list upper bounds instead, such as 0.1 0.5 1", version)
	}
	return nil
}

// newPublisher leaves a flush between refreshes. Two in one chunk would put each series twice on prometheus_exporter's page.
func newPublisher(metric *operator.MetricTraits, version string, flush time.Duration) *publisher {
	modern := isAtLeast(version, 5, 1)
	return &publisher{
		tag: metric.Tag, every: max(metric.Interval, flush+flushMargin),
		dialect: series.Dialect{StartTimes: modern, NullLabels: modern},
	}
}

// tick refreshes the metric if that is due, and returns how soon it is again.
func (p *publisher) tick(clock func() time.Time) (wait time.Duration, err error) {
	if wait := p.next.Sub(clock()); wait > 0 {
		return wait, nil
	}
	sent := false
	backlog, _ := p.input.Backlog()
	if backlog < p.mostBacklog {
		sent, err = p.refresh()
	} else {
		err = errOutputBehind
	}
	// A first series does not wait for an interval.
	if sent || err != nil {
		p.next = clock().Add(p.every)
	}
	return p.every, err
}

func (p *publisher) refresh() (sent bool, err error) {
	metric := p.read()
	hasSeries := len(metric.Series) > 0
	if !hasSeries && !p.shown {
		return false, nil
	}
	if !hasSeries {
		// prometheus_exporter ignores a metric without series, and would show the last ones for ever.
		metric = &series.Metric{
			Name: metric.Name + "_series", Help: "Every series of " + metric.Name + " has expired.",
			Kind: series.Gauge, At: metric.At, Series: []series.Series{{Start: metric.At}},
		}
	}
	if err := p.input.CarryMetrics(p.tag, metric.AppendCMetrics(nil, p.dialect)); err != nil {
		return false, err
	}
	p.shown = hasSeries
	return true, nil
}

// startPublisher returns nil for a plan without a metric.
func (d *delivery) startPublisher(plan *runner.Plan) *publisher {
	if plan.Traits().Metric == nil {
		return nil
	}
	p := newPublisher(plan.Traits().Metric, d.site.Engine.Version, d.site.Engine.FlushInterval())
	p.input, p.read, p.mostBacklog = d.private, d.runner.Metric, plan.QueueLimit
	return p
}

// publish is a delivery's part of each tick. It returns how soon it needs the next.
func (d *delivery) publish() time.Duration {
	wait, err := d.publisher.tick(time.Now)
	if err != nil {
		d.runner.Report("the metric was not refreshed", err)
	}
	return wait
}

// publishAtStop sends the last values, and again after records that come late.
func (d *delivery) publishAtStop() {
	used := d.runner.Totals().Used
	if used == d.stop.published {
		return
	}
	d.stop.published = used
	d.site.Engine.Flush() // ends the chunk of the refresh before
	if _, err := d.publisher.refresh(); err != nil {
		d.runner.Report("the last values of the metric were not sent", err)
	}
}
