package runner

import (
	"fmt"
	"slices"
	"time"

	"weir/pkg/config"
	"weir/pkg/expression"
	"weir/pkg/metrics"
	"weir/pkg/record"
	"weir/pkg/record/eventtime"
	"weir/pkg/sink"
)

// Shared is the options that all four plugins have.
type Shared struct {
	ID                  string
	StoreFile, StatsDir string
	// QueueStorage is memory or filesystem, or empty for the host to choose.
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
	having             expression.Condition
	resultFields       *record.Fields // what having reads
	statsMaxSize       int
	sinkMetadata       bool
	deadLetterDir      string
	metricNames        []string
	metricConditions   []expression.Condition
}

const defaultMaxMemory = "64M"

// SharedOptions returns the table of the options that all four plugins have, for help and the docs.
func SharedOptions() []config.Option { return (&Shared{fields: new(record.Fields)}).options() }

func (s *Shared) options() []config.Option {
	return []config.Option{
		s.computedOption(),
		{Name: "condition", AffectsState: true, Value: expression.Option(&s.condition, s.fields),
			Help: "The plugin uses only the records for which this expression is true. The other records pass through unchanged."},
		s.havingOption(),
		{Name: "id", Shown: "the Alias, else `<plugin>_<n>`", Value: config.Scalar(&s.ID, parseID),
			Help: "The name of this instance in logs and statistics. It starts with a letter, and may also have digits and `_`."},
		{Name: "description", Value: config.Verbatim(&s.description, config.AnyText), Help: "Any text. It is written to the log at the start."},
		{Name: "max_keys", Default: "100000", Value: config.Int(&s.maxKeys, 1),
			Help: "The largest number of groups that the instance keeps at one time. It limits the cardinality of the keys."},
		{Name: "max_memory", Default: defaultMaxMemory, Value: config.Size(&s.maxMemory),
			Help: "The most memory that the instance uses for buffered records, keys, groups and waiting results."},
		{Name: "store_file", Type: "path", Value: config.Scalar(&s.StoreFile, config.AnyText),
			Help: "A checkpoint file. A stop saves the open groups and counts there in place of delivering them, and the next start continues them."},
		{Name: "journal", Shown: "on with a `store_file`, or in a service with a `storage.path`", Value: config.Bool(&s.journal),
			Help: "Writes each change to disk before the filter returns, so that a crash loses no buffered record and no count."},
		{Name: "store_interval", Default: "5s", Value: config.Duration(&s.storeInterval),
			Help: "How often the journal or `store_file` is synced to the disk. A power cut loses at most this much time."},
		{Name: "time_field", Shown: "the record's timestamp", AffectsState: true, Value: config.Field(&s.timeField, s.fields),
			Help: "The field that says when the event happened."},
		{Name: "time_format", Shown: "RFC 3339, syslog or epoch", AffectsState: true, Value: config.Scalar(&s.timeFormat, eventtime.ParseFormat),
			Help: "The format of `time_field`, written like `Time_Format` in a Fluent Bit parser."},
		{Name: "time_zone", Shown: "UTC", AffectsState: true, Value: config.Scalar(&s.timeZone, eventtime.ParseZone),
			Help: "The time zone of the times in `time_field` that do not have one. Write a name such as `Europe/Berlin`, or an offset such as `+02:00`."},
		{Name: "stats_dir", Type: "path", Value: config.Scalar(&s.StatsDir, config.AnyText),
			Help: "The folder for the statistics files. If it is not set, no files are written."},
		{Name: "stats_max_size", Default: "10M", Value: config.Size(&s.statsMaxSize),
			Help: "The statistics files are rotated when they reach this size. One older set of files is kept."},
		{Name: "stats_metric", Numbered: true, Type: "name and expression", Value: config.Value{Repeats: true, Verbatim: true, Set: s.addMetric},
			Help: "Adds a statistic, written as `NAME EXPRESSION`. It counts the incoming records for which the expression is true."},
		{Name: "emitter_storage.type", Shown: "`filesystem` if the service has a `storage.path`, else `memory`",
			Value: config.Choice(&s.QueueStorage, "memory", "filesystem"),
			Help:  "Filter only. Where Fluent Bit buffers the results that cannot be returned to the input that their records came from."},
		{Name: "emitter_mem_buf_limit", Default: "10M", Value: config.Size(&s.QueueLimit),
			Help: "How much of a burst of results may be in Fluent Bit at one time. In the output form, how much may wait for the sink."},
		{Name: "sink", Default: "stdout", Value: config.Scalar(&s.Sink, sink.ParseTarget),
			Help: "Output only. Where the results are sent: `stdout`, `file:PATH`, `forward://HOST:PORT` or `forward+unix://PATH`."},
		{Name: "sink_timeout", Default: "5s", Value: config.Duration(&s.SinkTimeout),
			Help: "Output only. How long to wait for a connection or an acknowledgement, and for the sink at exit."},
		{Name: "sink_metadata", Default: "true", Value: config.Bool(&s.sinkMetadata),
			Help: "Output only. Whether a Forward sink also sends the records' metadata and OpenTelemetry groups. Set it to `false` if the receiver is Fluentd."},
		{Name: "sink_dead_letter_dir", Type: "path", Shown: "beside `store_file`, else in the temporary folder", Value: config.Scalar(&s.deadLetterDir, config.AnyText),
			Help: "Output only. The folder in which a Forward sink keeps the results that its receiver refuses."},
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
