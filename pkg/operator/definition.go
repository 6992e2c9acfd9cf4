package operator

import (
	"slices"
	"strings"

	"weir/pkg/clock"
	"weir/pkg/config"
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// Definition is one kind of operator.
type Definition struct {
	Name    string
	Summary string
	// NewSettings returns empty settings, whose options add the fields they name to fields.
	NewSettings func(fields *record.Fields) Settings
	// Migrations has one step for each release that changed what State describes, oldest first.
	Migrations []Migration
	// Samples is true if the operator is a Reporter of metrics.Sampled.
	Samples bool
}

var defined []Definition

// Define adds an operator to those that Defined returns. It is called as a package starts.
func Define(definition Definition) Definition {
	defined = append(defined, definition)
	return definition
}

// Defined returns the operators that the program has imported, in order of name.
func Defined() []Definition {
	return slices.SortedFunc(slices.Values(defined), func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
}

// Settings is an operator's own options.
type Settings interface {
	// Options returns the table, bound to these settings.
	Options() []config.Option
	// Check tests the parsed options against each other.
	Check(given *config.Given) (Traits, error)
	// Build returns an operator with no state.
	Build(env Env) Operator
}

// Traits is what the runner must know about checked settings.
type Traits struct {
	// InPlace operators only pass, change or drop the current record, so they can be an output's processors.
	InPlace bool
	// KeepsInput operators let every record go on at once and unchanged.
	KeepsInput bool
	// NeedsOrder operators are wrong if chunks reach them out of order.
	NeedsOrder bool
	// AwaitsRecords operators act on the absence of records, and so must know of a paused input before it has fed them.
	AwaitsRecords bool
	// UsesEventTime is false where time_field would have no effect.
	UsesEventTime bool
	// NoEventTime, if it is set, says why time_field has no effect, and what would give it one.
	NoEventTime string
	// Watches has a Path if the operator reads a file.
	Watches WatchedFile
	// Metric is set if the operator is a Meter.
	Metric *MetricTraits
	// ReportsOnce results must not be repeated after a crash, so they are
	// struck off the store_file as soon as they have left, even with journal off.
	ReportsOnce bool
}

// Env is what the runner gives an operator.
type Env struct {
	ID     string
	Start  Now
	Budget *keyed.Budget
	Clock  *clock.Clock
	Having Having
	// InPlace is true for an output's processor, whose Expire and Drain are never called.
	InPlace bool
	// ResultsOnly is true for the output form, which leaves out the records that only pass through.
	ResultsOnly bool
	// MaxRecord is the size of the largest record that may be held.
	MaxRecord int
	// Dropped, if it is not nil, is told of each record that a sampler drops.
	Dropped func(e *record.Entry, reason string)
}

// Having is the option of that name: its test, and the fields that it reads in results. Both are nil without it.
type Having struct {
	Holds  func(*record.Record) bool
	Fields *record.Fields
}

// resultDepth is how much deeper a record lies inside a result: in a list, in a map.
const resultDepth = 2

// Errors of records that cannot be held.
var (
	ErrTooLarge = &record.Error{Code: "too_large",
		Message: "a record is too large to buffer, at over half of max_memory; it passes through unchanged"}
	ErrTooDeepToWrap = &record.Error{Code: "too_deep",
		Message: "a record is nested too deep for Fluent Bit to read it inside a result; it passes through unchanged"}
)

// CannotWrap returns why a record cannot be held and put inside a result, or nil.
func (e *Env) CannotWrap(r *record.Record) *record.Error {
	switch {
	case len(r.Raw) > e.MaxRecord:
		return ErrTooLarge
	case r.DeeperThan(record.HostMaxDepth - resultDepth):
		return ErrTooDeepToWrap
	}
	return nil
}
