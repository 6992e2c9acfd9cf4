// Package advice warns of rules that do nothing, from the fields that they read and a sample of the records
// and results. It changes nothing that an instance does, and its warnings never show a record's values.
package advice

import (
	"maps"
	"slices"
	"time"

	"weir/pkg/record"
)

// every leaves a tick time to be late, and the first advice still within a minute.
const every = 50 * time.Second

// Adviser is one instance's.
type Adviser struct {
	records, results sample
	initial          []*record.Field
	anyPassed        bool
	since            int64 // the wall time of the first record or of the last advice, or 0
	given            map[string]bool
}

// New takes the fields that rules read in records, and those that having reads in results, which may be nil.
func New(records, results *record.Fields) *Adviser {
	return &Adviser{records: newSample("record", records), results: newSample("result", results), initial: records.Used(), given: map[string]bool{}}
}

// Reloaded says that an option's rules have been compiled anew.
func (a *Adviser) Reloaded(option string) {
	s := &a.records
	s.watched = slices.DeleteFunc(s.watched, func(f *record.Field) bool { return f.Option == option })
	for _, f := range s.fields.Used() {
		if f.Option == option && f.Use != record.Optional && !slices.Contains(a.initial, f) {
			s.watched = append(s.watched, f)
		}
	}
	s.seen, s.nextLook = 0, 0
	maps.DeleteFunc(s.findings, func(about subject, _ finding) bool { return about.option == option })
}

// Record is given each record once the operator is done with it. One that when has not admitted says nothing about the keys.
func (a *Adviser) Record(r *record.Record, admitted bool, wall int64) {
	if a.since == 0 {
		a.since = wall
	}
	if a.records.takes(admitted) {
		a.records.examine(r, admitted)
	}
}

// Result is given each result that having has tested.
func (a *Adviser) Result(r *record.Record, passed bool) {
	if a.anyPassed = a.anyPassed || passed; a.results.takes(true) {
		a.results.examine(r, true)
	}
}

// Due goes by the wall clock, since in a replay a minute of event time may be a file's first two lines.
func (a *Adviser) Due(wall int64) bool { return time.Duration(wall-a.since).Abs() >= every }

// Warnings returns those that have not been given yet. own is what the operator has observed itself.
func (a *Adviser) Warnings(wall int64, own []string) (warnings []string) {
	if a.since == 0 {
		return nil
	}
	a.since = wall
	for _, warning := range slices.Concat(a.records.warnings(false), a.results.warnings(!a.anyPassed), own) {
		if !a.given[warning] {
			a.given[warning], warnings = true, append(warnings, warning)
		}
	}
	return warnings
}
