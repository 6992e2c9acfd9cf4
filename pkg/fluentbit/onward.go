package fluentbit

import (
	"slices"
	"time"

	"weir/pkg/fluentbit/internal/abi"
)

// onward is where the later filters take a tag.
type onward[I input] struct {
	// emitters belong to the rewrite_tag filters that match it.
	emitters []I
	// journaled is true if it comes to another of Weir's filters first, which has a journal.
	journaled bool
}

// onward follows a tag through the later filters.
func (d *delivery) onward(later []filterConfig, tag string) (next onward[abi.Input]) {
	for _, f := range later {
		names := emitterNames([]filterConfig{f})
		switch {
		case !f.isWeir && len(names) == 0, f.isInactive(), !f.matches(tag):
		case f.isWeir:
			next.journaled = next.journaled || len(next.emitters) == 0 && !d.site.Filter.IsProcessor() && f.journals(d.site.Engine.StoragePath())
		default:
			isOwn := func(in abi.Input) bool { return in.Name() == names[0] }
			if i := slices.IndexFunc(d.courier.emitters, isOwn); i >= 0 {
				next.emitters = append(next.emitters, d.courier.emitters[i])
			}
		}
	}
	return next
}

// keepsWholeChunks is true during a stop for a filter after another of Weir's, which leaves it to this one to keep what it released.
// So each record is kept once, in the form in which it left the chain.
func (d *delivery) keepsWholeChunks(f *feeder[abi.Input]) bool {
	return d.followsWeir && d.keepsState && !f.reach.routed && d.site.Engine.Stopping()
}

func (d *delivery) processAndKeep(f *feeder[abi.Input], tag, chunk []byte, replace func([]byte)) time.Duration {
	left := chunk
	wait := d.runner.ProcessFrom(&f.Source, tag, chunk, func(replacement []byte) {
		left = slices.Clone(replacement)
		replace(replacement)
	})
	if receipt := d.courier.receiptFor(f, f.input, tag, true, false); receipt != nil {
		d.runner.Keep(tag, left, receipt)
	}
	return wait
}
