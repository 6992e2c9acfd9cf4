package runner

import (
	"fmt"
	"slices"
	"time"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/metrics"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/record/eventtime"
	"weir/pkg/sink"
)

// Shared is the options that all four plugins have.
type Shared struct {
	ID                  string
	StoreFile, StatsDir string
	// QueueStorage is memory or filesystem.
	QueueStorage string
	QueueLimit   int
	Sink         sink.Target
	SinkTimeout  time.Duration

	fields             *record.Fields
	description        string
	condition          expression.Condition
	maxKeys, maxMemory int
	storeInterval      time.Duration
	journal            bool
	timeField          *record.Field
	timeFormat         *eventtime.Format
	timeZone           *time.Location
	computed           []computedField
	having             operator.Having
	statsMaxSize       int
	sinkMetadata       bool
	deadLetterDir      string
	metricNames        []string
	metricConditions   []expression.Condition
}

// SharedOptions returns the table of the options that all four plugins have, for help and the docs.
func SharedOptions() []config.Option { return (&Shared{fields: new(record.Fields)}).options() }

func (s *Shared) options() []config.Option {
	return []config.Option{
		s.computedOption(),
		{Name: "message_key", Shown: "`log`, `message`, `msg`, `MESSAGE` or `body`", AffectsState: true,
			Value: config.Field(&s.fields.MessageKey, s.fields), Help: "The field that has a record's message."},
		{Name: "when", OtherName: "condition", AffectsState: true, Value: expression.Option(&s.condition, s.fields),
			Help: "Records for which this is not true pass through unused. It is also called `condition`."},
		s.havingOption(),
		{Name: "id", Shown: "the Alias, else `<plugin>_<n>`", Value: config.Scalar(&s.ID, parseID),
			Help: "The instance's name in logs and statistics: a letter, then letters, digits or `_`."},
		{Name: "description", Value: config.Verbatim(&s.description, config.AnyText), Help: "Text that is logged at the start."},
		{Name: "max_keys", Default: "100000", Value: config.Int(&s.maxKeys, 1),
			Help: "The most groups at one time, which limits cardinality."},
		{Name: "max_memory", Default: "64M", Value: config.Size(&s.maxMemory),
			Help: "The most memory for buffered records, groups and waiting results."},
		{Name: "store_file", Type: "path", Value: config.Scalar(&s.StoreFile, config.AnyText),
			Help: "A stop saves open groups and counts here, and the next start continues them."},
		{Name: "journal", Shown: "on with a `store_file` or `storage.path`", Value: config.Bool(&s.journal),
			Help: "Writes each change to disk, so that a crash loses nothing."},
		{Name: "store_interval", Default: "5s", Value: config.Duration(&s.storeInterval),
			Help: "How often the journal or `store_file` is synced."},
		{Name: "time_field", Shown: "the record's timestamp", AffectsState: true, Value: config.Field(&s.timeField, s.fields),
			Help: "The field that says when the event happened."},
		{Name: "time_format", Shown: "RFC 3339, syslog or epoch", AffectsState: true, Value: config.Scalar(&s.timeFormat, eventtime.ParseFormat),
			Help: "Its format, like a Fluent Bit parser's `Time_Format`."},
		{Name: "time_zone", Shown: "UTC", AffectsState: true, Value: config.Scalar(&s.timeZone, eventtime.ParseZone),
			Help: "The zone of times that have none, such as `Europe/Berlin`, `+02:00` or `local`."},
		{Name: "stats_dir", Type: "path", Value: config.Scalar(&s.StatsDir, config.AnyText),
			Help: "Writes statistics files in this folder."},
		{Name: "stats_max_size", Default: "10M", Value: config.Size(&s.statsMaxSize),
			Help: "The size at which they are rotated."},
		{Name: "stats_metric", Numbered: true, Type: "name and expression", Value: config.Value{Repeats: true, Verbatim: true, Set: s.addMetric},
			Help: "Counts the incoming records that meet the expression, as in `not_found status == 404`."},
		{Name: "emitter_storage.type", Default: "memory",
			Value: config.Choice(&s.QueueStorage, "memory", "filesystem"),
			Help:  "Filter only. Buffers results that cannot return to their input in `memory` or the `filesystem`."},
		{Name: "emitter_mem_buf_limit", Default: "10M", Value: config.Size(&s.QueueLimit),
			Help: "How much of a burst may be in Fluent Bit, or wait for a sink."},
		{Name: "sink", Default: "stdout", Value: config.Scalar(&s.Sink, sink.ParseTarget),
			Help: "Output only. `stdout`, `file:PATH`, `forward://HOST:PORT` or `forward+unix://PATH`."},
		{Name: "sink_timeout", Default: "5s", Value: config.Duration(&s.SinkTimeout),
			Help: "Output only. How long to wait for the sink."},
		{Name: "sink_metadata", Default: "false", Value: config.Bool(&s.sinkMetadata),
			Help: "Output only. Also forwards metadata and OpenTelemetry groups. Fluentd drops such records."},
		{Name: "sink_dead_letter_dir", Type: "path", Shown: "beside the state, else temporary", Value: config.Scalar(&s.deadLetterDir, config.AnyText),
			Help: "Output only. The folder for results that a Forward receiver refuses."},
	}
}

func parseID(text string) (string, error) { return text, metrics.CheckName(text) }

func (s *Shared) addMetric(items []string) error {
	name, source, err := cutNamed(items)
	if err != nil {
		return err
	}
	if err := metrics.CheckMetricName(name); err != nil {
		return fmt.Errorf("%q %w", name, err)
	}
	if slices.Contains(s.metricNames, name) {
		return fmt.Errorf("an earlier metric is called %q; choose another name", name)
	}
	holds, err := expression.Compile(source, s.fields)
	s.metricNames, s.metricConditions = append(s.metricNames, name), append(s.metricConditions, holds)
	return err
}

// MetricNames returns the names of the user-defined metrics, in the order of Totals.Matched.
func (s *Shared) MetricNames() []string { return s.metricNames }
