// Package transaction collects related records into one.
package transaction

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Definition is the transaction operator.
var Definition = operator.Define(operator.Definition{
	Name:        "transaction",
	Summary:     "Collects related records into one.",
	NewSettings: func(fields *record.Fields) operator.Settings { return &settings{fields: fields} },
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
	maxRecords, maxSize     int

	useDocumentMarker, combined, keepInput bool
}

func (s *settings) Options() []config.Option {
	return []config.Option{
		{Name: "group_by", AffectsState: true, Value: config.FieldList(&s.groupBy, s.fields),
			Help: "Fields. Without it, one transaction is open at a time. A record that lacks one of them goes on unchanged."},
		{Name: "start", Numbered: true, BareName: true, AffectsState: true, Value: s.start.option(s.fields),
			Help: "`FIELD REGEX` finds the record that opens a transaction. All the pairs must match."},
		{Name: "end", Numbered: true, BareName: true, AffectsState: true, Value: s.end.option(s.fields),
			Help: "`FIELD REGEX` finds the record that closes it, which is part of it. All the pairs must match."},
		{Name: "marker", Value: config.Value{Repeats: true, Verbatim: true, Set: s.setMarker},
			Help: "`VALUE` adds the field `_marker` to each result. `NAME VALUE` names the field."},
		{Name: "common_fields", Value: config.FieldList(&s.commonFields, s.fields),
			Help: "Fields that are copied to the top of the result, each from the first record that has it."},
		{Name: "timeout", Default: "30s", Value: config.Scalar(&s.timeout, parseTimeout),
			Help: "Closes a transaction that has been quiet this long. `document` means `use_document_marker`."},
		{Name: "use_document_marker", Default: "false", Value: config.Bool(&s.useDocumentMarker),
			Help: "There is no timeout. The end of a document closes the transactions of its tag."},
		{Name: "document_marker", Default: "_end_of_document == true", Value: expression.Option(&s.documentMarker, s.fields),
			Help: "The expression that finds the record which ends a document. That record goes on unchanged."},
		{Name: "combined_output", Default: "false", Value: config.Bool(&s.combined),
			Help: "The result is one flat record, without `recs`."},
		{Name: "merge", Numbered: true, Value: config.List(s.addMerge),
			Help: "`FIELD STRATEGY`, for `combined_output`: `first`, `last`, `list`, `join` (by newline) or `sum`."},
		{Name: "max_records", Default: "1000", Value: config.Int(&s.maxRecords, 1),
			Help: "Closes a transaction at this many records. Later ones continue in a new one."},
		{Name: "max_size", Default: "3M", Value: config.Size(&s.maxSize),
			Help: "Closes a transaction before its records would pass this size. Later ones continue in a new one."},
		{Name: "max_duration", Shown: "none", Value: config.Duration(&s.maxDuration),
			Help: "Closes a transaction that has lasted this long. Later records continue in a new one."},
		s.AggregateOption(),
		{Name: "tag", Shown: "the records' own", Value: config.Tag(&s.Tag), Help: "The results' tag."},
		{Name: "keep_input", Default: "false", AffectsState: true, Value: config.Bool(&s.keepInput),
			Help: "The records also go on at once."},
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
	traits := operator.Traits{UsesEventTime: true}
	if s.timeout == 0 {
		s.useDocumentMarker = true
	} else if s.useDocumentMarker {
		given.Unused("with use_document_marker", "timeout")
		s.timeout = 0
	}
	if len(s.groupBy)+len(s.start)+len(s.end) == 0 && !s.useDocumentMarker {
		return traits, given.Errorf("group_by", "nothing says which records belong together; set group_by, start, end or use_document_marker")
	}
	if !s.useDocumentMarker {
		given.Unused("without use_document_marker", "document_marker")
	}
	if !s.combined {
		given.Unused("without combined_output", "merge1")
	}
	for i, m := range s.merges {
		if common := s.commonField(m.field); s.combined && common != nil && len(common.Path) == 1 {
			given.Unused("on one of common_fields", "merge"+strconv.Itoa(i+1))
		}
	}
	if err := given.DistinctNames("common_fields", s.commonFields); err != nil {
		return traits, err
	}
	return traits, s.Routing.Check(given)
}
