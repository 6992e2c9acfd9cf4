// Package sampling passes a part of the records: by count, by hash, by kind of message,
// within a limit or a budget, or after seeing how a request ended.
package sampling

import (
	"errors"
	"slices"
	"strings"
	"time"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Definition is the sampling operator.
var Definition = operator.Define(operator.Definition{
	Name:        "sampling",
	Summary:     "Keeps logs within a byte budget, or samples them: by count, by hash, by kind, or by how a request ended.",
	Samples:     true,
	Migrations:  []operator.Migration{migrateFromVersion1, migrateFromVersion2},
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	fields *record.Fields

	interval                               interval
	pick                                   string
	unit, shareBy, statsBy                 grouping
	minimumRate, maxRate, maxBytes, budget int
	deduplicate, hold                      time.Duration
	shareWeight                            func(*record.Record) record.Value
	keep                                   expression.Condition
	keepBefore, keepAfter, maxRecords      int
	hashKey, rateKey                       *record.Field
	addPrefix, removePrefix, reasonKey     string
	keepInput, dryRun                      bool
	droppedTag                             record.TagTemplate
	rulesFile                              string
	rules                                  rules
	// hasUnit is true if sample_unit was given, and so takes the place of kinds under a budget.
	hasUnit bool
}

// mostContext bounds keep_before and keep_after.
const mostContext = 10_000

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "budget_per_min", AffectsState: true, Value: config.Size(&s.budget),
			Help: "The bytes that may pass in a minute, such as `10M`. Everything passes while the logs fit."},
		{Name: "share_by", Default: "tag", AffectsState: true, Value: s.shareBy.option(s.fields),
			Help: "The fields that name a tenant, such as the namespace. Tenants share the budget fairly."},
		{Name: "share_weight", Shown: "1", Value: s.weightOption(),
			Help: "A tenant with 5 gets five times the share of one with 1."},
		{Name: "interval", Shown: "1", AffectsState: true, Value: s.interval.option(s.fields),
			Help: "One record in this many passes. It may be a fraction such as 1.25, or a field written as `$field`."},
		{Name: "pick", Default: "random", Value: config.Choice(&s.pick, "random", "last"),
			Help: "Which of each N records passes: one at a `random` place, or the `last`."},
		{Name: "sample_unit", Default: "tag", AffectsState: true, Value: s.unit.option(s.fields),
			Help: "Which records share a count and a limit."},
		{Name: "minimum_rate_per_min", AffectsState: true, Value: config.Int(&s.minimumRate, 0),
			Help: "The first this many records of each unit pass in every minute, whatever the interval."},
		{Name: "max_rate_per_min", AffectsState: true, Value: config.Int(&s.maxRate, 1),
			Help: "A rate limit for each unit, in records a minute."},
		{Name: "max_bytes_per_min", AffectsState: true, Value: config.Size(&s.maxBytes),
			Help: "A rate limit for each unit, in bytes a minute."},
		{Name: "deduplicate", AffectsState: true, Value: config.Duration(&s.deduplicate),
			Help: "Passes the first line of each kind in each unit, and then one in this time."},
		{Name: "keep", Value: expression.Option(&s.keep, s.fields),
			Help: "Records for which this is true always pass, and count toward nothing."},
		{Name: "keep_before", Value: config.Int(&s.keepBefore, 0),
			Help: "Also passes this many records of the same tag before one that meets `keep`."},
		{Name: "keep_after", Value: config.Int(&s.keepAfter, 0), Help: "The same, for the records after it."},
		{Name: "rules_file", Type: "path", Value: config.Scalar(&s.rulesFile, config.AnyText),
			Help: "A YAML file of rules that keep, drop or sample records. Changes take effect without a reload."},
		{Name: "hash_key", AffectsState: true, Value: config.Field(&s.hashKey, s.fields),
			Help: "The value of this field decides, so all records of a request pass or none do, on every node."},
		{Name: "hold", AffectsState: true, Value: config.Duration(&s.hold),
			Help: "Tail sampling. A request's records are buffered until one meets `keep`, or none has come for this long."},
		{Name: "max_records", Default: "10000", Value: config.Int(&s.maxRecords, 1),
			Help: "With `hold`, when this many records of one request are buffered, they all pass."},
		{Name: "rate_key", Shown: "`repeats` with `deduplicate`", AffectsState: true, Value: config.WrittenField(&s.rateKey, s.fields),
			Help: "Adds a field with the weight: how many records this one stands for."},
		{Name: "add_prefix", AffectsState: true, Value: config.TagPrefix(&s.addPrefix),
			Help: "Puts `<prefix>.` before the tag of the records that pass."},
		{Name: "remove_prefix", AffectsState: true, Value: config.TagPrefix(&s.removePrefix),
			Help: "Removes `<prefix>.` from that tag first."},
		{Name: "keep_input", Default: "false", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "With a prefix, all records also pass through under their own tag."},
		{Name: "dry_run", Default: "false", AffectsState: true, Value: config.Bool(&s.dryRun),
			Help: "Every record passes unchanged, and the statistics say what would have been dropped."},
		{Name: "dropped_tag", Value: config.TagTemplate(&s.droppedTag),
			Help: "Dropped records go on under this tag, which may use `$TAG`. With `dry_run`, they are copies."},
		{Name: "reason_key", Value: config.Name(&s.reasonKey),
			Help: "Adds a field that says why a record passed or was dropped."},
		{Name: "stats_by", Shown: "`share_by`, if that is set", Value: s.statsBy.option(s.fields),
			Help: "The statistics count records and bytes for each value of these fields."},
	}
}

