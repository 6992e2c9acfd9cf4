// Package runner is what the four plugins share around an operator: the lock,
// the condition, limits, timers, delivery, store_file, statistics and recovery.
package runner

import (
	"fmt"
	"slices"
	"sync"
	"time"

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
	plan      *Plan
	epoch     time.Time // by the real clock, for measuring work
	problems  limitedLog
	saver     *saver
	unclaimed *unclaimedWatch
	recorder  *metrics.Recorder

	mu         sync.Mutex
	phase      phase
	revision   uint64 // counts changes to the state and the outbox
	operator   operator.Operator
	budget     *keyed.Budget
	reader     *record.Reader
	eventTimes *eventtime.Reader
	clocks     clocks
	replay     *replayClock
	now        operator.Now
	lapStart   time.Duration
	trimmed    time.Duration // when trim last freed memory
	totals     metrics.Totals
	advice     advice

	out      emitter
	outbox   outbox
	sources  sources
	blocked  bool // the last delivery left something behind
	midChunk bool
	spill    Send // of the chunk's source, if it may be used
}

// Start restores the instance's state and starts its statistics. clock is time.Now, but in tests.
func (p *Plan) Start(log Log, clock func() time.Time) (*Runner, error) {
	r := &Runner{
		plan: p, epoch: time.Now(),
		clocks:   clocks{real: clock, punctual: p.Punctual},
		problems: limitedLog{log: log, kinds: map[string]*problem{}},
		reader:   record.NewReader(p.fields),
		outbox:   newOutbox(p.form, p.maxMemory),
		totals:   metrics.Totals{Matched: make([]int64, len(p.metricNames))},
	}
	r.out = emitter{
		form: p.form, outbox: &r.outbox, sources: &r.sources, totals: &r.totals, warn: r.warn,
		fullAt: max(1, r.ceiling()/2), diverted: true,
	}
	p.warnOfUnusedInterval()
	r.advice = newAdvice(p)
	if p.having != nil {
		r.out.having = r.passesHaving
	}
	r.logStart()
	if p.timeField != nil && p.traits.UsesEventTime {
		r.eventTimes = eventtime.NewReader(p.timeField, p.timeFormat, p.timeZone)
	}
	r.resumeClocks(0, 0)
	r.operator = r.build(p)
	if err := r.openFiles(); err != nil {
		return nil, err
	}
	if r.eventTimes != nil && p.form.Replays {
		r.replay = &replayClock{monotonic: r.now.Monotonic, wall: r.now.Wall}
	}
	if err := r.startStatistics(); err != nil {
		r.Close()
		return nil, p.Errorf("stats_dir", "%v", err)
	}
	return r, nil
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
	r.out.unconfirmed.budget = r.budget
	return p.settings.Build(operator.Env{
		ID: r.plan.ID, Start: r.now, Budget: r.budget, EventTime: r.eventTime, Gap: r.gap,
		TimeField: r.eventTimes != nil, Replay: r.eventTimes != nil && r.plan.form.Replays,
		InPlace: !r.plan.form.Delivers, MaxRecord: r.plan.maxMemory / 2,
	})
}

func (r *Runner) startStatistics() (err error) {
	if r.plan.StatsDir == "" {
		return nil
	}
	r.recorder, err = metrics.Start(metrics.Settings{
		Dir: r.plan.StatsDir, ID: r.plan.ID, Plugin: r.plan.definition.Name,
		MaxSize: r.plan.statsMaxSize, Matched: r.plan.metricNames, Sample: r.Totals,
		Failed: func(err error) { r.Report("statistics rows are lost, but no records", err) },
	})
	return err
}

func (r *Runner) resumeClocks(monotonic, uptime time.Duration) {
	r.clocks.resume(monotonic, uptime)
	r.readClock()
}

func (r *Runner) readClock() {
	r.now = r.clocks.read()
	if r.replay != nil {
		r.setReplayTime(r.replay.monotonic)
	}
}

// setReplayTime moves both clocks that never jump, since a file is never paused.
func (r *Runner) setReplayTime(at time.Duration) { r.now.Monotonic, r.now.Uptime = at, at }

// gap leaves pauses out only where an input may have stamped the records.
func (r *Runner) gap(earlier, later int64) time.Duration {
	if r.eventTimes != nil {
		return time.Duration(later - earlier)
	}
	return r.clocks.gap(earlier, later)
}

// lap returns the real time since the last lap.
func (r *Runner) lap() time.Duration {
	start := r.lapStart
	r.lapStart = time.Since(r.epoch)
	return r.lapStart - start
}

func (r *Runner) eventTime(rec *record.Record) int64 {
	if r.eventTimes == nil {
		return rec.Timestamp()
	}
	at, invalid := r.eventTimes.Read(rec, r.now.Wall)
	rec.Note(invalid)
	return at
}

// warn is for callers that hold the lock, and so have a recent lap.
func (r *Runner) warn(message string) { r.problems.report(r.lapStart, Warning, message, nil) }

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
	totals.HeldBytes, totals.Queued = int64(r.budget.Bytes+r.outbox.bytes), int64(r.outbox.records)
	return totals
}

// Close saves what it can, logs what is lost, and frees the instance's files.
func (r *Runner) Close() {
	saved := r.saver != nil && r.closeSaver()
	if totals := r.Totals(); !saved && totals.Held+totals.Queued > 0 {
		r.problems.log(Error, fmt.Sprintf("lost at exit, neither delivered nor saved: %d results and %d held records",
			totals.Queued, totals.Held))
	}
	// The statistics go first, since a successor that waits for store_file opens them next.
	if r.recorder != nil {
		if err := r.recorder.Close(); err != nil {
			r.Report("the statistics files could not be closed", err)
		}
	}
	r.unlockFiles()
	r.problems.close()
}
