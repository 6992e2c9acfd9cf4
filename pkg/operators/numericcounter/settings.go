// Package numericcounter counts a numeric field into named ranges, and reports once an interval.
package numericcounter

import (
	"time"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Definition is the numeric_counter operator.
var Definition = operator.Define(operator.Definition{
	Name:        "numeric_counter",
	Summary:     "Counts a numeric field into named ranges, and reports once an interval.",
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

	tag, tagPrefix, removePrefix string

	outputPerTag, outcastUnmatched, outputMessages, keepInput, summary bool
}

var units = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "count_key", Required: true, AffectsState: true, Value: config.Field(&s.countKey, s.fields),
			Help: "The field to count."},
		{Name: "pattern", Numbered: true, LastName: "patternZ", AffectsState: true, Value: config.List(s.addPattern),
			Shown: "required, but for `summary` or `quantiles`",
			Help: "`NAME LOW HIGH` takes LOW ≤ n < HIGH, and the first match wins. The last may omit HIGH, and may be " +
				"written `patternZ`. Bounds may be negative or fractional, and may end in `k`, `m`, `g` or `t` (powers of 1024)."},
		{Name: "count_interval", Default: "60s", AffectsState: true, Value: config.Duration(&s.interval),
			Help: "The length of an interval. Intervals end on multiples of it, in UTC."},
		{Name: "unit", AffectsState: true, Value: config.Choice(&s.unit, "minute", "hour", "day"),
			Help: "`minute`, `hour` or `day`, in place of `count_interval`."},
		{Name: "aggregate", Default: "tag", AffectsState: true, Value: config.Choice(&s.aggregate, "tag", "all"),
			Help: "`tag` counts each tag apart, and `all` counts them together."},
		{Name: "tag", Default: "numcount", Value: config.Tag(&s.tag), Help: "The results' tag."},
		{Name: "output_per_tag", Default: "false", Value: config.Bool(&s.outputPerTag),
			Help: "One result for each input tag, tagged `<tag_prefix>.<tag>`."},
		{Name: "tag_prefix", Value: config.TagPrefix(&s.tagPrefix), Help: "The prefix for `output_per_tag`. Each needs the other."},
		{Name: "input_tag_remove_prefix", AffectsState: true, Value: config.TagPrefix(&s.removePrefix),
			Help: "Strips `<prefix>.` from input tags. Tags that become equal are counted together."},
		{Name: "outcast_unmatched", Default: "false", Value: config.Bool(&s.outcastUnmatched),
			Help: "Leaves unmatched records out of the percentages, and omits `unmatched_percentage`."},
		{Name: "output_messages", Default: "false", Value: config.Bool(&s.outputMessages),
			Help: "Adds `messages`: the number of records counted, unmatched ones included."},
		{Name: "keep_input", Default: "true", Value: config.Bool(&s.keepInput), Help: "Whether the counted records go on."},
		{Name: "group_by", AffectsState: true, Value: config.FieldList(&s.groupBy, s.fields),
			Help: "Fields. There is one result for each group, which shows its values. A missing field is counted under null."},
		{Name: "summary", Default: "false", AffectsState: true, Value: config.Bool(&s.summary),
			Help: "Adds `sum`, `min`, `max` and `mean`."},
		{Name: "quantiles", AffectsState: true, Value: config.List(s.setQuantiles),
			Help: "`0.5 0.99 0.999` adds `p50`, `p99` and `p99_9`, each within 1% of the true value."},
		{Name: "weight_key", AffectsState: true, Value: config.Field(&s.weightKey, s.fields),
			Help: "A record counts as this field's number, or 1 without it. It undoes `sampling`'s `rate_key`."},
		{Name: "clock", Default: "arrival", AffectsState: true, Value: config.Choice(&s.clock, "arrival", "event"),
			Help: "`arrival` counts a record in the interval in which it arrives, and `event` in that of its event time."},
		{Name: "lateness", Default: "5s", Value: config.Duration(&s.lateness),
			Help: "Under `clock event`, an interval is reported once it has ended and no record for it has come for this long."},
	}
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{UsesEventTime: s.byEventTime(), ReportsOnce: true}
	switch {
	case len(s.patterns) == 0 && !s.summary && len(s.quantiles) == 0:
		return traits, given.Errorf("pattern1", "is required; write NAME LOW HIGH, or set summary or quantiles")
	case given.Has("unit") && given.Has("count_interval"):
		return traits, given.Errorf("unit", "count_interval is set too; keep one of them")
	case s.outputPerTag && s.tagPrefix == "":
		return traits, given.Errorf("output_per_tag", "needs tag_prefix; set it")
	case !s.outputPerTag && s.tagPrefix != "":
		return traits, given.Errorf("tag_prefix", "needs output_per_tag true; set it")
	}
	if s.unit != "" {
		s.interval = units[s.unit]
	}
	if s.outputPerTag {
		given.Unused("with output_per_tag", "tag")
	}
	if !s.byTag() {
		given.Unused("with aggregate all", "input_tag_remove_prefix")
	}
	if !s.byEventTime() {
		given.Unused("without clock event", "lateness")
	}
	return traits, given.DistinctNames("group_by", s.groupBy, s.resultFields()...)
}

func (s *settings) byTag() bool       { return s.aggregate == "tag" }
func (s *settings) byEventTime() bool { return s.clock == "event" }
