package runner

import (
	"time"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// Process takes a chunk, which is borrowed. In the filter and processor forms
// it calls replace with what is to go on in its place, unless that is the same;
// replace must copy it, and must not call the runner. Process returns how soon Tick has work.
func (r *Runner) Process(tag, chunk []byte, replace func([]byte)) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readClock()
	r.lap()
	r.out.beginChunk(tag, chunk, r.spoiled.has(tag, r.now.Monotonic))
	if r.replay == nil && r.due() <= r.now.Monotonic {
		r.release(r.expireOne, noLimit)
		r.totals.WorkTime += r.lap()
	}
	for r.reader.Reset(tag, chunk); !r.reader.Done(); {
		records := r.reader.Read()
		r.totals.ReadTime += r.lap()
		for next := 0; next < records; {
			next = r.processFrom(next, records)
		}
		r.totals.In += int64(records)
		if r.draining && r.reader.Done() {
			r.release(r.drainOne, noLimit)
		}
		r.totals.WorkTime += r.lap()
	}
	if len(r.out.undecodable) > 0 && r.plan.form == Filter {
		r.spoiled.add(tag, r.now.Monotonic+2*r.plan.HostFlush)
	}
	changed := r.out.changed
	r.out.endChunk(r.reader, replace)
	if changed {
		r.totals.SendTime += r.lap()
	}
	r.reader.Reset(nil, nil)
	if r.replay != nil {
		r.replay.wall = r.now.Wall
	}
	r.dirty = r.dirty || r.queue.records > 0
	return r.wait()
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
		fate := operator.Unused
		if rec.Malformed != nil {
			rec.Err = rec.Malformed
		} else if r.admits(rec) {
			r.dirty = true
			fate = r.operator.Process(r.now, rec, &r.out)
		}
		r.out.endRecord(fate)
		if rec.Err != nil {
			r.totals.Errors++
			r.warn(rec.Err.Message)
		}
		if r.budget.Exceeded() {
			r.release(r.evictOne, noLimit)
		}
	}
	return next
}

// admits counts the user's metrics, and reports whether the operator is to see the record.
func (r *Runner) admits(rec *record.Record) bool {
	if r.replay != nil {
		if at, invalid := r.eventTimes.Read(rec, r.now.Wall); invalid == nil {
			r.now.Monotonic = r.replay.observe(at)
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
