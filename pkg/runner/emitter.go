package runner

import (
	"weir/pkg/metrics"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// emitter counts the fate of what leaves an operator, and routes it: back into the chunk
// being filtered, or to the outbox.
type emitter struct {
	form    Form
	outbox  *outbox
	sources *sources
	totals  *metrics.Totals
	warn    func(message string)
	having  func(tag, group, entry []byte) bool // or nil
	// fullAt is the size of the outbox from which results should be put off.
	fullAt int

	inline      rewriter
	unconfirmed unconfirmed
	// diverted sends even the chunk's own tag to the outbox. That is so outside a
	// chunk, and while entries of the tag wait there, which nothing may overtake.
	diverted bool
	source   *Source // of the chunk

	current    *record.Record
	currentEnd int
	sent       bool // the current record has gone on, or is not to
	inPlace    bool // it did so in the chunk, unchanged

	// origin is the tag of the records that the next results are made of, if that is known.
	origin    []byte
	hasOrigin bool
}

func (e *emitter) beginChunk(source *Source, tag, chunk []byte, diverted bool) {
	e.source, e.diverted = source, diverted || !e.form.Inline
	e.inline.begin(tag, chunk)
}

func (e *emitter) endChunk(reader *record.Reader, replace func([]byte)) {
	if len(e.inline.undecodable) > 0 && e.form.Delivers {
		e.outbox.open(route{source: e.source, tag: e.inline.tag}, 0) // even empty, it diverts the tag
		e.outbox.lane(e.source).newChunk = true
	}
	e.unconfirmed.endChunk(e.inline.tag, e.inline.writer.Bytes())
	e.inline.end(reader, replace)
	e.diverted, e.current = true, nil
}

func (e *emitter) beginRecord(r *record.Record, end int) {
	e.unconfirmed.endStep()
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
		e.count(fate, 1)
	}
	if !e.inPlace && e.form.Inline {
		e.inline.change()
	}
}

// beginRelease is called before the operator releases something that may not be the current record's.
func (e *emitter) beginRelease() {
	e.unconfirmed.endStep()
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
		batch := e.outbox.add(route{source: e.source, tag: r.Tag, result: isResult}, r.Group, r.Raw)
		if r.Malformed == record.ErrCut {
			e.outbox.seal(batch) // the rest of a cut chunk would swallow any bytes put after it
		}
	}
}

func (e *emitter) Replace(tag, entry []byte) {
	e.sent = true
	ownTag := string(tag) == string(e.inline.tag)
	if !ownTag || !e.putInChunk(e.current.Group, entry) {
		e.outbox.add(route{source: e.source, tag: tag, retagged: !ownTag, result: true}, e.current.Group, entry)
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

func (e *emitter) Emit(tag, group, entry []byte) {
	if e.having == nil || e.having(tag, group, entry) {
		e.send(tag, group, entry, true)
	}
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
		e.diverted = e.form.MayRefuseChunk || e.source != nil && e.source.wantsBatch(e.inline.growthWith(entry))
		if e.putInChunk(group, entry) {
			e.unconfirmed.add(e.inline.writer.Bytes(), group, entry)
			return
		}
	}
	to := route{tag: tag, result: isResult}
	switch {
	case e.hasOrigin:
		to.source, to.retagged = e.sources.of(e.origin), string(tag) != string(e.origin)
	case e.current != nil:
		to.source, to.retagged = e.source, string(tag) != string(e.current.Tag)
	default:
		to.source, to.retagged = e.sources.safest(), true
	}
	e.outbox.add(to, group, entry).Made = true
}

func (e *emitter) Full() bool {
	return !e.form.Replays && e.outbox.bytes+len(e.inline.writer.Bytes()) >= e.fullAt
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
