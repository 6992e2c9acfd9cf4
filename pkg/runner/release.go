package runner

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"weir/pkg/operator"
)

const noLimit = math.MaxInt

// release calls step until it has no more to do, or until it has released
// limit bytes, and reports whether there is more. The lock is held.
func (r *Runner) release(step func() bool, limit int) (more bool) {
	defer func() {
		if cause := recover(); cause != nil {
			r.reportPanic(cause)
			r.startAfresh()
			more = false
		}
	}()
	released := func() int { return r.results.Queued() + len(r.out.inline.writer.Bytes()) }
	for start := released(); released()-start < limit; {
		r.out.beginRelease()
		if !step() {
			return false
		}
		r.revision++
	}
	return true
}

// due is for callers outside release. After a panic it says now, so that release meets the panic and contains it.
func (r *Runner) due() (at time.Duration) {
	defer func() {
		if recover() != nil {
			at = r.now.Monotonic
		}
	}()
	return r.operator.Due(r.now)
}

func (r *Runner) expireOne() bool {
	due := r.operator.Due(r.now) <= r.now.Monotonic
	if due {
		r.operator.Expire(r.now, &r.out)
	}
	return due
}

// keepLimits evicts down to the limits. It prefers what is due anyway, which in a replay nothing else has released.
// Results can be far larger than their records, so while they crowd the log, the state keeps the rest of the chunk.
func (r *Runner) keepLimits() {
	r.release(func() bool {
		r.results.Observe(r.clock.Running(), r.budget.Bytes)
		r.evictionWaits = r.budget.Exceeded() && r.results.Crowded() && !r.plan.form.Replays
		return r.budget.Exceeded() && !r.evictionWaits && (r.expireOne() || r.operator.Evict(r.now, &r.out))
	}, noLimit)
}

func (r *Runner) drainOne() bool { return r.expireOne() || r.operator.Drain(r.now, &r.out) }

// startAfresh replaces an operator that panicked while releasing, since it
// would do so again at every tick. What can still be drained is.
func (r *Runner) startAfresh() {
	func() {
		defer func() { _ = recover() }() // the panic has been reported
		for r.operator.Drain(r.now, &r.out) {
		}
	}()
	if lost := r.totals.Held; lost > 0 {
		r.problems.log(Error, fmt.Sprintf("%d held records are lost to an internal error", lost))
		r.out.Settle(operator.Dropped, int(lost))
	}
	r.operator = r.build(r.plan)
	r.revision++
}

// reportPanic says where it happened. Only the runtime's own messages are
// shown, since any other value might quote a record.
func (r *Runner) reportPanic(cause any) {
	r.totals.Errors++
	detail := fmt.Sprintf("%T", cause)
	if err, ok := cause.(runtime.Error); ok {
		detail = err.Error()
	}
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, "weir/") {
			detail += fmt.Sprintf(" in %s, line %d", frame.Function, frame.Line)
			break
		}
	}
	r.problems.report(r.lapStart, Error, "an internal error was contained and the pipeline continues; please report it", detail)
}