func (s *settings) weightOption() config.Value {
	value := config.Verbatim(&s.shareWeight, func(source string) (func(*record.Record) record.Value, error) {
		return expression.CompileValue(source, s.fields)
	})
	value.Type = "expression"
	return value
}

// grouping is a list of fields, in which the words tag and all are not fields.
type grouping struct {
	byTag  bool
	fields []*record.Field
}

func (g *grouping) option(fields *record.Fields) config.Value {
	value := config.FieldList(&g.fields, fields)
	setFields := value.Set
	value.Type, value.Set = "`tag`, `all` or fields", func(items []string) error {
		only := strings.ToLower(config.Unquote(items[0]))
		if len(items) == 1 && (only == "tag" || only == "all") {
			g.byTag = only == "tag"
			return nil
		}
		err := setFields(items)
		g.fields = slices.DeleteFunc(g.fields, func(field *record.Field) bool {
			if strings.EqualFold(field.Source, "all") {
				err = config.Unclear(errors.New("all must stand alone; write $all for a field of that name"))
			}
			isTag := strings.EqualFold(field.Source, "tag")
			if isTag {
				g.byTag, field.Use = true, record.Optional
			}
			return isTag
		})
		return err
	}
	return value
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	if err := s.refuse(given); err != nil {
		return operator.Traits{}, err
	}
	s.warnOfUnused(given)
	if !given.Has("interval") {
		s.interval = interval{fixed: 1}
	}
	if s.deduplicate > 0 && s.rateKey == nil {
		_ = config.WrittenField(&s.rateKey, s.fields).Set([]string{"repeats"}) // a name that it takes
	}
	if !given.Has("stats_by") && given.Has("share_by") {
		s.statsBy = s.shareBy
	}
	s.hasUnit, s.keepInput = given.Has("sample_unit"), s.keepInput && s.retags()
	return operator.Traits{
		InPlace:       s.hold == 0 && !s.retags() && s.keepBefore == 0 && !s.droppedTag.IsSet(),
		KeepsInput:    s.keepInput || s.dryRun,
		UsesEventTime: s.hold > 0 || s.minimumRate > 0 || s.limits() || s.deduplicate > 0 || s.budget > 0,
		Watches:       operator.WatchedFile{Option: "rules_file", Path: s.rulesFile, Load: s.loadRules},
	}, nil
}

func (s *settings) refuse(given *config.Given) error {
	ways := []string{"interval", "budget_per_min", "deduplicate", "max_rate_per_min", "max_bytes_per_min", "rules_file"}
	for _, option := range []string{"max_rate_per_min", "max_bytes_per_min", "deduplicate"} {
		if given.Has(option) && s.hashKey != nil {
			return given.Errorf(option, "would split the requests that hash_key keeps whole; remove one of them")
		}
	}
	for option, lines := range map[string]int{"keep_before": s.keepBefore, "keep_after": s.keepAfter} {
		switch {
		case lines > 0 && s.keep == nil:
			return given.Errorf(option, "needs keep, which says around which records; set it")
		case lines > 0 && s.hold > 0:
			return given.Errorf(option, "cannot be used with hold, which keeps the whole request; remove one of them")
		case lines > mostContext:
			return given.Errorf(option, "must be at most %d", mostContext)
		}
	}
	switch {
	case !slices.ContainsFunc(ways, given.Has):
		return given.Errorf("interval", "is required, unless one of %s is set", strings.Join(ways[1:], ", "))
	case given.Has("having"):
		return given.Errorf("having", "tests results, and sampling makes none; use keep for records that must always pass, or a grep filter to drop some")
	case s.hold > 0 && (s.hashKey == nil || s.keep == nil):
		return given.Errorf("hold", "needs hash_key and keep; set both")
	case s.budget > 0 && s.hashKey != nil && s.hold == 0:
		return given.Errorf("hash_key", "a budget can keep requests whole only if it sees their end; set hold and keep, or remove hash_key")
	case s.maxRate > 0 && s.minimumRate >= s.maxRate:
		return given.Errorf("minimum_rate_per_min", "must be less than max_rate_per_min, %d", s.maxRate)
	case s.rateKey != nil && s.rateKey.Name() == s.reasonKey:
		return given.Errorf("reason_key", "rate_key has the same name; choose another")
	}
	return nil
}

func (s *settings) warnOfUnused(given *config.Given) {
	if s.keepInput && !s.retags() {
		given.Unused("without add_prefix or remove_prefix", "keep_input")
	}
	if s.hold == 0 {
		given.Unused("without hold", "max_records")
	}
	if s.budget == 0 {
		given.Unused("without budget_per_min", "share_weight")
	}
	if s.budget == 0 && given.Has("stats_by") {
		given.Unused("without budget_per_min", "share_by")
	}
}

func (s *settings) retags() bool { return s.addPrefix != "" || s.removePrefix != "" }

func (s *settings) limits() bool { return s.maxRate > 0 || s.maxBytes > 0 }
