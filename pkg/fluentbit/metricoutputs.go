package fluentbit

import (
	"fmt"
	"slices"
	"strings"

	"weir/pkg/config"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
	"weir/pkg/series"
)

// metricOutputs is the outputs that a metric's tag matches. All get the same bytes, and each reads them in its own way.
type metricOutputs struct {
	version                     abi.Version
	exporter, remoteWrite, otlp bool
	// whole names one that takes a metric in one piece, and with cumulative buckets, if there is one.
	whole string
	// added has, for each remote write, the labels that it puts before the metric's own.
	added [][]string
}

func findMetricOutputs(engine *abi.Engine, tag string) metricOutputs {
	o := metricOutputs{version: engine.Version}
	for _, output := range slices.DeleteFunc(engine.Destinations(), func(d abi.Destination) bool { return !d.Matches(tag) }) {
		switch plugin := output.Plugin(); plugin {
		case "opentelemetry":
			o.otlp = true
		case "prometheus_remote_write":
			var added []string
			for _, p := range output.Properties() {
				if name, _ := config.CutWord(p.Value); strings.EqualFold(p.Key, "add_label") {
					added = append(added, name)
				}
			}
			o.remoteWrite, o.added = true, append(o.added, added)
		case "prometheus_exporter", "forward", "cloudwatch_logs", "influxdb", "splunk", "kafka", "calyptia", "vivo_exporter":
			o.whole, o.exporter = plugin, o.exporter || plugin == "prometheus_exporter"
		}
	}
	return o
}

// checkMetric refuses a metric that the host or its outputs would get wrong.
func checkMetric(plan *runner.Plan, engine *abi.Engine) error {
	metric := plan.Traits().Metric
	if metric == nil {
		return nil
	}
	if problem := findMetricOutputs(engine, metric.Tag).refusal(&metric.Shape); problem != "" {
		return plan.Errorf("buckets", "%s", problem)
	}
	return nil
}

func (o metricOutputs) refusal(m *series.Metric) string {
	old := !o.version.AtLeast(5, 0)
	switch {
	case m.Kind == series.ExponentialHistogram && old:
		return fmt.Sprintf("needs Fluent Bit 5.0 or later, and this is %s; list upper bounds instead, such as 0.1 0.5 1", o.version)
	case m.Kind != series.Histogram:
	case o.otlp && old:
		return "before Fluent Bit 5.0, the opentelemetry output sends a histogram without its temporality, which receivers drop; " +
			"upgrade, or send it with prometheus_remote_write or prometheus_exporter and give the opentelemetry output a narrower match"
	case o.otlp && (o.remoteWrite || o.whole != ""):
		return "the opentelemetry output needs other bucket counts than another output that matches this tag, and Fluent Bit converts neither; " +
			"give each its own filter, with its own metric_name and tag"
	case o.exporter && old:
		last := ""
		for _, bound := range m.Bounds {
			text := fmt.Sprintf("%.6g", bound)
			if text == last || strings.Contains(text, "e") && !strings.Contains(text, ".") {
				return fmt.Sprintf("before Fluent Bit 5.0, prometheus_exporter writes the bound %v in a way that spoils the scrape; upgrade, use "+
					"prometheus_remote_write, or choose a unit in which the bounds are from 0.0001 to 999999, as with field1 mb bytes / 1e6", bound)
			}
			last = text
		}
	}
	return ""
}

func (o metricOutputs) dialect() series.Dialect {
	modern := o.version.AtLeast(5, 1)
	return series.Dialect{StartTimes: modern, NullLabels: modern, OwnCounts: o.otlp}
}

// arrange returns the metric as the outputs need it, and what remote write will get wrong all the same.
func (o metricOutputs) arrange(m *series.Metric) (pieces []*series.Metric, warnings []string) {
	if !o.remoteWrite {
		return []*series.Metric{m}, nil
	}
	parts := []*series.Metric{m}
	if m.Kind >= series.Histogram && !o.otlp && o.whole == "" {
		parts = m.Flat()
	}
	for _, part := range parts {
		if part.SortLabels(); o.whole == "" {
			pieces = append(pieces, part.Pieces()...)
		}
	}
	apart := "give prometheus_remote_write a filter of its own, with another metric_name and tag"
	labels := parts[0].Labels
	if parts[0].Kind >= series.Histogram {
		labels = append(slices.Clip(labels), "le")
	}
	for _, added := range o.added {
		if !slices.IsSorted(slices.Concat([]string{"__name__"}, added, labels)) {
			warnings = append(warnings, "prometheus_remote_write sends the labels unsorted, which Thanos refuses: first those of add_label, and le last "+
				"beside another output; name labels in lower case, use a computed field in group_by in place of add_label, and "+apart)
		}
	}
	if o.whole == "" {
		return pieces, warnings
	}
	if m.HasAlike(o.dialect()) {
		warnings = append(warnings, "prometheus_remote_write merges series whose label values are the same when joined, such as 1 12 and 11 2; "+apart)
	}
	if len(m.Series)*(len(m.Bounds)+1) > 50*series.PieceSize {
		warnings = append(warnings, "prometheus_remote_write takes time that grows with the square of the number of series; "+apart)
	}
	return parts, warnings
}
