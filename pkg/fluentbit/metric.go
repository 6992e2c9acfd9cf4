package fluentbit

import (
	"errors"
	"time"

	"weir/pkg/operator"
	"weir/pkg/runner"
	"weir/pkg/series"
)

// metricInput is what a publisher needs of the private input.
type metricInput interface {
	CarryMetrics(tag string, encoded []byte) error
	Backlog() int
}

// publisher gives an operator's metric to the host. Values are cumulative, so nothing
// is queued: what cannot be sent now is part of the next refresh.
type publisher struct {
	input         metricInput
	read          func(newFor time.Duration) *series.Metric
	warn          func(message string)
	tag           string
	outputs       metricOutputs
	every, scrape time.Duration
	// mostBacklog is how much may wait for the outputs before refreshes are skipped.
	mostBacklog int

	next   time.Time
	lastAt int64 // of the values that were last sent
	shown  bool  // the outputs were last given some series
}

// flushMargin lets the host's flush come first, when both timers are due.
const flushMargin = 20 * time.Millisecond

var errOutputBehind = errors.New("an output has not taken the earlier values, which fill emitter_mem_buf_limit; counting continues")

// newPublisher leaves a flush between refreshes. Two in one chunk would put each series twice on prometheus_exporter's page.
func newPublisher(metric *operator.MetricTraits, outputs metricOutputs, flush time.Duration) *publisher {
	return &publisher{tag: metric.Tag, outputs: outputs, every: max(metric.Interval, flush+flushMargin), scrape: metric.Scrape}
}

// tick refreshes the metric if that is due, and returns how soon it is again.
func (p *publisher) tick(clock func() time.Time) (wait time.Duration, err error) {
	if wait := p.next.Sub(clock()); wait > 0 {
		return wait, nil
	}
	sent := false
	if p.input.Backlog() < p.mostBacklog {
		sent, err = p.refresh(nil)
	} else {
		err = errOutputBehind
	}
	// A first series does not wait for an interval.
	if sent || err != nil {
		p.next = clock().Add(p.every)
	}
	return p.every, err
}

// refresh gives a new series a first sample of zero, since rate() and increase() see only what is added after the first.
// An output that pushes gets both at once. The exporter shows the zero for a while, unless this is the stop, which has endChunk.
func (p *publisher) refresh(endChunk func()) (sent bool, err error) {
	whole, newFor := p.outputs.whole != "", time.Nanosecond
	if p.outputs.exporter && endChunk == nil {
		newFor = p.scrape
	}
	metric := p.read(newFor)
	hasSeries, zeros := len(metric.Series) > 0, metric.Zeroed(whole)
	switch {
	case !hasSeries && !p.shown:
		return false, nil
	case !hasSeries: // prometheus_exporter ignores a metric without series, and would show the last ones for ever
		err = p.send(&series.Metric{
			Name: metric.Name + "_series", Help: "Every series of " + metric.Name + " has expired.",
			Kind: series.Gauge, At: metric.At, Series: []series.Series{{Start: metric.At}},
		})
	case zeros == nil:
		err = p.send(metric)
	case !whole:
		err = p.send(zeros, metric)
	default:
		if err = p.send(zeros); endChunk != nil {
			endChunk()
			err = p.send(metric)
		}
	}
	if err == nil {
		p.shown = hasSeries
	}
	return err == nil, err
}

func (p *publisher) send(metrics ...*series.Metric) error {
	var encoded []byte
	for _, metric := range metrics {
		if next := p.lastAt + series.Resolution; metric.At < next && metric.At > next-3*series.Resolution {
			metric.At = next
			time.Sleep(time.Until(time.Unix(0, next))) // remote write drops a sample from the future
		}
		p.lastAt = metric.At
		pieces, warnings := p.outputs.arrange(metric)
		for _, warning := range warnings {
			p.warn(warning)
		}
		for _, piece := range pieces {
			encoded = piece.AppendCMetrics(encoded, p.outputs.dialect())
		}
	}
	return p.input.CarryMetrics(p.tag, encoded)
}

// startPublisher returns nil for a plan without a metric.
func (d *driver) startPublisher(plan *runner.Plan) *publisher {
	if plan.Traits().Metric == nil {
		return nil
	}
	metric, warned := plan.Traits().Metric, map[string]bool{}
	p := newPublisher(metric, findMetricOutputs(d.site.Engine, metric.Tag), d.site.Engine.FlushInterval())
	p.input, p.read, p.mostBacklog = d.private, d.runner.MetricAfter, plan.QueueLimit
	p.warn = func(message string) {
		if !warned[message] {
			warned[message] = true
			d.log.log(runner.Warning, message)
		}
	}
	return p
}

// publish is a driver's part of each tick. It returns how soon it needs the next.
func (d *driver) publish() time.Duration {
	used, last := d.runner.Totals().Used, d.publisher.lastAt
	wait, err := d.publisher.tick(time.Now)
	if d.publisher.lastAt != last && err == nil && d.publisher.outputs.whole == "" {
		d.stop.published = used // the same values again at a stop could overtake these
	}
	if err != nil {
		d.runner.Report("the metric was not refreshed", err)
	}
	return wait
}

// publishAtStop sends the last values, and again after records that come late.
func (d *driver) publishAtStop() {
	used := d.runner.Totals().Used
	if used == d.stop.published {
		return
	}
	d.stop.published = used
	if d.publisher.outputs.whole != "" { // for the others, two chunks could overtake each other
		d.site.Engine.Flush() // ends the chunk of the refresh before
	}
	if _, err := d.publisher.refresh(d.site.Engine.Flush); err != nil {
		d.runner.Report("the last values of the metric were not sent", err)
	}
}
