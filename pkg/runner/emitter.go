package runner

import (
	"weir/pkg/delivery"
	"weir/pkg/metrics"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// emitter counts the fate of what leaves an operator, and routes it: back into the chunk
// being filtered, or to the log of results.
type emitter struct {
	form    Form
	results *delivery.Log
	totals  *metrics.Totals
	warn    func(message string)
	having  func(tag, group, entry []byte) bool // or nil

	arrival  Arrival
	stream   *delivery.Stream // of the arrival
	used     int              // the bytes of its records that the operator used
	inline   rewriter
	returned returned
	// diverted sends even the chunk's own tag to the log. That is so outside a
	// chunk, and while entries of the tag wait there, which nothing may overtake.
	diverted bool

	current    *record.Record
	currentEnd int
	sent       bool // the current record has gone on, or is not to
	inPlace    bool // it did so in the chunk, unchanged

	// origin is the tag of the records that the next results are made of, if that is known.
	origin    []byte
	hasOrigin bool
}

func (e *emitter) beginChunk(in Arrival, diverted bool) {
	e.arrival, e.stream = in, e.results.Arrive(&in.Source.Source, in.Tag)
	e.diverted = diverted || !e.form.Inline || in.Relayed || e.stream.Waits()
	e.used = 0
	e.inline.begin(in.Tag, in.Chunk)
}

func (e *emitter) endChunk(reader *record.Reader) (ready Ready) {
	in := &e.arrival
	if len(e.inline.undecodable) > 0 && e.form.Delivers {
		e.results.EndChunk(e.stream)
	}
	if records := e.returned.records; records > 0 {
		held, heldRecords := e.returned.take(e.inline.writer.Bytes())
		e.results.Returned(in.Open, records, held, heldRecords)
		ready.Returned = true
	}
	ready.Inline, ready.Changed = e.inline.end(reader)
	wentOn := len(ready.Inline)
	if !ready.Changed && e.form.Inline {
		wentOn = len(in.Chunk)
	}
	e.results.Depart(len(in.Chunk), e.used, wentOn, !in.Burst)
	e.arrival, e.stream, e.diverted, e.current = Arrival{}, nil, true, nil
	return ready
}

func (e *emitter) beginRecord(r *record.Record, end int) {
	e.returned.endStep()
	e.current, e.currentEnd = r, end
	e.sent, e.inPlace, e.hasOrigin = false, false, false
}

// endRecord sends the record where its fate says, and counts that.
func (e *emitter) endRecord(fate operator.Fate) {
	if fate == operator.Unused {
		e.Keep()
		e.totals.Passed++
	} else {
		if fate == operator.Passed {
			e.pass(true)
		}
		e.totals.Used++
		e.used += len(e.current.Raw)
		e.count(fate, 1)
	}
	if !e.inPlace && e.form.Inline {
		e.inline.change()
	}
}

// beginRelease is called before the operator releases something that may not be the current record's.
func (e *emitter) beginRelease() {
	e.returned.endStep()
	e.current, e.hasOrigin = nil, false
}

func (e *emitter) count(fate operator.Fate, records int64) {
	switch fate {
	case operator.Passed:
		e.totals.Passed += records
	case operator.Held:
		e.totals.Held += records
	case operator.Absorbed:
		e.totals.Absorbed += records
	case operator.Dropped:
		e.totals.Dropped += records
	}
}

// staysInChunk reports whether an entry of the chunk's tag goes there. Once one does not, no later one does.
func (e *emitter) staysInChunk(entry []byte) bool {
	if !e.diverted && e.form.Delivers && !e.inline.hasRoom(entry) {
		e.diverted = true
	}
	return !e.diverted
}

func (e *emitter) countOut(entry []byte) {
	e.totals.Out++
	e.totals.BytesOut += int64(len(entry))
}

func (e *emitter) Keep() {
	if !e.form.Sink {
		e.pass(false)
	}
	e.sent = true
}

// pass sends the current record on unchanged, unless it has gone.
func (e *emitter) pass(isResult bool) {
	if e.sent {
		return
	}
	e.sent = true
	switch r := e.current; {
	case e.form.Inline && (r.Malformed != nil || r.DeeperThan(record.HostMaxDepth)):
		e.countOut(r.Raw)
		e.inline.putLast(r.Raw)
	case e.staysInChunk(r.Raw):
		e.countOut(r.Raw)
		e.inPlace = true
		e.inline.keep(r, e.currentEnd)
	default:
		e.results.Add(&delivery.Entry{
			Tag: r.Tag, Group: r.Group, Raw: r.Raw, Origin: e.stream,
			Result: isResult, Held: e.arrival.Relayed, Cut: r.Malformed == record.ErrCut,
		})
	}
}

func (e *emitter) Replace(tag, entry []byte) {
	e.sent = true
	ownTag := string(tag) == string(e.inline.tag)
	if !ownTag || !e.putInChunk(e.current.Group, entry) {
		e.results.Add(&delivery.Entry{
			Tag: tag, Group: e.current.Group, Raw: entry, Origin: e.stream, Retagged: !ownTag, Result: true, Held: e.arrival.Relayed,
		})
	}
}

func (e *emitter) putInChunk(group, entry []byte) bool {
	if e.diverted {
		return false
	}
	e.inline.change()
	if !e.staysInChunk(entry) {
		return false
	}
	e.countOut(entry)
	e.inline.writer.Write(group, entry)
	return true
}

func (e *emitter) Origin(tag []byte) {
	e.origin = append(e.origin[:0], tag...)
	e.hasOrigin = true
}

func (e *emitter) Emit(tag, group, entry []byte) (sent bool) {
	if sent = e.having == nil || e.having(tag, group, entry); sent {
		e.send(tag, group, entry, true)
	}
	return sent
}

func (e *emitter) EmitUntested(tag, group, entry []byte) { e.send(tag, group, entry, true) }

func (e *emitter) Wants(whole func() (tag, group, entry []byte)) bool {
	return e.having == nil || e.having(whole())
}

func (e *emitter) Return(tag, group, entry []byte) {
	if !e.form.Sink {
		e.Origin(tag)
		e.send(tag, group, entry, false)
	}
}

// send routes an entry that may be made of held records.
func (e *emitter) send(tag, group, entry []byte, isResult bool) {
	if !e.diverted && string(tag) == string(e.inline.tag) {
		if e.diverted = e.arrival.Open.Ticket == 0 || e.form.MayRefuseChunk; !e.diverted && e.returned.records == 0 {
			e.inline.room = min(e.inline.room, e.results.InlineRoom(e.stream, len(e.arrival.Chunk), e.arrival.OpenSize))
		}
		if e.putInChunk(group, entry) {
			e.returned.add(e.inline.writer.Bytes(), group, entry)
			return
		}
	}
	result := delivery.Entry{Tag: tag, Group: group, Raw: entry, Retagged: true, Result: isResult, Held: true}
	switch {
	case e.hasOrigin:
		result.Origin, result.Retagged = e.results.Origin(e.origin), string(tag) != string(e.origin)
	case e.current != nil:
		result.Origin, result.Retagged = e.stream, string(tag) != string(e.current.Tag)
	}
	e.results.Add(&result)
}

func (e *emitter) Full() bool {
	return !e.form.Replays && e.results.Room() <= len(e.inline.writer.Bytes())
}

func (e *emitter) Settle(fate operator.Fate, records int) {
	e.totals.Held -= int64(records)
	e.count(fate, int64(records))
}

func (e *emitter) Evicted() {
	e.totals.Evicted++
	e.warn("max_keys or max_memory is reached; the least recently used group is released early")
}

func (e *emitter) Warn(message string) { e.warn(message) }
