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
	"weir/pkg/series"
)

// metricSettings is the options that make metrics in place of log records.
type metricSettings struct {
	name, description string
	bounds            []float64
	exponential       bool
	ttl               time.Duration
	template          series.Metric // without series
}

const (
	metricInterval = 5 * time.Second
	mostBuckets    = 200
	rangeLabel     = "range"

	noEventTimeInMetrics = "with metric_name, whose values are running totals"
)

var (
	validMetricName = regexp.MustCompile(`^[A-Za-z_:][A-Za-z0-9_:]{0,254}$`)
	validLabelName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,254}$`)
)

func (m *metricSettings) options() []config.Option {
	return []config.Option{
		{Name: "metric_name", Type: "name", AffectsState: true, Value: config.Scalar(&m.name, parseMetricName),
			Help: "Makes [Fluent Bit metrics](metrics.md) of this name in place of log records. A counter's name gets `_total` at its end."},
		{Name: "metric_description", Type: "text", Aliases: []string{"metric_help"}, Value: config.Verbatim(&m.description, parseDescription),
			Help: "The help text of the metric."},
		{Name: "buckets", Type: "list of numbers, or `exponential`", Aliases: []string{"bucket"}, AffectsState: true, Value: config.List(m.setBuckets),
			Help: "Makes the metric a histogram of `count_key`, with these upper bounds. A value that equals a bound counts in that bucket. " +
				"The word `exponential` makes an OpenTelemetry exponential histogram, which needs Fluent Bit 5.0 or later."},
		{Name: "metric_ttl", Default: "15m", Value: config.Duration(&m.ttl),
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

func (m *metricSettings) setBuckets(words []string) error {
	if len(words) == 1 && strings.EqualFold(words[0], "exponential") {
		m.exponential = true
		return nil
	}
	for _, word := range words {
		// The classic format leaves the brackets of [0.1, 0.5] in the value.
		bound, ok := parseBound(strings.Trim(word, "[]"))
		switch {
		case !ok || math.IsInf(bound, -1):
			return fmt.Errorf("%q is not a bound; write numbers in the unit of count_key, such as 0.1 0.5 1, or the one word exponential", word)
		case slices.Contains(m.bounds, bound):
			return fmt.Errorf("%q is given twice; remove one, and write fractions with a point, as in 0.5", word)
		case len(m.bounds) == mostBuckets:
			return fmt.Errorf("has more than %d bounds; remove some, or write exponential", mostBuckets)
		case !math.IsInf(bound, 1): // every histogram has that one
			m.bounds = append(m.bounds, bound)
		}
	}
	if len(m.bounds) == 0 {
		return errors.New("needs a bound below +Inf")
	}
	slices.Sort(m.bounds)
	return nil
}

func (s *settings) isMetric() bool    { return s.metric.name != "" }
func (s *settings) isHistogram() bool { return s.metric.exponential || len(s.metric.bounds) > 0 }

// countsInGroup returns the length of a meter's counts.
func (s *settings) countsInGroup() int { return len(s.patterns) + len(s.metric.bounds) + 1 }

// seriesInGroup returns how many series each group of a meter has.
func (s *settings) seriesInGroup() int {
	if s.outcastUnmatched && len(s.patterns) > 0 {
		return len(s.patterns)
	}
	return len(s.patterns) + 1
}

func (s *settings) checkMetric(given *config.Given) error {
	const useBuckets = "cannot be added up over time or across nodes, so it makes no metric; set buckets, and ask Prometheus for "
	switch {
	case s.summary:
		return given.Errorf("summary", useBuckets+"_sum / _count")
	case len(s.quantiles) > 0:
		return given.Errorf("quantiles", useBuckets+"histogram_quantile")
	case s.isHistogram() && len(s.patterns) > 0:
		return given.Errorf("buckets", "patterns are set too; keep buckets for a histogram, or the patterns for a counter")
	case s.outputPerTag || s.tagPrefix != "":
		return given.Errorf("metric_name", "sends all its series under tag, with the input's tag as a label; remove output_per_tag and tag_prefix")
	case s.tag.UsesTag():
		return given.Errorf("tag", "cannot use $TAG with metric_name, which sends all its series together; the input's tag is a label")
	case given.Has("having"):
		return given.Errorf("having", "tests log results, and metric_name makes none; use condition to choose records, or an alerting rule in Prometheus")
	case slices.ContainsFunc(s.patterns, func(p pattern) bool { return !isLabelText(p.name) }):
		return given.Errorf("metric_name", "a pattern's name is a label's value here, so it must be UTF-8 text of at most %d bytes", series.MaxTextSize)
	}
	if !given.Has("count_interval") && !given.Has("unit") {
		s.interval = metricInterval
	}
	if s.countKey != nil && len(s.patterns) == 0 && !s.isHistogram() {
		warn(given, "count_key", "only chooses the records that have the field, since there are no patterns or buckets; to add its values up, name it in weight_key")
	}
	if s.byEventTime() {
		given.Unused(noEventTimeInMetrics, "clock")
	}
	given.Unused("with metric_name", "lateness", "output_messages")
	labels, err := s.labelNames(given)
	s.metric.template = s.describeMetric(labels)
	return err
}

func (s *settings) describeMetric(labels []string) series.Metric {
	m := series.Metric{Name: s.metric.name, Labels: labels, Bounds: s.metric.bounds, Kind: series.Histogram}
	switch {
	case !s.isHistogram():
		m.Kind, m.Name = series.Counter, strings.TrimSuffix(m.Name, "_total")+"_total"
		m.Help = cmp.Or(s.metric.description, "Log records, counted by Weir.")
		return m
	case s.metric.exponential:
		m.Kind = series.ExponentialHistogram
	}
	m.Help = cmp.Or(s.metric.description, "Values in log records, counted by Weir.")
	return m
}

// labelNames returns the labels that every series has.
func (s *settings) labelNames(given *config.Given) (labels []string, err error) {
	var own []string
	if s.byTag() {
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
