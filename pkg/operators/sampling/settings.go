// Package sampling passes a part of the records: by count, by hash, within a
// budget, or after seeing how a request ended.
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
	Summary:     "Passes one record in N: by count, by hash, within a budget, or by how a request ended.",
	Migrations:  []operator.Migration{migrateFromVersion1},
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	fields *record.Fields

	interval, minimumRate, maxRate, maxRecords int

	unitIsTag               bool
	unitFields              []*record.Field
	hashKey, rateKey        *record.Field
	addPrefix, removePrefix string
	keepInput               bool
	keep                    expression.Condition
	hold                    time.Duration
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "interval", Required: true, AffectsState: true, Value: config.Int(&s.interval, 1),
			Help: "One record in this many passes. For example, 10 keeps 10% of the records, and 1 keeps all."},
		{Name: "sample_unit", Default: "tag", AffectsState: true, Value: s.unitOption(),
			Help: "Which records share a count and a rate limit: `tag`, `all`, or a list of fields, which may include `tag`."},
		{Name: "minimum_rate_per_min", AffectsState: true, Value: config.Int(&s.minimumRate, 0),
			Help: "The first this many records of each unit pass in every minute, whatever the interval."},
		{Name: "add_prefix", AffectsState: true, Value: config.TagPrefix(&s.addPrefix),
			Help: "Puts `<prefix>.` before the tag of the records that pass."},
		{Name: "remove_prefix", AffectsState: true, Value: config.TagPrefix(&s.removePrefix),
			Help: "Removes `<prefix>.` from the tag of the records that pass, before `add_prefix` is applied."},
		{Name: "keep_input", Default: "false", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "With `add_prefix` or `remove_prefix`, all records also pass through under their own tag."},
		{Name: "keep", Value: expression.Option(&s.keep, s.fields),
			Help: "Records for which this expression is true always pass, and are not counted."},
		{Name: "hash_key", AffectsState: true, Value: config.Field(&s.hashKey, s.fields),
			Help: "The value of this field decides, so either all records of a request pass or none do, on every node."},
		{Name: "hold", AffectsState: true, Value: config.Duration(&s.hold),
			Help: "Turns on tail sampling, and needs `hash_key` and `keep`. The records of a request are buffered until " +
				"one of them meets `keep`, or until no record has come for this long."},
		{Name: "max_records", Default: "10000", Value: config.Int(&s.maxRecords, 1),
			Help: "With `hold`, when this many records of one request are buffered, they all pass."},
		{Name: "max_rate_per_min", AffectsState: true, Value: config.Int(&s.maxRate, 1),
			Help: "A rate limit for each unit, in records per minute."},
		{Name: "rate_key", AffectsState: true, Value: config.WrittenField(&s.rateKey, s.fields),
			Help: "Adds a field of this name to each record that passes. It is the weight: how many records this one stands for."},
	}
}

// unitOption reads a list of fields, in which the words tag and all are not fields.
func (s *settings) unitOption() config.Value {
	value := config.FieldList(&s.unitFields, s.fields)
	setFields := value.Set
	value.Type, value.Set = "`tag`, `all` or list of fields", func(items []string) error {
		only := strings.ToLower(config.Unquote(items[0]))
		if len(items) == 1 && (only == "tag" || only == "all") {
			s.unitIsTag = only == "tag"
			return nil
		}
		err := setFields(items)
		s.unitFields = slices.DeleteFunc(s.unitFields, func(field *record.Field) bool {
			if strings.EqualFold(field.Source, "all") {
				err = config.Unclear(errors.New("all must stand alone; write $all for a field of that name"))
			}
			isTag := strings.EqualFold(field.Source, "tag")
			if isTag {
				s.unitIsTag, field.Use = true, record.Optional
			}
			return isTag
		})
		return err
	}
	return value
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{
		InPlace:       s.hold == 0 && !s.retags(),
		UsesEventTime: s.hold > 0 || s.minimumRate > 0 || s.maxRate > 0,
	}
	switch {
	case given.Has("having"):
		return traits, given.Errorf("having", "tests results, and sampling makes none; use keep for records that must always pass, or a grep filter to drop some")
	case s.hold > 0 && (s.hashKey == nil || s.keep == nil):
		return traits, given.Errorf("hold", "needs hash_key and keep; set both")
	case s.maxRate > 0 && s.hashKey != nil:
		return traits, given.Errorf("max_rate_per_min", "would split the requests that hash_key keeps whole; remove one of them")
	case s.maxRate > 0 && s.minimumRate >= s.maxRate:
		return traits, given.Errorf("minimum_rate_per_min", "must be less than max_rate_per_min, %d", s.maxRate)
	}
	if s.keepInput && !s.retags() {
		given.Unused("without add_prefix or remove_prefix", "keep_input")
		s.keepInput = false
	}
	if s.hold == 0 {
		given.Unused("without hold", "max_records")
	}
	traits.KeepsInput = s.keepInput
	return traits, nil
}

func (s *settings) retags() bool { return s.addPrefix != "" || s.removePrefix != "" }
