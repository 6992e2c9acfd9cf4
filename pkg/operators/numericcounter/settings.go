// Package numericcounter counts records, or a numeric field in named ranges.
// It reports them once an interval as log records, or keeps them as a metric.
package numericcounter

import (
	"cmp"
	"slices"
	"time"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Definition is the numeric_counter operator.
var Definition = operator.Define(operator.Definition{
	Name:       "numeric_counter",
	Summary:    "Turns records into counts, rates and percentiles, as log records or as metrics.",
	Migrations: []operator.Migration{migrateToBins, migrateToSilences},
	NewSettings: func(fields *record.Fields) operator.Settings {
		s := &settings{counting: counting{fields: fields}}
		s.reports.counting, s.metric.counting = &s.counting, &s.counting
		return s
	},
})

// settings builds a counter, which reports in log records, or with metric_name a meter.
type settings struct {
	counting
	reports reportSettings
	metric  metricSettings
}

// counting is the options that both have.
type counting struct {
	fields *record.Fields

	countKey, weightKey, distinctKey *record.Field
	groupBy                          []*record.Field
	patterns                         []pattern
	patternBounds                    []string // as they were written
	interval                         time.Duration
	unit, aggregate, removePrefix    string
	tag                              record.TagTemplate
	outcastUnmatched, keepInput      bool
	byTag                            bool
}

var units = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}

func (s *settings) Options() []config.Option {
	return slices.Concat([]config.Option{
		{Name: "count_key", AffectsState: true, Value: config.Field(&s.countKey, s.fields),
			Help: "The field that has the number. Without it, the plugin counts records."},
		{Name: "pattern", Numbered: true, LastName: "patternZ", AffectsState: true, Type: "name and bounds", Value: config.List(s.addPattern),
			Help: "A range `NAME LOW HIGH`, from LOW up to but not including HIGH. The last may leave out HIGH. Bounds may end in `k`, `m`, `g` or `t` (powers of 1024)."},
		{Name: "group_by", AffectsState: true, Value: config.FieldList(&s.groupBy, s.fields),
			Help: "Each combination of these fields' values gets its own result. A missing field counts as null."},
		{Name: "weight_key", AffectsState: true, Value: config.Field(&s.weightKey, s.fields),
			Help: "A record counts as many times as this field says, or once without it."},
		{Name: "distinct_key", AffectsState: true, Aliases: []string{"distinct_field", "distinct"}, Value: config.Field(&s.distinctKey, s.fields),
			Help: "Adds `distinct`, the number of different values of this field."},
		{Name: "count_interval", Default: "60s", Shown: "`60s`, or `5s` with `metric_name`", AffectsState: true, Value: config.Duration(&s.interval),
			Help: "How often results are sent."},
		{Name: "unit", AffectsState: true, Value: config.Choice(&s.unit, "minute", "hour", "day"),
			Help: "Another way to set `count_interval`: `minute`, `hour` or `day`."},
		{Name: "aggregate", Default: "tag", AffectsState: true, Value: config.Choice(&s.aggregate, "tag", "all"),
			Help: "With `tag`, each input tag is counted separately. With `all`, they are counted together."},
		{Name: "tag", Default: "numcount", Value: config.TagTemplate(&s.tag),
			Help: "The tag of the results. If it uses `$TAG` or `$TAG[n]`, each input tag gets its own log result."},
		{Name: "input_tag_remove_prefix", AffectsState: true, Value: config.TagPrefix(&s.removePrefix),
			Help: "Removes `<prefix>.` from input tags. Tags that become equal are counted together."},
		{Name: "outcast_unmatched", Default: "false", Value: config.Bool(&s.outcastUnmatched),
			Help: "Leaves unmatched records out of the percentages, and out of a metric."},
		{Name: "keep_input", Default: "true", Value: config.Bool(&s.keepInput), Help: "Whether the counted records pass through."},
	}, s.reports.options(), s.metric.options())
}

func (s *settings) isMetric() bool { return s.metric.name != "" }

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	switch {
	case s.countKey == nil && (len(s.patterns) > 0 || s.reports.summary || len(s.reports.quantiles) > 0 || s.metric.isHistogram()):
		return operator.Traits{}, given.Errorf("count_key", "is required with patterns, summary, quantiles or buckets; name the field that has the number")
	case given.Has("unit") && given.Has("count_interval"):
		return operator.Traits{}, given.Errorf("unit", "count_interval is set too; keep one of them")
	}
	s.interval, s.byTag = cmp.Or(units[s.unit], s.interval), s.aggregate == "tag"
	if !s.byTag {
		given.Unused("with aggregate all", "input_tag_remove_prefix")
	}
	if len(s.patterns) == 0 {
		given.Unused("without patterns", "outcast_unmatched")
	}
	s.warnOfPatterns(given)
	if s.isMetric() {
		err := s.metric.check(given, &s.reports)
		return operator.Traits{KeepsInput: s.keepInput, Metric: s.metric.traits(given), NoEventTime: noEventTimeInMetrics}, err
	}
	err := s.reports.check(given)
	return operator.Traits{
		KeepsInput: s.keepInput, UsesEventTime: s.reports.byEventTime, ReportsOnce: true, AwaitsRecords: s.reports.silentAfter > 0,
		NoEventTime: "without clock event; set that to count each record in the interval of its own time",
	}, err
}

func (s *settings) Build(env operator.Env) operator.Operator {
	if s.isMetric() {
		return newMeter(&s.metric, env)
	}
	return newCounter(&s.reports, env)
}
