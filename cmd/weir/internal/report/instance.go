package report

import (
	"slices"
	"time"

	"weir/pkg/metrics"
)

// saturated is the share of a core from which an instance, which handles one chunk at a time, holds the pipeline back.
const saturated = 0.8

// Instance is the summary of one id's files. One that has only counts from Go code has only Metrics.
type Instance struct {
	ID string
	// Plugin is empty if the folder does not say.
	Plugin string
	span
	// Metrics is the user-defined counts.
	Metrics []*Trace

	In, Out, Used             *Trace
	Passed, Absorbed, Dropped *Trace
	Evicted, Errors           *Trace
	Held, Queued              *Trace
	Restarts                  *Trace
	// Bytes is in and out, and Reasons those that applied. Files of Weir 0.1.0 have neither.
	Bytes, Reasons []*Trace
	// Lost is the results that never arrived.
	Lost int64
	// These are a sampler's. Files of Weir 0.2.0 have none.
	SampledBytes     []*Trace
	Saved, WouldSave Saving
	Budget           BudgetUse
	breakdowns       []breakdown
	// Stages is the source, the operator and the sink.
	Stages []Stage
	// Busy is the share of a core that the stages take together.
	Busy *Trace
	// Running is the seconds that have rows, and Saturated those in which the instance was the bottleneck.
	Running, Saturated int64
	Balance            *Balance
}

// Stage is where an instance spends time.
type Stage struct {
	// Time is in nanoseconds a record, weighted by records. Busy is a share of a core.
	Time, Busy *Trace
}

func summarise(id string, t *table, files listing) *Instance {
	in := &Instance{ID: id, span: span{t.keys[0].second(), t.keys[len(t.keys)-1].second()}}
	if files.standard {
		// The file of a metric that is no longer configured is not rotated, and may be far older.
		keys := t.columns[metrics.In].keys
		in.span, in.Running = span{slices.Min(keys).second(), slices.Max(keys).second()}, int64(len(keys))
		in.addCounts(t)
		in.addDetails(t)
		in.addSampling(t)
		in.addStages(t)
		in.Balance = checkBalance(t)
	}
	for _, suffix := range files.metrics {
		in.Metrics = append(in.Metrics, in.count(suffix[1:], t, suffix))
	}
	return in
}

func (in *Instance) addCounts(t *table) {
	in.In, in.Out, in.Used = in.count("in", t, metrics.In), in.count("out", t, metrics.Out), in.count("used", t, metrics.Rate)
	in.Passed, in.Absorbed = in.count("passed", t, metrics.Passed), in.count("absorbed", t, metrics.Absorbed)
	in.Dropped, in.Evicted = in.count("dropped", t, metrics.Dropped), in.count("evicted", t, metrics.Evicted)
	in.Errors = in.count("errors", t, metrics.Errors)
	in.Held, in.Queued = in.level("held", t, metrics.Held), in.level("queued", t, metrics.Queued)

	starts := t.columns[metrics.Starts].values
	opening := slices.IndexFunc(starts, func(n int64) bool { return n != absent })
	in.Restarts = in.trace("restarts", t, func(line int) (float64, float64) {
		if line == opening {
			return float64(max(starts[line]-1, 0)), 1
		}
		return float64(max(starts[line], 0)), 1
	})
	in.Restarts.Total = int64(in.Restarts.sum)
}

func (in *Instance) count(name string, t *table, suffix string) *Trace {
	c := t.columns[suffix]
	trace := in.trace(name, t, func(line int) (float64, float64) { return float64(c.values[line]), weightOf(c.values[line]) })
	trace.Total = c.sum
	return trace
}

func (in *Instance) level(name string, t *table, suffix string) *Trace {
	trace := in.count(name, t, suffix)
	for _, value := range slices.Backward(t.columns[suffix].values) {
		if value != absent {
			trace.Total = value
			break
		}
	}
	return trace
}

func weightOf(value int64) float64 {
	if value == absent {
		return 0
	}
	return 1
}

func (in *Instance) addStages(t *table) {
	arrived := t.columns[metrics.In].values
	busy := make([]float64, len(t.keys))
	for _, stage := range [][2]string{{"source", metrics.SourceExec}, {"operator", metrics.Exec}, {"sink", metrics.SinkExec}} {
		name, suffix := stage[0], stage[1]
		series := metrics.Standard[slices.IndexFunc(metrics.Standard, func(s metrics.Series) bool { return s.Suffix == suffix })]
		each, records := t.columns[suffix].values, t.columns[series.Per].values
		in.Stages = append(in.Stages, Stage{
			Time: in.trace(name, t, func(line int) (float64, float64) {
				return float64(each[line]), float64(records[line]) * weightOf(each[line])
			}),
			Busy: in.trace(name, t, func(line int) (float64, float64) {
				share := float64(max(each[line], 0)) * float64(max(records[line], 0)) / float64(time.Second)
				busy[line] += share
				return share, weightOf(arrived[line])
			}),
		})
	}
	in.Busy = in.trace("all", t, func(line int) (float64, float64) { return busy[line], weightOf(arrived[line]) })
	for _, share := range busy {
		if share >= saturated {
			in.Saturated++
		}
	}
}
