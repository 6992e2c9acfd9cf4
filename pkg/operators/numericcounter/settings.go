// Package numericcounter counts records, or a numeric field in named ranges.
// It reports them once an interval as log records, or keeps them as a metric.
package numericcounter

import (
	"errors"
	"regexp"
	"slices"
	"time"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Definition is the numeric_counter operator.
var Definition = operator.Define(operator.Definition{
	Name:        "numeric_counter",
	Summary:     "Turns records into counts, rates and percentiles, as log records or as metrics.",
	Migrations:  []operator.Migration{migrateToBins},
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	fields *record.Fields

	countKey, weightKey *record.Field
	groupBy             []*record.Field
	patterns            []pattern
	quantiles           []quantile
	interval, lateness  time.Duration
	unit                string
	aggregate, clock    string
	metric              metricSettings

	tag                     record.TagTemplate
	tagPrefix, removePrefix string

	outputPerTag, outcastUnmatched, outputMessages, keepInput, summary bool

	// Worked out by Check.
	tagsApart, eventClock bool
	havingIsPerTag        bool // having names a figure without a tag before it
	hasHaving             bool
}

var units = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}

func (s *settings) Options() []config.Option {
	return append([]config.Option{
		{Name: "count_key", AffectsState: true, Value: config.Field(&s.countKey, s.fields),
			Help: "The field that has the number. Without it, the plugin counts records."},
		{Name: "pattern", Numbered: true, LastName: "patternZ", AffectsState: true, Type: "name and bounds", Value: config.List(s.addPattern),
			Help: "A range, written as `NAME LOW HIGH`. It takes the numbers from LOW up to, but not including, HIGH. " +
				"A record counts only in the first range that takes it. The last pattern may leave out HIGH, and may be called `patternZ`. " +
				"A bound may be negative or a fraction, and may end in `k`, `m`, `g` or `t` (powers of 1024)."},
		{Name: "count_interval", Default: "60s", Shown: "`60s`, or `5s` with `metric_name`", AffectsState: true, Value: config.Duration(&s.interval),
			Help: "How often results are sent. Intervals end on multiples of this length, in UTC."},
		{Name: "unit", AffectsState: true, Value: config.Choice(&s.unit, "minute", "hour", "day"),
			Help: "Another way to set `count_interval`: `minute`, `hour` or `day`."},
		{Name: "aggregate", Default: "tag", AffectsState: true, Value: config.Choice(&s.aggregate, "tag", "all"),
			Help: "With `tag`, each input tag is counted separately. With `all`, they are counted together."},
		{Name: "tag", Default: "numcount", Value: config.TagTemplate(&s.tag),
			Help: "The tag of the results. If it uses `$TAG` or `$TAG[n]`, each input tag gets its own log result."},
		{Name: "output_per_tag", Default: "false", Value: config.Bool(&s.outputPerTag),
			Help: "Sends one result for each input tag, with the tag `<tag_prefix>.<tag>`."},
		{Name: "tag_prefix", Value: config.TagPrefix(&s.tagPrefix), Help: "The prefix for `output_per_tag`. Set both or neither."},
		{Name: "input_tag_remove_prefix", AffectsState: true, Value: config.TagPrefix(&s.removePrefix),
			Help: "Removes `<prefix>.` from input tags. Tags that become equal are counted together."},
		{Name: "outcast_unmatched", Default: "false", Value: config.Bool(&s.outcastUnmatched),
			Help: "Leaves unmatched records out of the percentages, and leaves out `unmatched_percentage`. A metric then has no `unmatched` range."},
		{Name: "output_messages", Default: "false", Value: config.Bool(&s.outputMessages),
			Help: "Adds `messages`, which is the number of records counted, including unmatched ones."},
		{Name: "keep_input", Default: "true", Value: config.Bool(&s.keepInput), Help: "Whether the counted records pass through."},
		{Name: "group_by", AffectsState: true, Value: config.FieldList(&s.groupBy, s.fields),
			Help: "Each combination of these fields' values gets its own result or series. A missing field is counted as null."},
		{Name: "summary", Default: "false", AffectsState: true, Value: config.Bool(&s.summary),
			Help: "Adds `sum`, `min`, `max` and `mean`."},
		{Name: "quantiles", AffectsState: true, Type: "list of numbers", Aliases: []string{"percentiles"}, Value: config.List(s.setQuantiles),
			Help: "Adds percentiles. For example, `0.5 0.99 0.999` adds `p50`, `p99` and `p99_9`. Each is within 1% of the true value."},
		{Name: "weight_key", AffectsState: true, Value: config.Field(&s.weightKey, s.fields),
			Help: "A record counts as many times as this field says, or once if it lacks the field. Use it with the `rate_key` of `sampling`."},
		{Name: "clock", Default: "arrival", AffectsState: true, Value: config.Choice(&s.clock, "arrival", "event"),
			Help: "With `arrival`, a record counts in the interval in which it arrives. With `event`, it counts in the interval of its own time."},
		{Name: "lateness", Default: "5s", Value: config.Duration(&s.lateness),
			Help: "With `clock event`, an interval is reported when it has ended and no record for it has arrived for this long."},
	}, s.metric.options()...)
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	s.tagsApart, s.eventClock = s.aggregate == "tag", s.clock == "event"
	if err := s.checkCounting(given); err != nil {
		return operator.Traits{}, err
	}
	if s.isMetric() {
		err := s.checkMetric(given)
		metric := &operator.MetricTraits{Tag: s.tag.String(), Kind: s.metric.template.Kind, Interval: s.interval}
		return operator.Traits{KeepsInput: s.keepInput, Metric: metric, NoEventTime: noEventTimeInMetrics}, err
	}
	traits := operator.Traits{KeepsInput: s.keepInput, UsesEventTime: s.byEventTime(), ReportsOnce: true}
	traits.NoEventTime = "without clock event; set that to count each record in the interval of its own time"
	return traits, s.checkResults(given)
}

// checkCounting tests what log results and metrics share.
func (s *settings) checkCounting(given *config.Given) error {
	switch {
	case s.countKey == nil && (len(s.patterns) > 0 || s.summary || len(s.quantiles) > 0 || s.isHistogram()):
		return given.Errorf("count_key", "is required with patterns, summary, quantiles or buckets; name the field that has the number")
	case given.Has("unit") && given.Has("count_interval"):
		return given.Errorf("unit", "count_interval is set too; keep one of them")
	}
	if s.unit != "" {
		s.interval = units[s.unit]
	}
	if !s.byTag() {
		given.Unused("with aggregate all", "input_tag_remove_prefix")
	}
	if len(s.patterns) == 0 {
		given.Unused("without patterns", "outcast_unmatched")
	}
	s.warnOfPatterns(given)
	return nil
}

func (s *settings) checkResults(given *config.Given) error {
	switch {
	case s.isHistogram():
		return given.Errorf("buckets", "needs metric_name; set it, or use patterns to count ranges in log records")
	case s.countKey != nil && len(s.patterns) == 0 && !s.summary && len(s.quantiles) == 0:
		return given.Errorf("pattern1", "is required with count_key; write NAME LOW HIGH, set summary or quantiles, or remove count_key to count records")
	case s.outputPerTag && s.tagPrefix == "":
		return given.Errorf("output_per_tag", "needs tag_prefix; set it")
	case !s.outputPerTag && s.tagPrefix != "":
		return given.Errorf("tag_prefix", "needs output_per_tag true; set it")
	}
	if s.tag.UsesTag() && !s.byTag() && !s.outputPerTag {
		if err := given.Unclearf("tag", "cannot use $TAG with aggregate all, whose results belong to no one tag; remove one of them"); err != nil {
			return err
		}
	}
	if s.outputPerTag {
		given.Unused("with output_per_tag", "tag")
	}
	if !s.byEventTime() {
		given.Unused("without clock event", "lateness")
	}
	given.Unused("without metric_name", "metric_description", "metric_ttl")
	s.hasHaving = given.Has("having")
	figures := s.figureNames()
	s.havingIsPerTag = slices.ContainsFunc(nameInExpression.FindAllString(given.Value("having"), -1), func(name string) bool {
		return slices.Contains(figures, name)
	})
	err := given.DistinctNames("group_by", s.groupBy, s.resultFields()...)
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		// Saved state may group by count, rate or overflow, and is still delivered.
		return given.Unclearf("group_by", "%s", refusal.Problem)
	}
	return err
}

// nameInExpression finds whole names, so that web.app_errors_count is not taken for errors_count.
var nameInExpression = regexp.MustCompile(`[\pL\pN_.-]+`)

func (s *settings) Build(env operator.Env) operator.Operator {
	if s.isMetric() {
		return newMeter(s, env)
	}
	return newCounter(s, env)
}

func warn(given *config.Given, option, format string, args ...any) {
	given.Warnings = append(given.Warnings, given.Errorf(option, format, args...).Error())
}

func (s *settings) byTag() bool       { return s.tagsApart }
func (s *settings) byEventTime() bool { return s.eventClock }
