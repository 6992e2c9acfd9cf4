package runner

import (
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Process takes a chunk.
func (r *Runner) Process(in Arrival) (ready Ready) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if in.Source == nil {
		in.Source = r.plan.Own
	}
	r.meet(in.Source)
	r.clock.Enter(&in.Source.input)
	r.readClock()
	r.lap()
	// A spill could pause the input, which would then refuse what is left in the chunk.
	spillsFirst := r.plan.form.MayRefuseChunk && r.results.MustSpill(&in.Source.Source)
	r.out.beginChunk(in, spillsFirst)
	if !r.clock.Replays && r.due() <= r.now.Monotonic {
		// Each byte of input pushes out a byte of what is due, so an output that is down pauses the input in time.
		r.release(r.expireOne, max(len(in.Chunk), min(releaseStep, r.results.Room())))
		r.totals.WorkTime += r.lap()
	}
	used := r.totals.Used
	r.budget.Feeder = in.Source.input.Bit
	r.processRecords(in.Tag, in.Chunk)
	r.budget.Feeder, in.Source.input.Used = 0, in.Source.input.Used || r.totals.Used > used
	ready = r.out.endChunk(r.reader)
	r.reader.Reset(nil, nil)
	if ready.Changed {
		r.totals.SendTime += r.lap()
	}
	r.clock.Leave()
	r.results.Observe(r.clock.Running(), r.budget.Bytes)
	ready.Spill = r.results.MustSpill(&in.Source.Source) && (spillsFirst || !r.plan.form.MayRefuseChunk)
	r.reported = r.reported || ready.Returned
	if how := in.Source.Commit; how != Behind || r.mustWrite() {
		r.commit(how)
	} else if in.Relayed {
		r.commit(Awaited)
	}
	ready.Full, ready.Wait = r.results.Room() <= 0, r.wait()
	return ready
}

func (r *Runner) processRecords(tag, chunk []byte) {
	for r.reader.Reset(tag, chunk); !r.reader.Done(); {
		records := r.reader.Read()
		r.totals.ReadTime += r.lap()
		for next := 0; next < records; {
			next = r.processFrom(next, records)
		}
		r.totals.In += int64(records)
		if r.phase == draining && r.reader.Done() {
			r.unreleased = r.release(r.drainOne, r.results.Room())
		}
		r.totals.WorkTime += r.lap()
	}
	r.totals.BytesIn += int64(len(chunk))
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
			fate = spared(rec, r.operator.Process(r.now, rec, &r.out))
		}
		r.out.endRecord(fate)
		if rec.Err != nil {
			r.totals.Errors++
			r.warn(rec.Err.Message)
		}
		if rec.Malformed == nil {
			r.adviser.Record(rec, admitted, r.now.Wall)
		}
		if r.budget.Exceeded() {
			r.keepLimits()
		}
	}
	return next
}

// spared lets a record go on if an expression has given up on it, since no rule has then decided its fate.
func spared(rec *record.Record, fate operator.Fate) operator.Fate {
	switch {
	case rec.OverLimit && fate == operator.Dropped:
		return operator.Passed
	case rec.OverLimit && fate == operator.Absorbed:
		return operator.Unused
	}
	return fate
}

// admits counts the user's metrics, and reports whether the operator is to see the record.
func (r *Runner) admits(rec *record.Record) bool {
	if r.clock.Replays {
		r.clock.Replay(rec)
		r.now = r.clock.Now()
	}
	for i, holds := range r.plan.metricConditions {
		if holds(rec) && !rec.OverLimit {
			r.totals.Matched[i]++
		}
	}
	if r.plan.condition == nil || r.plan.condition(rec) {
		return !rec.OverLimit
	}
	documents, ok := r.operator.(operator.Documents)
	return ok && documents.IsMarker(rec)
}
