// Package sampling passes a part of the records: by count, by hash, within a
// budget, or after seeing how a request ended.
package sampling

import (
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
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	fields *record.Fields

	interval, minimumRate, maxRate int

	unitIsTag                   bool
	unitField, hashKey, rateKey *record.Field
	addPrefix, removePrefix     string
	keepInput                   bool
	keep                        expression.Condition
	hold                        time.Duration
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "interval", Required: true, AffectsState: true, Value: config.Int(&s.interval, 1),
			Help: "N. The Nth, 2Nth, … record of each unit passes."},
		{Name: "sample_unit", Default: "tag", AffectsState: true, Value: config.Value{Set: s.setUnit},
			Help: "What is counted apart: `tag`, `all` or a field. Records without the field are one unit."},
		{Name: "minimum_rate_per_min", AffectsState: true, Value: config.Int(&s.minimumRate, 0),
			Help: "This many records of each unit pass at the start of each of its minutes, whatever the interval."},
		{Name: "add_prefix", AffectsState: true, Value: config.TagPrefix(&s.addPrefix), Help: "Puts `<prefix>.` before the tag of the records that pass."},
		{Name: "remove_prefix", AffectsState: true, Value: config.TagPrefix(&s.removePrefix), Help: "Strips `<prefix>.` from their tag first."},
		{Name: "keep_input", Default: "false", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "With a prefix: all records also go on under their own tag."},
		{Name: "keep", Value: expression.Option(&s.keep, s.fields),
			Help: "An expression. Records for which it holds always pass, and are not counted."},
		{Name: "hash_key", AffectsState: true, Value: config.Field(&s.hashKey, s.fields),
			Help: "Decides by this field's value, so all records of a request pass or none do, on every node."},
		{Name: "hold", AffectsState: true, Value: config.Duration(&s.hold),
			Help: "Tail sampling, with `hash_key` and `keep`. A key's records are held until one meets `keep`, or it has been quiet this long."},
		{Name: "max_rate_per_min", AffectsState: true, Value: config.Int(&s.maxRate, 1),
			Help: "A budget for each unit. The interval rises by itself to meet it."},
		{Name: "rate_key", AffectsState: true, Value: config.Value{Set: s.setRateKey},
			Help: "Adds this field to each record that passes: how many records it stands for."},
	}
}

func (s *settings) setUnit(items []string) error {
	s.unitIsTag = strings.EqualFold(items[0], "tag")
	if s.unitIsTag || strings.EqualFold(items[0], "all") {
		return nil
	}
	return config.Field(&s.unitField, s.fields).Set(items)
}

func (s *settings) setRateKey(items []string) error {
	if _, err := config.ParseName(items[0]); err != nil {
		return err
	}
	return config.Field(&s.rateKey, s.fields).Set(items)
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{
		InPlace:       s.hold == 0 && !s.retags(),
		UsesEventTime: s.hold > 0 || s.minimumRate > 0 || s.maxRate > 0,
	}
	switch {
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
	return traits, nil
}

func (s *settings) retags() bool { return s.addPrefix != "" || s.removePrefix != "" }
