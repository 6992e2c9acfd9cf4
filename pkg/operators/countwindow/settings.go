// Package countwindow releases records a fixed number at a time, as batches or as alerts.
package countwindow

import (
	"time"

	"weir/pkg/config"
	"weir/pkg/operator"
	"weir/pkg/record"
)

const pluginName = "count_window"

// Definition is the count_window operator.
var Definition = operator.Define(operator.Definition{
	Name:        pluginName,
	Summary:     "Releases records N at a time, as batches or as alerts.",
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	operator.Routing
	fields *record.Fields

	size, purgeSize                   int
	keyFields                         []*record.Field
	keysField, windowField, sizeField string
	errorTag                          string
	within, cooldown                  time.Duration
	keepInput, emitPartial            bool
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "size", Required: true, AffectsState: true, Value: config.Int(&s.size, 2), Help: "The number of records in a window."},
		{Name: "purge_size", Shown: "`size`", Value: config.Int(&s.purgeSize, 1),
			Help: "How many of the oldest records leave after a release. `size` tumbles, and fewer slides."},
		{Name: "key_fields", AffectsState: true, Value: config.FieldList(&s.keyFields, s.fields),
			Help: "Fields. There is one window for each key. Without it there is one window, and no keys field."},
		{Name: "keys_field", Default: "keys", Value: config.Name(&s.keysField), Help: "The result's field for the key."},
		{Name: "window_field", Default: "window", Value: config.Name(&s.windowField), Help: "The result's field for the records."},
		{Name: "size_field", Default: "size", Value: config.Name(&s.sizeField), Help: "The result's field for their number."},
		{Name: "error_tag", Value: config.Tag(&s.errorTag),
			Help: "A record that lacks a key field or cannot be held is copied to this tag, with `_error` added."},
		{Name: "tag", Shown: "`window.<tag>`, or the records' own under `keep_input false`", Value: config.Tag(&s.Tag),
			Help: "The results' tag."},
		{Name: "keep_input", Default: "true", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "The records go on at once, and windows hold copies. `false` batches them instead."},
		s.AggregateOption(),
		{Name: "within", AffectsState: true, Value: config.Duration(&s.within),
			Help: "A window spans no more than this much event time, and a key that is quiet this long is emptied."},
		{Name: "cooldown", AffectsState: true, Value: config.Duration(&s.cooldown),
			Help: "After a release, the key's records are not used until it has been quiet this long."},
		{Name: "emit_partial", Default: "false", Value: config.Bool(&s.emitPartial),
			Help: "Under `keep_input false`, records that leave without having been in a window go as a shorter one."},
	}
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{UsesEventTime: s.usesEventTime()}
	if s.purgeSize > s.size {
		return traits, given.Errorf("purge_size", "must be at most size, %d", s.size)
	}
	if s.purgeSize == 0 || s.cooldown > 0 {
		given.Unused("with cooldown, which empties the window", "purge_size")
		s.purgeSize = s.size
	}
	if s.keepInput {
		given.Unused("with keep_input true", "emit_partial")
	}
	if len(s.keyFields) == 0 {
		given.Unused("without key_fields", "keys_field")
	}
	if err := s.checkFieldNames(given); err != nil {
		return traits, err
	}
	if err := given.DistinctNames("key_fields", s.keyFields); err != nil {
		return traits, err
	}
	return traits, s.Routing.Check(given)
}

func (s *settings) checkFieldNames(given *config.Given) error {
	names := [][2]string{{"size_field", s.sizeField}, {"window_field", s.windowField}}
	if len(s.keyFields) > 0 {
		names = append(names, [2]string{"keys_field", s.keysField})
	}
	for _, a := range names {
		for _, b := range names {
			if a[0] != b[0] && a[1] == b[1] && given.Has(a[0]) {
				return given.Errorf(a[0], "%s has the same name; choose another", b[0])
			}
		}
	}
	return nil
}

func (s *settings) usesEventTime() bool { return s.within > 0 || s.cooldown > 0 }
