// Package countwindow releases records a fixed number at a time, as batches or as alerts.
package countwindow

import (
	"slices"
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
	Migrations:  []operator.Migration{migrateFromVersion1},
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
})

type settings struct {
	operator.Routing
	fields *record.Fields

	size, purgeSize, maxSize          int
	keyFields                         []*record.Field
	keysField, windowField, sizeField string
	errorTag                          record.TagTemplate
	within, cooldown                  time.Duration
	keepInput, emitPartial            bool
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "size", Required: true, AffectsState: true, Value: config.Int(&s.size, 2), Help: "The number of records in a window."},
		{Name: "purge_size", Shown: "`size`", Value: config.Int(&s.purgeSize, 1),
			Help: "How many of the oldest records leave a window after it is released. Equal to `size`, the window is tumbling. Smaller, it is sliding."},
		{Name: "key_fields", AffectsState: true, Value: config.FieldList(&s.keyFields, s.fields),
			Help: "Records with the same values in these fields share a window. Without it, there is one window."},
		{Name: "keys_field", Default: "keys", Value: config.Name(&s.keysField), Help: "The name of the result's field for the values of `key_fields`."},
		{Name: "window_field", Default: "window", Value: config.Name(&s.windowField), Help: "The name of the result's field for the list of records."},
		{Name: "size_field", Default: "size", Value: config.Name(&s.sizeField), Help: "The name of the result's field for the number of records in that list."},
		{Name: "error_tag", Value: config.TagTemplate(&s.errorTag),
			Help: "A record that cannot join a window is copied to this tag, with the field `_error` added."},
		{Name: "tag", Shown: "`window.<tag>`, or the records' own with `keep_input false`", Value: config.TagTemplate(&s.Tag),
			Help: "The tag of the results. `$TAG` and `$TAG[n]` stand for the last record's tag and its parts."},
		{Name: "keep_input", Default: "true", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "The records pass through at once, and windows are made of copies. With `false`, the results replace the records."},
		s.AggregateOption(),
		{Name: "within", AffectsState: true, Value: config.Duration(&s.within),
			Help: "The event times in a window are at most this far apart. A window that gets no record for this long is emptied."},
		{Name: "cooldown", AffectsState: true, Value: config.Duration(&s.cooldown),
			Help: "After a window is released, its key gives no further result until no record of it has come for this long."},
		{Name: "emit_partial", Default: "false", Value: config.Bool(&s.emitPartial),
			Help: "With `keep_input false`, records that never fill a window leave as a shorter window, and not one by one."},
		{Name: "max_size", Default: "3M", Value: config.Size(&s.maxSize),
			Help: "The largest size of a result. A larger window leaves in several parts."},
	}
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{UsesEventTime: true, KeepsInput: s.keepInput}
	if s.purgeSize > s.size {
		return traits, given.Errorf("purge_size", "must be at most size, %d", s.size)
	}
	if s.purgeSize == 0 || s.cooldown > 0 {
		given.Unused("with cooldown, which empties the window", "purge_size")
		s.purgeSize = s.size
	}
	traits.NeedsOrder = s.purgeSize < s.size || s.within > 0 || s.cooldown > 0
	if s.keepInput {
		given.Unused("with keep_input true", "emit_partial")
	}
	if !s.keepInput && !given.Has("emit_partial") {
		traits.SinkWarning = given.Errorf("keep_input", "the output form leaves out the records of a window that never fills; "+
			"set emit_partial true to send them as a shorter window, or emit_partial false if you want only full windows").Error()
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
		if slices.Contains([]string{partField, partsField, operator.OffsetsField, operator.MetadataField}, a[1]) {
			if err := given.Unclearf(a[0], "a result may need that name for a field of its own; choose another"); err != nil {
				return err
			}
		}
		for _, b := range names {
			if a[0] != b[0] && a[1] == b[1] && given.Has(a[0]) {
				return given.Errorf(a[0], "%s has the same name; choose another", b[0])
			}
		}
	}
	return nil
}
