package numericcounter

import (
	"time"

	"weir/pkg/config"
)

// reportSettings is the options of log results.
type reportSettings struct {
	*counting
	quantiles                             []quantile
	top                                   int
	lateness, silentAfter                 time.Duration
	clock, tagPrefix                      string
	outputPerTag, outputMessages, summary bool

	// Worked out by check.
	byEventTime        bool
	havingIsPerTag     bool // having names a figure without a tag before it
	havingTestsSilence bool // it names a field of those results, which otherwise do not have to pass it
}

func (s *reportSettings) options() []config.Option {
	return []config.Option{
		{Name: "summary", Default: "false", AffectsState: true, Value: config.Bool(&s.summary),
			Help: "Adds `sum`, `min`, `max` and `mean`."},
		{Name: "quantiles", AffectsState: true, Type: "list of numbers", Aliases: []string{"percentiles"}, Value: config.List(s.setQuantiles),
			Help: "Adds percentiles. `0.5 0.999` adds `p50` and `p99_9`."},
		{Name: "top", AffectsState: true, Aliases: []string{"top_n", "topk", "top_k"}, Value: config.Int(&s.top, 1),
			Help: "Reports only this many of the largest groups, and the rest together as `other`."},
		{Name: "silent_after", Value: config.Duration(&s.silentAfter), Help: "Sends one result with `silent` when a group has had no record for this long."},
		{Name: "clock", Default: "arrival", AffectsState: true, Value: config.Choice(&s.clock, "arrival", "event"),
			Help: "Whether a record counts in the interval of its `arrival`, or of its `event` time."},
		{Name: "lateness", Default: "5s", Value: config.Duration(&s.lateness),
			Help: "With `clock event`, an interval that has ended is reported when it has had no record for this long."},
		{Name: "output_per_tag", Default: "false", Value: config.Bool(&s.outputPerTag),
			Help: "Sends one result for each input tag, with the tag `<tag_prefix>.<tag>`."},
		{Name: "tag_prefix", Value: config.TagPrefix(&s.tagPrefix), Help: "The prefix for `output_per_tag`. Set both or neither."},
		{Name: "output_messages", Default: "false", Value: config.Bool(&s.outputMessages),
			Help: "Adds `messages`, the number of all counted records."},
	}
}

func (s *reportSettings) check(given *config.Given) error {
	s.byEventTime = s.clock == "event"
	switch {
	case given.Has("metric_type"):
		return given.Errorf("metric_type", "needs metric_name; set it")
	case s.top > 0 && !s.byTag && len(s.groupBy) == 0:
		return given.Errorf("top", "there is only one group; set group_by")
	case s.top > largestTop:
		return given.Errorf("top", "must be at most %d; without it, all groups are reported", largestTop)
	case given.Has("buckets"):
		return given.Errorf("buckets", "needs metric_name; set it, or use patterns to count ranges in log records")
	case s.countKey != nil && len(s.patterns) == 0 && !s.summary && len(s.quantiles) == 0 && s.top == 0:
		return given.Errorf("pattern1", "is required with count_key; write NAME LOW HIGH, set summary or quantiles, or remove count_key to count records")
	case s.outputPerTag && s.tagPrefix == "":
		return given.Errorf("output_per_tag", "needs tag_prefix; set it")
	case !s.outputPerTag && s.tagPrefix != "":
		return given.Errorf("tag_prefix", "needs output_per_tag true; set it")
	}
	if s.tag.UsesTag() && !s.byTag && !s.outputPerTag {
		if err := given.Unclearf("tag", "cannot use $TAG with aggregate all, whose results belong to no one tag; remove one of them"); err != nil {
			return err
		}
	}
	if s.outputPerTag {
		given.Unused("with output_per_tag", "tag")
	}
	if !s.byEventTime {
		given.Unused("without clock event", "lateness")
	}
	given.Unused("without metric_name", "metric_description", "metric_ttl")
	if err := given.DistinctNames("group_by", s.groupBy, s.resultFields()...); err != nil {
		return err
	}
	return s.checkHaving(given)
}
