package runner

import (
	"time"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// Process is ProcessFrom for a host that does not tell its inputs apart.
func (r *Runner) Process(tag, chunk []byte, replace func([]byte)) time.Duration {
	return r.ProcessFrom(nil, tag, chunk, replace)
}

// ProcessFrom takes a chunk, which is borrowed. For an Inline host it calls replace with what is to go
// on in its place, unless that is the same; replace must copy it, and must not call the runner.
// It returns how soon Tick has work.
func (r *Runner) ProcessFrom(source *Source, tag, chunk []byte, replace func([]byte)) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readClock()
	r.lap()
	used, lane := r.totals.Used, r.beginChunk(source, tag, chunk)
	if r.replay == nil && r.due() <= r.now.Monotonic {
		// Each byte of input pushes out a byte of what is due, so an output that is down pauses the input in time.
		r.release(r.expireOne, max(len(chunk), min(releaseStep, r.out.fullAt-r.outbox.bytes)))
		r.totals.WorkTime += r.lap()
	}
	for r.reader.Reset(tag, chunk); !r.reader.Done(); {
		records := r.reader.Read()
		r.totals.ReadTime += r.lap()
		for next := 0; next < records; {
			next = r.processFrom(next, records)
		}
		r.totals.In += int64(records)
		if r.phase == draining && r.reader.Done() {
			r.release(r.drainOne, r.out.fullAt-r.outbox.bytes)
		}
		r.totals.WorkTime += r.lap()
	}
	r.totals.BytesIn += int64(len(chunk))
	changed := r.out.inline.changed
	r.out.endChunk(r.reader, replace)
	if changed {
		r.totals.SendTime += r.lap()
	}
	r.reader.Reset(nil, nil)
	if r.replay != nil {
		r.replay.wall = r.now.Wall
	}
	if source != nil && r.totals.Used > used {
		source.used = true
	}
	r.endChunk(lane, len(chunk))
	r.commit()
	return r.wait()
}

func (r *Runner) beginChunk(source *Source, tag, chunk []byte) *lane {
	r.sources.saw(source, tag)
	lane := r.outbox.lane(source)
	diverted := lane.has(tag)
	r.midChunk, r.spill = true, nil
	if source != nil {
		r.spill = source.Spill
	}
	if r.plan.form.MayRefuseChunk {
		// A spill could pause the input, which would then refuse what is left in the chunk.
		if r.mustSpill(lane) {
			diverted = true
		} else {
			r.spill = nil
		}
	}
	r.out.beginChunk(source, tag, chunk, diverted)
	return lane
}

func (r *Runner) endChunk(lane *lane, size int) {
	spill := r.spill
	if len(lane.waiting()) > 0 {
		r.revision++
		lane.credit += size
	}
	if spill != nil && r.mustSpill(lane) {
		_ = r.deliver(spill) // the tick tries again, and reports a failure
	}
	r.midChunk, r.spill = false, nil
}

// mustSpill reports whether a tick would be too late. An engine that drains a threaded input
// has none for as long as that input keeps up, and only the input's limit ends that.
func (r *Runner) mustSpill(l *lane) bool {
	return r.isCrowded() || l.source != nil && l.source.Limit > 0 && l.credit >= l.source.Limit
}

// keepLimits evicts down to the limits, and keeps the outbox under its ceiling meanwhile.
func (r *Runner) keepLimits() {
	for more := true; more; {
		more = r.release(r.evictOne, releaseStep)
		if r.spill != nil && r.outbox.bytes > r.ceiling() && r.deliver(r.spill) != nil {
			r.spill = nil
		}
	}
}

// processFrom processes the block's records from the given one, and returns
// the next to do. After a panic, the record that caused it goes on unchanged.
func (r *Runner) processFrom(first, records int) (next int) {
	defer func() {
		if cause := recover(); cause != nil {
			r.reportPanic(cause)
			r.out.endRecord(operator.Unused)
			next++
		}
	}()
	for next = first; next < records; next++ {
		rec := r.reader.Record(next)
		r.out.beginRecord(rec, r.reader.End(next))
		fate, admitted := operator.Unused, rec.Malformed == nil && r.admits(rec)
		if rec.Malformed != nil {
			rec.Err = rec.Malformed
		} else if admitted {
			r.revision++
			fate = r.operator.Process(r.now, rec, &r.out)
		}
		r.out.endRecord(fate)
		if rec.Err != nil {
			r.totals.Errors++
			r.warn(rec.Err.Message)
		}
		if rec.Malformed == nil {
			r.watch(rec, admitted)
		}
		if r.budget.Exceeded() || r.spill != nil && r.outbox.bytes > r.ceiling() {
			r.keepLimits()
		}
	}
	return next
}

// admits counts the user's metrics, and reports whether the operator is to see the record.
func (r *Runner) admits(rec *record.Record) bool {
	if r.replay != nil {
		if at, invalid := r.eventTimes.Read(rec, r.now.Wall); invalid == nil {
			r.setReplayTime(r.replay.observe(at))
		}
	}
	for i, holds := range r.plan.metricConditions {
		if holds(rec) {
			r.totals.Matched[i]++
		}
	}
	if r.plan.condition == nil || r.plan.condition(rec) {
		return true
	}
	documents, ok := r.operator.(operator.Documents)
	return ok && documents.IsMarker(rec)
}
