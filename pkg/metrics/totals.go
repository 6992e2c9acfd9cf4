// Package metrics is the statistics of every plugin: what is counted, its CSV
// files, and its names in Prometheus.
package metrics

import "time"

// Totals is what one instance has counted since it started.
type Totals struct {
	In, Out, Used             int64
	Passed, Absorbed, Dropped int64
	Evicted, Errors           int64
	// Why records passed. Those of Passed that are in none of these were not subject to a decision.
	PassedByKeep, PassedByHash, PassedByCount, PassedByLimit int64
	// PassedAsContext is the copies of dropped records that keep_before passed after all.
	PassedAsContext int64
	// MissingKey is the records that lacked a field by which the operator groups, hashes or counts.
	MissingKey int64
	// BytesIn and BytesOut are the size of the records of In and Out, as msgpack.
	BytesIn, BytesOut int64
	// FailedHaving is the results that having dropped.
	FailedHaving int64
	// Lost is the results that an output gave up on, or that were neither delivered nor saved at the end.
	Lost int64
	// Held, HeldBytes and Queued are the present state, not sums.
	Held, HeldBytes, Queued int64
	// Restored is the number of held records that came from store_file.
	Restored int64
	// The time spent reading chunks, in the operator, and delivering. They do not overlap.
	ReadTime, WorkTime, SendTime time.Duration
	// Matched counts the records of each user-defined metric.
	Matched []int64
	// FileFailed is true while the last change to a rules file could not be loaded.
	FileFailed bool
	Sampled    Sampled
}

// Kind is how a series turns a total into a second's row.
type Kind uint8

// The kinds of series.
const (
	Count Kind = iota // the increase in the second
	Level             // the value at its end
	Mean              // the increase for each record of another series, or Idle
)

// Idle is the row of a Mean series for a second without records.
const Idle = -1

// The files' names, between the instance's id and ".csv".
const (
	In         = ".IN"
	Out        = ".OUT"
	Rate       = ".RATE"
	Exec       = ".EXEC"
	SourceRate = "_source.RATE"
	SourceExec = "_source.EXEC"
	SinkRate   = "_sink.RATE"
	SinkExec   = "_sink.EXEC"
	Held       = ".HELD"
	Queued     = ".QUEUED"
	Passed     = ".PASSED"
	Absorbed   = ".ABSORBED"
	Dropped    = ".DROPPED"
	Evicted    = ".EVICTED"
	Errors     = ".ERRORS"
	Starts     = ".STARTS"
	Restored   = ".RESTORED"
)

// The names of the Details files. Their hyphen keeps them apart from every user-defined metric.
const (
	PassedByKeep  = ".PASSED-KEEP"
	PassedByHash  = ".PASSED-HASH"
	PassedByCount = ".PASSED-COUNT"
	PassedByLimit = ".PASSED-LIMIT"
	MissingKey    = ".MISSING-KEY"
	FailedHaving  = ".FAILED-HAVING"
	BytesIn       = ".BYTES-IN"
	BytesOut      = ".BYTES-OUT"
	Lost          = ".RESULTS-LOST"
)

// PluginSuffix follows an instance's id in the name of the file whose one line is its plugin's name.
const PluginSuffix = ".plugin"

// Series is one of an instance's CSV files.
type Series struct {
	Suffix string
	Kind   Kind
	Per    string // for a Mean, the series that counts its records
	total  func(*Totals) int64
}

// Standard is the series that every instance has.
var Standard = []Series{
	{In, Count, "", func(t *Totals) int64 { return t.In }},
	{Out, Count, "", func(t *Totals) int64 { return t.Out }},
	{Rate, Count, "", func(t *Totals) int64 { return t.Used }},
	{Exec, Mean, In, func(t *Totals) int64 { return int64(t.WorkTime) }},
	{SourceRate, Count, "", func(t *Totals) int64 { return t.In }},
	{SourceExec, Mean, SourceRate, func(t *Totals) int64 { return int64(t.ReadTime) }},
	{SinkRate, Count, "", func(t *Totals) int64 { return t.Out }},
	{SinkExec, Mean, SinkRate, func(t *Totals) int64 { return int64(t.SendTime) }},
	{Held, Level, "", func(t *Totals) int64 { return t.Held }},
	{Queued, Level, "", func(t *Totals) int64 { return t.Queued }},
	{Passed, Count, "", func(t *Totals) int64 { return t.Passed }},
	{Absorbed, Count, "", func(t *Totals) int64 { return t.Absorbed }},
	{Dropped, Count, "", func(t *Totals) int64 { return t.Dropped }},
	{Evicted, Count, "", func(t *Totals) int64 { return t.Evicted }},
	{Errors, Count, "", func(t *Totals) int64 { return t.Errors }},
	{Starts, Count, "", func(*Totals) int64 { return 1 }},
	{Restored, Count, "", func(t *Totals) int64 { return t.Restored }},
}

// Details is the further series of every instance, which a folder from Weir 0.1.0 lacks.
var Details = []Series{
	{PassedByKeep, Count, "", func(t *Totals) int64 { return t.PassedByKeep }},
	{PassedByHash, Count, "", func(t *Totals) int64 { return t.PassedByHash }},
	{PassedByCount, Count, "", func(t *Totals) int64 { return t.PassedByCount }},
	{PassedByLimit, Count, "", func(t *Totals) int64 { return t.PassedByLimit }},
	{MissingKey, Count, "", func(t *Totals) int64 { return t.MissingKey }},
	{FailedHaving, Count, "", func(t *Totals) int64 { return t.FailedHaving }},
	{BytesIn, Count, "", func(t *Totals) int64 { return t.BytesIn }},
	{BytesOut, Count, "", func(t *Totals) int64 { return t.BytesOut }},
	{Lost, Count, "", func(t *Totals) int64 { return t.Lost }},
}
