package runner

import (
	"weir/pkg/metrics"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// emitter routes what leaves an operator: back into the chunk being filtered, or to the queue.
type emitter struct {
	form   Form
	queue  *queue
	totals *metrics.Totals
	warn   func(message string)
	// queuesResults keeps results out of the chunk, since they must wait for a save.
	queuesResults bool

	// The chunk being filtered. Until something changes, nothing is copied:
	// chunk[:unchanged] is what has gone on.
	filtering      bool
	tag, chunk     []byte
	unchanged      int
	unchangedGroup []byte
	changed        bool
	writer         record.Writer
	// Fluent Bit's outputs give up on a chunk at the first entry that they cannot
	// decode, so those go last. What comes next is diverted; see spoiledTags.
	undecodable []byte
	diverted    bool
	// overflowed is the tags whose chunk grew too large. They are diverted until
	// the next delivery, so that nothing overtakes what went to the queue.
	overflowed map[string]bool

	current    *record.Record
	currentEnd int
	kept       bool // the current record has gone on
	keptInline bool // and did so in the chunk
}

func (e *emitter) beginChunk(tag, chunk []byte, diverted bool) {
	e.filtering, e.diverted = e.form == Filter || e.form == Processor, diverted || e.overflowed[string(tag)]
	e.tag, e.chunk, e.unchanged, e.unchangedGroup, e.changed = tag, chunk, 0, nil, false
}

// endChunk calls replace with the chunk that is to go on, if it differs from the one that came.
func (e *emitter) endChunk(reader *record.Reader, replace func([]byte)) {
	if e.changed {
		open, closedEarlier := reader.Unpaired()
		e.writer.Enter(nil)
		if closedEarlier {
			e.writer.EndGroup()
		}
		e.writer.Write(open, e.undecodable)
		replace(e.writer.Bytes())
		e.writer.Reset()
		e.undecodable = record.Reuse(e.undecodable)
	}
	e.filtering, e.tag, e.chunk, e.unchangedGroup, e.current = false, nil, nil, nil, nil
}

func (e *emitter) beginRecord(r *record.Record, end int) {
	e.current, e.currentEnd, e.kept, e.keptInline = r, end, false, false
}

// endRecord counts the record's fate.
func (e *emitter) endRecord(fate operator.Fate) {
	if fate == operator.Unused {
		e.Keep()
		e.totals.Passed++
	} else {
		if fate == operator.Passed {
			e.pass()
		}
		e.totals.Used++
		e.count(fate, 1)
	}
	if !e.keptInline && e.filtering {
		e.change()
	}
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

func (e *emitter) change() {
	if !e.changed {
		e.changed = true
		e.writer.Resume(e.chunk[:e.unchanged], e.unchangedGroup)
	}
}

// largestChunk is as far as a filter lets a chunk grow. Fluent Bit adds it whole to
// one of up to 2 MB, and a forward input refuses a message over 6 MB by default.
const largestChunk = 3584 << 10

// staysInChunk reports whether an entry of the chunk's tag is to go there, and not to the queue.
func (e *emitter) staysInChunk(entry []byte) bool {
	if e.changed && len(e.writer.Bytes())+len(entry) > max(largestChunk, len(e.chunk)) && e.form == Filter && !e.diverted {
		e.diverted, e.overflowed[string(e.tag)] = true, true
	}
	return e.filtering && !e.diverted
}

func (e *emitter) Keep() {
	if e.form != Output {
		e.pass()
	}
	e.kept = true
}

func (e *emitter) Replace(tag, entry []byte) {
	e.kept = true
	e.Emit(tag, e.current.Group, entry)
}

func (e *emitter) Full() bool { return e.queue.bytes+len(e.writer.Bytes()) >= 2*largestChunk }

func (e *emitter) pass() {
	if e.kept {
		return
	}
	e.kept = true
	switch r := e.current; {
	case e.filtering && (r.Malformed != nil || r.DeeperThan(record.HostMaxDepth)):
		e.totals.Out++
		e.undecodable = append(e.undecodable, r.Raw...)
	case r.Malformed == record.ErrCut:
		e.queue.addCut(r.Tag, r.Raw)
	case !e.staysInChunk(r.Raw):
		e.queue.add(r.Tag, r.Group, r.Raw)
	default:
		e.totals.Out++
		e.keptInline = true
		if e.changed {
			e.writer.Write(r.Group, r.Raw)
		} else {
			e.unchanged, e.unchangedGroup = e.currentEnd, r.Group
		}
	}
}

func (e *emitter) Emit(tag, group, entry []byte) {
	if e.filtering && !e.queuesResults && string(tag) == string(e.tag) {
		e.change()
		if e.staysInChunk(entry) {
			e.totals.Out++
			e.writer.Write(group, entry)
			return
		}
	}
	e.queue.add(tag, group, entry)
}

func (e *emitter) Return(tag, group, entry []byte) {
	if e.form != Output {
		e.Emit(tag, group, entry)
	}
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
