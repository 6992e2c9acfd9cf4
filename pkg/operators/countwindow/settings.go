// Package countwindow releases records a fixed number at a time, as batches or as alerts.
package countwindow

import (
	"cmp"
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
	distinctField, weightKey          *record.Field
	keyFields                         []*record.Field
	keysField, windowField, sizeField string
	errorTag                          record.TagTemplate
	within, cooldown                  time.Duration
	keepInput, emitPartial            bool
	partialIsDefault                  bool
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "size", Required: true, AffectsState: true, Value: config.Int(&s.size, 1),
			Help: "The number of records in a window. It may be 1 only with `cooldown`."},
		{Name: "purge_size", Shown: "`size`", Value: config.Int(&s.purgeSize, 1),
			Help: "How many of the oldest records leave a window that is released. Below `size`, the window slides."},
		{Name: "key_fields", AffectsState: true, Value: config.FieldList(&s.keyFields, s.fields),
			Help: "Records with the same values in these fields share a window. Without it, there is one window."},
		{Name: "distinct_field", AffectsState: true, Aliases: []string{"distinct_key", "distinct"}, Value: config.Field(&s.distinctField, s.fields),
			Help: "`size` counts the different values of this field, and the window has the newest record of each."},
		{Name: "weight_key", AffectsState: true, Value: config.Field(&s.weightKey, s.fields),
			Help: "A record counts as many times as this field says, or once without it."},
		{Name: "keys_field", Default: "keys", Value: config.Name(&s.keysField), Help: "Renames the result's `keys`."},
		{Name: "window_field", Default: "window", Value: config.Name(&s.windowField), Help: "Renames the result's `window`."},
		{Name: "size_field", Default: "size", Value: config.Name(&s.sizeField), Help: "Renames the result's `size`."},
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
			Help: "After a result is sent, its key gives no further one until no record of it has come for this long."},
		{Name: "emit_partial", Shown: "`false`, but `true` in the output form", Value: config.Bool(&s.emitPartial),
			Help: "With `keep_input false`, a window that is given up leaves as a shorter one, and not as single records."},
		{Name: "max_size", Default: "3M", Value: config.Size(&s.maxSize),
			Help: "The largest size of a result. A larger window leaves in several parts."},
	}
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{UsesEventTime: true, KeepsInput: s.keepInput}
	switch {
	case s.size == 1 && s.cooldown == 0:
		return traits, given.Errorf("size", "must be 2 or more; to be told of a key's first record, keep 1 and set cooldown")
	case s.purgeSize > s.size:
		return traits, given.Errorf("purge_size", "must be at most size, %d", s.size)
	case s.distinctField != nil && s.weightKey != nil:
		return traits, given.Errorf("weight_key", "a weight does not say how many different values a record stands for; "+
			"remove it, and count before the records are sampled")
	case s.cooldown > 0 && !given.Has("having"):
		given.Unused("with cooldown, which empties the window", "purge_size")
	}
	s.purgeSize = cmp.Or(s.purgeSize, s.size)
	traits.NeedsOrder = s.purgeSize < s.size || s.within > 0 || s.cooldown > 0 || s.distinctField != nil
	if s.keepInput {
		given.Unused("with keep_input true", "emit_partial")
	}
	s.partialIsDefault = !given.Has("emit_partial")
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
