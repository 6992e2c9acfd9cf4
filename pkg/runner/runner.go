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

// Runner is one running instance. Process may be called from any goroutine;
// Tick, Stop and Close from one at a time.
type Runner struct {
	plan     *Plan
	clock    func() time.Time
	started  time.Time // by clock
	epoch    time.Time // by the real clock, for measuring work
	problems limitedLog
	saver    *saver
	recorder *metrics.Recorder

	mu            sync.Mutex
	operator      operator.Operator
	budget        *keyed.Budget
	reader        *record.Reader
	eventTimes    *eventtime.Reader
	replay        *replayClock
	monotonicBase time.Duration // the monotonic clock at the start
	now           operator.Now
	lapStart      time.Duration
	trimmed       time.Duration // when trim last freed memory
	out           emitter
	queue         queue
	spoiled       spoiledTags
	totals        metrics.Totals
	blocked       bool // the last delivery failed, or was not allowed
	stopping      bool
	draining      bool // nothing may stay held
	dirty         bool // the state differs from store_file's
}

// Start restores the instance's state and starts its statistics. clock is time.Now, but in tests.
func (p *Plan) Start(log Log, clock func() time.Time) (*Runner, error) {
	r := &Runner{
		plan: p, clock: clock, started: clock(), epoch: time.Now(),
		problems: limitedLog{log: log, kinds: map[string]*problem{}},
		reader:   record.NewReader(p.fields),
		queue:    newQueue(p.form),
		totals:   metrics.Totals{Matched: make([]int64, len(p.metricNames))},
	}
	r.out = emitter{
		form: p.form, queue: &r.queue, totals: &r.totals, warn: r.warn,
		queuesResults: p.traits.ReportsOnce && p.StoreFile != "", overflowed: map[string]bool{},
	}
	r.logStart()
	if p.timeField != nil && p.traits.UsesEventTime {
		r.eventTimes = eventtime.NewReader(p.timeField, p.timeFormat)
	}
	r.readClock()
	r.operator = r.build(p)
	if p.StoreFile != "" {
		if err := r.openStore(); err != nil {
			return nil, p.Errorf("store_file", "%v", err)
		}
	}
	if r.eventTimes != nil && p.form == Offline {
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
	return p.settings.Build(operator.Env{
		ID: r.plan.ID, Start: r.now, Budget: r.budget, EventTime: r.eventTime,
		InPlace: r.plan.form == Processor, MaxRecord: r.plan.maxMemory / 2,
	})
}

func (r *Runner) startStatistics() (err error) {
	if r.plan.StatsDir == "" {
		return nil
	}
	r.recorder, err = metrics.Start(metrics.Settings{
		Dir: r.plan.StatsDir, ID: r.plan.ID, MaxSize: r.plan.statsMaxSize, Matched: r.plan.metricNames, Sample: r.Totals,
		Failed: func(err error) { r.Report("statistics rows are lost, but no records", err) },
	})
	return err
}

func (r *Runner) readClock() {
	now := r.clock()
	r.now = operator.Now{Wall: now.UnixNano(), Monotonic: r.monotonicBase + now.Sub(r.started)}
	if r.replay != nil {
		r.now.Monotonic = r.replay.monotonic
	}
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
	totals.HeldBytes, totals.Queued = int64(r.budget.Bytes+r.queue.bytes), int64(r.queue.records)
	return totals
}

// QueuedBytes returns the size of the results that wait for delivery.
func (r *Runner) QueuedBytes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.queue.bytes
}

// Close saves what it can, logs what is lost, and frees the instance's files.
func (r *Runner) Close() {
	saved := r.saver != nil && r.saveForLastTime()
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
	if r.saver != nil {
		if err := r.saver.file.Close(); err != nil {
			r.Report("store_file could not be unlocked", err)
		}
	}
	r.problems.close()
}
