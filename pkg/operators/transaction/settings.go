// Package transaction collects related records into one.
package transaction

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

// Definition is the transaction operator.
var Definition = operator.Define(operator.Definition{
	Name:       "transaction",
	Summary:    "Collects related records into one.",
	Migrations: []operator.Migration{migrateFromVersion1},
	NewSettings: func(fields *record.Fields) operator.Settings {
		return &settings{fields: fields, start: boundary{name: "start"}, end: boundary{name: "end"}}
	},
})

type settings struct {
	operator.Routing
	fields *record.Fields

	groupBy, commonFields   []*record.Field
	start, end              boundary
	markerName, markerValue string
	timeout, maxDuration    time.Duration // a timeout of 0 is "document"
	documentMarker          expression.Condition
	merges                  []merge
	mergesOthers            strategy // that of *
	maxRecords, maxSize     int

	useDocumentMarker, combined, keepInput, strips bool
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "group_by", AffectsState: true, Value: config.FieldList(&s.groupBy, s.fields),
			Help: "Records with the same values in these fields belong together. A record that lacks one of them passes through unchanged. " +
				"Without it, one transaction is open at a time."},
		{Name: "start", Numbered: true, BareName: true, AffectsState: true, Value: s.start.pairOption(s.fields),
			Help: "`FIELD REGEX` finds the record that opens a transaction. If there are several pairs, all must match."},
		{Name: "end", Numbered: true, BareName: true, AffectsState: true, Value: s.end.pairOption(s.fields),
			Help: "`FIELD REGEX` finds the last record of a transaction. If there are several pairs, all must match."},
		{Name: "start_when", AffectsState: true, Value: s.start.whenOption(s.fields),
			Help: "A record for which this expression is true opens a transaction. Use it in place of `start`."},
		{Name: "end_when", AffectsState: true, Value: s.end.whenOption(s.fields),
			Help: "A record for which this expression is true is the last of its transaction. Use it in place of `end`."},
		{Name: "marker", Type: "string", Value: config.Value{Repeats: true, Verbatim: true, Quoted: true, Set: s.setMarker},
			Help: "`VALUE` adds the field `_marker` with this text to each result. `NAME VALUE` gives the field another name."},
		{Name: "common_fields", Value: config.FieldList(&s.commonFields, s.fields),
			Help: "These fields are copied to the top level of the result, each from the first record that has it."},
		{Name: "strip_common_fields", Default: "false", Value: config.Bool(&s.strips),
			Help: "Leaves a common field, and the map `kubernetes`, out of each record in `recs` that has the result's value."},
		{Name: "timeout", Default: "30s", Type: "duration or `document`", Value: config.Scalar(&s.timeout, parseTimeout),
			Help: "A transaction closes when no record has come for this long. `document` is the same as `use_document_marker`."},
		{Name: "use_document_marker", Default: "false", Value: config.Bool(&s.useDocumentMarker),
			Help: "Turns the timeout off. The end of a document closes all transactions of its tag."},
		{Name: "document_marker", Default: "_end_of_document == true", Value: expression.Option(&s.documentMarker, s.fields),
			Help: "A record for which this expression is true ends a document. That record passes through unchanged."},
		{Name: "combined_output", Default: "false", Value: config.Bool(&s.combined),
			Help: "Merges the records into one flat record, in place of the list `recs`."},
		{Name: "merge", Numbered: true, Type: "field and strategy", Value: config.List(s.addMerge),
			Help: "`FIELD STRATEGY` says how `combined_output` merges a field. The field `*` stands for all others."},
		{Name: "max_records", Default: "1000", Value: config.Int(&s.maxRecords, 1),
			Help: "A transaction closes when it has this many records. Later records continue in a new one."},
		{Name: "max_size", Default: "3M", Value: config.Size(&s.maxSize),
			Help: "A transaction closes before its result would grow past this size. Later records continue in a new one."},
		{Name: "max_duration", Shown: "none", Value: config.Duration(&s.maxDuration),
			Help: "A transaction closes when it has lasted this long. Later records continue in a new one."},
		s.AggregateOption(),
		{Name: "tag", Shown: "the records' own", Value: config.TagTemplate(&s.Tag),
			Help: "The tag of the results. `$TAG` and `$TAG[n]` stand for the first record's tag and its parts."},
		{Name: "keep_input", Default: "false", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "The records also pass through at once, and transactions are made of copies."},
	}
}

func parseTimeout(text string) (time.Duration, error) {
	if strings.EqualFold(text, "document") {
		return 0, nil
	}
	return config.ParseDuration(text)
}

func (s *settings) setMarker(items []string) error {
	if len(items) == 1 {
		items = config.Words(config.DropComment(items[0]))
	} else if len(items) == 2 {
		items = []string{config.Unquote(items[0]), config.Unquote(items[1])}
	}
	switch len(items) {
	case 1:
		s.markerName, s.markerValue = "_marker", items[0]
	case 2:
		s.markerName, s.markerValue = items[0], items[1]
	default:
		return errors.New("must be VALUE or NAME VALUE; put quotes around text with spaces")
	}
	if slices.Contains(statusFields, s.markerName) || s.markerName == recsField || s.markerName == "" {
		return errors.New("the result needs that name for a field of its own; choose another NAME")
	}
	return nil
}

func (s *settings) Check(given *config.Given) (operator.Traits, error) {
	traits := operator.Traits{UsesEventTime: true, KeepsInput: s.keepInput && s.Tag.IsSet()}
	if s.timeout == 0 {
		s.useDocumentMarker = true
	} else if s.useDocumentMarker {
		given.Unused("with use_document_marker", "timeout")
		s.timeout = 0
	}
	traits.NeedsOrder = s.start.isSet() || s.end.isSet() || s.useDocumentMarker
	if len(s.groupBy) == 0 && !traits.NeedsOrder {
		return traits, given.Errorf("group_by", "nothing says which records belong together; set group_by, start, end or use_document_marker")
	}
	if !s.useDocumentMarker {
		given.Unused("without use_document_marker", "document_marker")
	}
	if err := given.DistinctNames("common_fields", s.commonFields); err != nil {
		return traits, err
	}
	if s.combined {
		given.Unused("with combined_output, which has no recs", "strip_common_fields")
		s.strips = false
	} else {
		given.Unused("without combined_output", "merge1")
		s.merges = nil
	}
	if err := s.nameMerges(given); err != nil {
		return traits, err
	}
	return traits, s.Routing.Check(given)
}
