package numericcounter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/series"
)

// metricSettings is the options that make metrics in place of log records.
type metricSettings struct {
	*counting
	name, description, kind string
	bounds                  []float64
	exponential             bool
	ttl                     time.Duration
	template                series.Metric // without series
}

const (
	metricInterval = 5 * time.Second
	// usualScrape is the scrape_interval in the configuration that Prometheus comes with.
	usualScrape = 15 * time.Second
	mostBuckets = 200
	rangeLabel  = "range"

	noEventTimeInMetrics = "with metric_name, whose values are running totals"
)

var (
	validMetricName = regexp.MustCompile(`^[A-Za-z_:][A-Za-z0-9_:]{0,254}$`)
	validLabelName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,254}$`)
)

func (s *metricSettings) options() []config.Option {
	return []config.Option{
		{Name: "metric_name", Type: "name", AffectsState: true, Value: config.Scalar(&s.name, parseMetricName),
			Help: "Makes [Fluent Bit metrics](metrics.md) of this name in place of log records."},
		{Name: "metric_type", Shown: "what the other options imply", Aliases: []string{"metric_mode"}, Value: config.Choice(&s.kind, "counter", "gauge", "histogram"),
			AffectsState: true, Help: "`counter`, `histogram` or `gauge`. A gauge has the last value of `count_key`."},
		{Name: "metric_description", Type: "text", Aliases: []string{"metric_help"}, Value: config.Verbatim(&s.description, parseDescription),
			Help: "The help text of the metric."},
		{Name: "buckets", Type: "list of numbers, or `exponential`", Aliases: []string{"bucket"}, AffectsState: true, Value: config.List(s.setBuckets),
			Help: "Makes the metric a histogram of `count_key`, with these inclusive upper bounds."},
		{Name: "metric_ttl", Default: "15m", Value: config.Duration(&s.ttl),
			Help: "A series that has had no record for this long is dropped."},
	}
}

func parseMetricName(text string) (string, error) {
	if !validMetricName.MatchString(text) || strings.HasPrefix(text, "__") {
		return "", errors.New("is not a name that Prometheus accepts; use up to 255 letters, digits and _, and begin with a letter, as in http_requests")
	}
	return text, nil
}

func parseDescription(text string) (string, error) {
	if !isLabelText(text) {
		return "", fmt.Errorf("must be UTF-8 text of at most %d bytes", series.MaxTextSize)
	}
	return text, nil
}

func isLabelText(text string) bool {
	return len(text) <= series.MaxTextSize && utf8.ValidString(text) && !strings.Contains(text, labelEnd)
}

func (s *metricSettings) setBuckets(words []string) error {
	if len(words) == 1 && strings.EqualFold(words[0], "exponential") {
		s.exponential = true
		return nil
	}
	for _, word := range words {
		// The classic format leaves the brackets of [0.1, 0.5] in the value.
		bound, ok := parseBound(strings.Trim(word, "[]"))
		switch {
		case !ok || math.IsInf(bound, -1):
			return fmt.Errorf("%q is not a bound; write numbers in the unit of count_key, such as 0.1 0.5 1, or the one word exponential", word)
		case slices.Contains(s.bounds, bound):
			return fmt.Errorf("%q is given twice; remove one, and write fractions with a point, as in 0.5", word)
		case len(s.bounds) == mostBuckets:
			return fmt.Errorf("has more than %d bounds; remove some, or write exponential", mostBuckets)
		case !math.IsInf(bound, 1): // every histogram has that one
			s.bounds = append(s.bounds, bound)
		}
	}
	if len(s.bounds) == 0 {
		return errors.New("needs a bound below +Inf")
	}
	slices.Sort(s.bounds)
	if mayBeMinutes(words) {
		return config.Unclear(errors.New(megaOrMinutes))
	}
	return nil
}

func (s *metricSettings) isHistogram() bool { return s.exponential || len(s.bounds) > 0 }

// countsInGroup returns the length of a meter's counts.
func (s *metricSettings) countsInGroup() int { return len(s.patterns) + len(s.bounds) + 1 }

// seriesInGroup returns how many series each group of a meter has.
func (s *metricSettings) seriesInGroup() int {
	if s.outcastUnmatched && len(s.patterns) > 0 {
		return len(s.patterns)
	}
	return len(s.patterns) + 1
}

func (s *metricSettings) check(given *config.Given, reports *reportSettings) error {
	const useBuckets = "cannot be added up over time or across nodes, so it makes no metric; set buckets, and ask Prometheus for "
	switch {
	case reports.top > 0:
		return given.Errorf("top", "would make series come and go, so it makes no metric; ask Prometheus for topk")
	case reports.silentAfter > 0:
		return given.Errorf("silent_after", "sends a log result, and metric_name makes none; give it a filter of its own")
	case s.distinctKey != nil && (s.countKey != nil || s.kind != "" && s.kind != "gauge"):
		return given.Errorf("distinct_key", "makes the metric a gauge of different values; give count_key, or another metric_type, a filter of its own")
	case s.isGauge() && s.distinctKey == nil && (s.countKey == nil || len(s.patterns) > 0):
		return given.Errorf("metric_type", "shows the last value of count_key; set that, and no patterns")
	case s.kind != "" && (s.kind == "histogram") != s.isHistogram():
		return given.Errorf("metric_type", "a histogram needs buckets, and no other type takes them")
	case reports.summary:
		return given.Errorf("summary", useBuckets+"_sum / _count")
	case len(reports.quantiles) > 0:
		return given.Errorf("quantiles", useBuckets+"histogram_quantile")
	case s.isHistogram() && len(s.patterns) > 0:
		return given.Errorf("buckets", "patterns are set too; keep buckets for a histogram, or the patterns for a counter")
	case reports.outputPerTag || reports.tagPrefix != "":
		return given.Errorf("metric_name", "sends all its series under tag, with the input's tag as a label; remove output_per_tag and tag_prefix")
	case s.tag.UsesTag():
		return given.Errorf("tag", "cannot use $TAG with metric_name, which sends all its series together; the input's tag is a label")
	case given.Has("having"):
		return given.Errorf("having", "tests log results, and metric_name makes none; use when to choose records, or an alerting rule in Prometheus")
	case slices.ContainsFunc(s.patterns, func(p pattern) bool { return !isLabelText(p.name) }):
		return given.Errorf("metric_name", "a pattern's name is a label's value here, so it must be UTF-8 text of at most %d bytes", series.MaxTextSize)
	}
	if s.isGauge() {
		given.Unused("on a gauge", "weight_key")
	} else if s.countKey != nil && len(s.patterns) == 0 && !s.isHistogram() {
		given.Warnf("count_key", "only chooses the records that have the field, since there are no patterns or buckets; to add its values up, name it in weight_key, and for the last one set metric_type gauge")
	}
	if reports.clock == "event" {
		given.Unused(noEventTimeInMetrics, "clock")
	}
	given.Unused("with metric_name", "lateness", "output_messages")
	labels, err := s.labelNames(given)
	s.template = s.describeMetric(labels)
	return err
}

func (s *metricSettings) isGauge() bool { return s.kind == "gauge" || s.distinctKey != nil }

func (s *metricSettings) traits(given *config.Given) *operator.MetricTraits {
	traits := &operator.MetricTraits{Tag: s.tag.String(), Shape: s.template, Interval: s.interval, Scrape: s.interval}
	if !given.Has("count_interval") && !given.Has("unit") {
		traits.Interval, traits.Scrape = metricInterval, usualScrape
	}
	if s.distinctKey != nil { // count_interval is what the values are counted over
		traits.Interval = min(traits.Interval, metricInterval)
	}
	return traits
}

func (s *metricSettings) describeMetric(labels []string) series.Metric {
	m := series.Metric{Name: s.name, Labels: labels, Bounds: s.bounds, Kind: series.Histogram}
	switch {
	case s.distinctKey != nil:
		m.Kind, m.Help = series.Gauge, cmp.Or(s.description, "Different values in log records, counted by Weir. They do not add up over series.")
		return m
	case s.isGauge():
		m.Kind, m.Help = series.Gauge, cmp.Or(s.description, "The last value in log records, read by Weir.")
		return m
	case !s.isHistogram():
		m.Kind, m.Name = series.Counter, strings.TrimSuffix(m.Name, "_total")+"_total"
		m.Help = cmp.Or(s.description, "Log records, counted by Weir.")
		return m
	case s.exponential:
		m.Kind = series.ExponentialHistogram
	}
	m.Help = cmp.Or(s.description, "Values in log records, counted by Weir.")
	return m
}

// labelNames returns the labels that every series has.
func (s *metricSettings) labelNames(given *config.Given) (labels []string, err error) {
	var own []string
	if s.byTag {
		own = append(own, "tag")
	}
	if len(s.patterns) > 0 {
		own = append(own, rangeLabel)
	}
	reserved := append([]string{overflowField}, own...)
	if s.isHistogram() {
		reserved = append(reserved, "le")
	}
	if err := given.DistinctNames("group_by", s.groupBy); err != nil {
		return nil, err
	}
	const rename = "give the field another name with field1, and group by that"
	for _, field := range s.groupBy {
		// OpenTelemetry's service.name is service_name to Prometheus.
		name := strings.ReplaceAll(field.Name(), ".", "_")
		switch {
		case !validLabelName.MatchString(name) || strings.HasPrefix(name, "__"):
			return nil, given.Errorf("group_by", "%q is not a label name that Prometheus accepts; %s", name, rename)
		case slices.Contains(reserved, name) || slices.Contains(labels, name):
			return nil, given.Errorf("group_by", "the metric would have two labels called %q; %s", name, rename)
		}
		labels = append(labels, name)
	}
	return append(labels, own...), nil
}
