package fluentbit

import (
	"cmp"
	"slices"

	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// feeder is an input whose records have reached the filter, or the filter's own.
type feeder struct {
	runner.Source
	input    abi.Input
	threaded bool
	// ownTags and newTags say which results can go back to it.
	ownTags, newTags bool
	// routed inputs send their records to outputs that a Match alone may not find.
	// splits is true if the host copies what is returned for each conditional route.
	routed, splits bool
	// takesInline is true if results go back in the chunk that is being filtered.
	takesInline bool

	paused   bool // as the runner was last told
	charged  bool // the private input has carried results against its limits
	failures int  // appends in a row that it refused without being paused
}

func (d *driver) feederOf(in abi.Input) *feeder {
	for _, f := range d.feeders {
		if f.input == in {
			return f
		}
	}
	d.feeders = append(d.feeders, d.newFeeder(in))
	return d.feeders[len(d.feeders)-1]
}

// meetInputs takes each input that may feed the filter for a feeder, so that its pauses are known before its first record.
func (d *driver) meetInputs() {
	match, hasRegex := d.site.Filter.Match()
	for _, in := range d.site.Engine.Inputs() {
		if !d.site.Filter.IsProcessor() && in != d.private.Input && (hasRegex || record.MatchesOverlap(match, cmp.Or(in.Tag(), "*"))) {
			d.feederOf(in)
		}
	}
}

// newFeeder works out which results can go back to an input. Its routes would keep a filter's new
// tags from the outputs that match them, but a processor's results are the input's own records.
func (d *driver) newFeeder(in abi.Input) *feeder {
	routed, conditional := in.Routes()
	f := &feeder{input: in, threaded: in.Threaded(), routed: routed, ownTags: in != d.private.Input && abi.CanReturn(in)}
	if d.site.Filter.IsProcessor() {
		f.newTags, f.splits = f.ownTags, len(conditional) > 0
	} else {
		f.newTags, f.ownTags = f.ownTags && !routed, f.ownTags && len(conditional) == 0
		// The host decodes all that a filter returns in order to count it, but is told a batch's count. So results go
		// inline only where that saves the journal a write, or keeps their order, and only if they stay in that chunk.
		f.takesInline = (d.plan.Journals() || !f.ownTags || routed) && !d.plan.Traits().InPlace && len(d.pipeline.later) == 0
	}
	f.Limit, f.Durable, f.Commit, f.Owner = in.Limit(), in.Durable(), commitFor(in), f
	f.Route = func(tag []byte) *delivery.Route { return d.pipeline.routeOf(string(tag), routed) }
	return f
}

// fireAndForget is the inputs whose source cannot learn that Fluent Bit has a record, unless they have a db.
var fireAndForget = []string{"udp", "tcp", "syslog", "unix_socket", "stdin", "dummy", "tail", "systemd", "kmsg", "emitter", "weir"}

// commitFor says how an input's chunks reach the journal. A threaded one has committed them before any filter runs.
func commitFor(in abi.Input) runner.Commit {
	switch {
	case in.Durable() || (runner.Request{Properties: in.Properties()}).Value("db") != "":
		return runner.Direct
	case in.Threaded() || slices.Contains(fireAndForget, in.Plugin()):
		return runner.Behind
	}
	return runner.Awaited
}

// notePauses tells the runner which inputs are paused, and reports whether any is.
func (d *driver) notePauses() (any bool) {
	// An emitter at its limit pauses the inputs that feed it, without marking them.
	emitterIsFull := slices.ContainsFunc(d.pipeline.emitters, abi.Input.Paused)
	for _, f := range d.feeders {
		if f.charged && f.input.Paused() {
			f.input.ReviewLimits() // the host does so only when one of the input's own chunks has gone
		}
		if paused := emitterIsFull || f.input.Paused(); paused != f.paused {
			f.paused = paused
			d.runner.SetPaused(&f.Source, paused)
		}
		any = any || f.paused
	}
	return any
}

func (d *driver) hasThreadToPause() bool {
	return slices.ContainsFunc(d.feeders, func(f *feeder) bool { return f.threaded && f.Limit > 0 })
}
