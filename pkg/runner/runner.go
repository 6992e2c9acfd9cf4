// Package runner is what the four plugins share around an operator: the lock,
// the condition, limits, timers, delivery, store_file, statistics and recovery.
package runner

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"weir/pkg/advice"
	"weir/pkg/clock"
	"weir/pkg/delivery"
	"weir/pkg/keyed"
	"weir/pkg/metrics"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/record/eventtime"
)

// phase is how far an instance has come toward its end.
type phase uint8

const (
	running  phase = iota
	saving         // it is stopping, and what it holds stays in store_file
	draining       // it is stopping, and nothing may stay held
)

// Runner is one running instance. Process may be called from any goroutine;
// Tick, Stop and Close from one at a time.
type Runner struct {
	plan       *Plan
	epoch      time.Time // by the real clock, for measuring work
	problems   limitedLog
	saver      *saver
	fed        bool
	tickCommit Commit
	unclaimed  *unclaimedWatch
	unwatch    func()
	recorder   *metrics.Recorder

	mu       sync.Mutex
	phase    phase
	revision uint64 // counts changes to the state
	operator operator.Operator
	budget   *keyed.Budget
	reader   *record.Reader
	clock    *clock.Clock
	now      operator.Now
	lapStart time.Duration
	trimmed  time.Duration // when trim last freed memory
	totals   metrics.Totals
	adviser  *advice.Adviser

	out     emitter
	results *delivery.Log
	sending bool
	// unreleased is true if the last round left something due, and reported if a result has left since the journal was written.
	unreleased, reported     bool
	evictionWaits, handsOver bool
	ticked                   bool
	lossReported             int64
}

// Start restores the instance's state and starts its statistics. real is time.Now, but in tests.
func (p *Plan) Start(log Log, real func() time.Time) (*Runner, error) {
	r := &Runner{
		plan: p, epoch: time.Now(),
		problems: limitedLog{log: log, kinds: map[string]*problem{}},
		reader:   record.NewReader(p.fields),
		totals:   metrics.Totals{Matched: make([]int64, len(p.metricNames))},
	}
	if p.Own == nil {
		p.Own = new(Source)
	}
	r.out = emitter{form: p.form, totals: &r.totals, warn: r.warn, diverted: true}
	p.warnOfUnusedInterval()
	r.adviser = advice.New(p.fields, p.having.Fields)
	if p.having.Holds != nil {
		r.out.having = r.passesHaving
	}
	r.logStart()
	times := clock.Settings{Real: real, Punctual: p.Punctual, Replays: p.form.Replays}
	if p.timeField != nil && p.traits.UsesEventTime {
		times.Field = eventtime.NewReader(p.timeField, p.timeFormat, p.timeZone)
	}
	r.tickCommit = betweenChunks(p.Own)
	r.startEmpty(times)
	if err := r.openFiles(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.takeOverOwn()
	r.results.Restored()
	r.mu.Unlock()
	r.unwatch = r.watchFile(p)
	if err := r.startStatistics(); err != nil {
		r.Close()
		return nil, p.Errorf("stats_dir", "%v", err)
	}
	return r, nil
}

func (r *Runner) startEmpty(times clock.Settings) {
	p := r.plan
	r.results = delivery.New(delivery.Settings{
		Own: &p.Own.Source, Ordered: p.form.Replays, SeveralRoutes: p.SeveralRoutes, Flush: p.Flush, MaxMemory: p.maxMemory, Window: p.QueueLimit,
	})
	r.out.results = r.results
	r.clock = clock.New(times, clock.Now{})
	r.now = r.clock.Now()
	r.operator = r.build(p)
}

func (r *Runner) logStart() {
	r.problems.log(Info, fmt.Sprintf("Weir %s: %s", Version, r.plan.given))
	for _, warning := range r.plan.given.Warnings {
		r.problems.log(Warning, warning)
	}
}

// build returns an empty operator of a plan, and makes its budget the runner's.
func (r *Runner) build(p *Plan) operator.Operator {
	r.budget = &keyed.Budget{MaxKeys: r.plan.maxKeys, MaxBytes: r.plan.maxMemory}
	r.out.returned.budget = r.budget
	return p.settings.Build(operator.Env{
		ID: r.plan.ID, Start: r.now, Budget: r.budget, Clock: r.clock, Dropped: r.plan.Dropped, Having: p.having,
		InPlace: !r.plan.form.Delivers, ResultsOnly: r.plan.form.Sink, MaxRecord: r.plan.maxMemory / 2,
	})
}

func (r *Runner) startStatistics() (err error) {
	if r.plan.StatsDir == "" {
		return nil
	}
	r.recorder, err = metrics.Start(metrics.Settings{
		Dir: r.plan.StatsDir, ID: r.plan.ID, Plugin: r.plan.definition.Name, Samples: r.plan.definition.Samples,
		MaxSize: r.plan.statsMaxSize, Matched: r.plan.metricNames, Sample: r.Totals,
		Failed: func(err error) { r.Report("statistics rows are lost, but no records", err) },
	})
	return err
}

func (r *Runner) readClock() {
	r.clock.Read()
	r.now = r.clock.Now()
	r.results.Observe(r.clock.Running(), r.budget.Bytes)
	if r.budget.Now = r.now.Monotonic; r.clock.AnyStalled() && r.budget.Stalled == nil {
		r.budget.Stalled = r.clock.Stalled
	}
}

// lap returns the real time since the last lap.
func (r *Runner) lap() time.Duration {
	start := r.lapStart
	r.lapStart = time.Since(r.epoch)
	return r.lapStart - start
}

// warn is for callers that hold the lock, and so have a recent lap.
func (r *Runner) warn(message string) { r.problems.report(r.lapStart, Warning, message, nil) }

func (r *Runner) advise() {
	var own []string
	if observer, ok := r.operator.(operator.Adviser); ok {
		own = observer.Advice()
	}
	for _, warning := range r.adviser.Warnings(r.now.Wall, own) {
		r.problems.log(Warning, warning)
	}
}

// Report logs an error at a limited rate. kind is the same for every error of its kind.
func (r *Runner) Report(kind string, err error) {
	r.problems.report(time.Since(r.epoch), Error, kind, err)
}

// Totals returns what the instance has counted.
func (r *Runner) Totals() metrics.Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	totals := r.totals
	totals.Matched = slices.Clone(totals.Matched)
	results := r.results.Totals()
	totals.HeldBytes, totals.Queued = int64(r.budget.Bytes+r.results.Queued()), results.Queued
	totals.Out, totals.BytesOut, totals.Lost = totals.Out+results.Out, totals.BytesOut+results.BytesOut, totals.Lost+results.Lost
	if reporter, ok := r.operator.(operator.Reporter); ok {
		reporter.Report(&totals)
	}
	return totals
}

// Close saves what it can, logs what is lost, and frees the instance's files.
func (r *Runner) Close() {
	r.unwatch()
	r.settle()
	// The statistics go first, since a successor that waits for store_file opens them next.
	if r.recorder != nil {
		if err := r.recorder.Close(); err != nil {
			r.Report("the statistics files could not be closed", err)
		}
	}
	r.unlockFiles()
	r.problems.close()
}
