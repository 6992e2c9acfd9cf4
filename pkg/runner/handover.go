package runner

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"weir/pkg/store"
)

// A reload does not unload the plugin. So results that it could neither deliver nor save wait here for the new instance.

type handover struct {
	identity store.Identity
	batches  []store.Batch
	records  int
}

var handovers struct {
	sync.Mutex
	waiting []*handover
}

// handoverPatience is how long the new pipeline may take to start.
const handoverPatience = 2 * lockPatience

func handOver(h *handover) {
	handovers.Lock()
	defer handovers.Unlock()
	handovers.waiting = append(handovers.waiting, h)
	time.AfterFunc(handoverPatience, func() {
		if takeOver(func(other *handover) bool { return other == h }) != nil {
			// No instance is left to log through Fluent Bit.
			fmt.Fprintf(os.Stderr, "[error] [weir] %d results of %s are lost: no output took them before the reload, which removed that instance\n",
				h.records, h.identity.ID)
		}
	})
}

func takeOver(fits func(*handover) bool) *handover {
	handovers.Lock()
	defer handovers.Unlock()
	i := slices.IndexFunc(handovers.waiting, fits)
	if i < 0 {
		return nil
	}
	h := handovers.waiting[i]
	handovers.waiting = slices.Delete(handovers.waiting, i, i+1)
	return h
}

// takeOverOwn queues what the instance's predecessor has left in memory.
func (r *Runner) takeOverOwn() {
	r.adopt(takeOver(func(h *handover) bool { return r.plan.likeness(h.identity) > 0 }))
}

// takeOverUnclaimed is for when all instances have started. It queues what none of them has recognised.
func (r *Runner) takeOverUnclaimed() {
	for r.adopt(takeOver(func(h *handover) bool { return h.identity.Plugin == r.plan.definition.Name })) {
		r.results.Restored()
	}
}

// adopt reports whether there was a handover.
func (r *Runner) adopt(h *handover) bool {
	if h == nil {
		return false
	}
	for _, batch := range h.batches {
		r.results.Restore(batch.Tag, batch.Chunk)
	}
	r.problems.log(Info, fmt.Sprintf("took over %d results of %s that no output had taken before the reload", h.records, h.identity.ID))
	return true
}

// settle is the end of an instance's results. What is neither delivered nor saved is handed over, or else logged as lost.
func (r *Runner) settle() {
	saved := r.saver != nil && r.saver.close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reportLoss()
	if !saved && r.handsOver {
		r.release(r.drainOne, noLimit)
	}
	left := r.results.Left()
	lost := left.Gone
	var held int64
	switch {
	case saved:
	case r.handsOver && left.Records > 0:
		handOver(&handover{r.plan.identity(), left.Batches, left.Records})
		r.problems.log(Warning, fmt.Sprintf("no output has taken %d results, so they wait in memory for the instance that the reload starts", left.Records))
	default:
		lost, held = lost+left.Waiting, r.totals.Held
		if left.Unanswered > 0 {
			r.problems.log(Warning, fmt.Sprintf("an output was still working on %d results when the grace period ended, so they may not arrive", left.Unanswered))
		}
	}
	groups := ""
	if !saved && !r.handsOver && r.unreleased && r.phase == draining && held == 0 && r.budget.Keys > 0 {
		groups = fmt.Sprintf(", and the counts of %d groups", r.budget.Keys)
	}
	if lost > 0 || held > 0 || groups != "" {
		r.totals.Lost += int64(lost) + held
		r.problems.log(Error, fmt.Sprintf("lost at exit, neither delivered nor saved: %d results and %d held records%s", lost, held, groups))
	}
}
