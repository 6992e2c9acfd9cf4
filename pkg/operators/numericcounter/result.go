package numericcounter

import (
	"time"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// These leave room in a result for the figures that follow.
const (
	resultSize      = record.LargestResult / 3 * 2 // where a result of many tags ends
	largestIdentity = record.LargestResult / 3     // a group's tag and values
)

// largestPiece is about the most that is reported in one call, also on a host that never falls behind.
const largestPiece = 4 * resultSize

// figureNames returns the names of the figures in a group's result.
func (s *reportSettings) figureNames() (names []string) {
	if len(s.patterns) == 0 {
		names = append(names, "count", "rate")
	} else {
		for i := range len(s.patterns) + 1 {
			name := s.patternName(i)
			names = append(names, name+"_count", name+"_rate", name+"_percentage")
		}
	}
	if s.outputMessages {
		names = append(names, "messages")
	}
	if s.distinctKey != nil {
		names = append(names, "distinct")
	}
	if s.summary {
		names = append(names, "sum", "min", "max", "mean")
	} else if s.ranksBySum() {
		names = append(names, "sum")
	}
	for _, q := range s.quantiles {
		names = append(names, q.name)
	}
	return names
}

// resultFields returns the names that a group's result uses beside its group_by values.
func (s *reportSettings) resultFields() []string {
	names := append(s.figureNames(), s.restField())
	if s.silentAfter > 0 {
		names = append(names, silentField, lastSeenField)
	}
	if s.showsTag() {
		names = append(names, "tag")
	}
	return names
}

// restField marks the result of the overflow group, which under top has all the smaller groups.
func (s *reportSettings) restField() string {
	if s.top > 0 {
		return "other"
	}
	return overflowField
}

// showsTag reports whether a group's input tag is shown nowhere but in a field.
func (s *reportSettings) showsTag() bool { return s.byTag && !s.outputPerTag }

// sharesResult reports whether all tags go in one result, with the tag before each field's name.
func (s *reportSettings) sharesResult() bool {
	return s.showsTag() && len(s.groupBy) == 0 && !s.havingIsPerTag && !s.tag.UsesTag() && s.top == 0
}

// resultWriter turns tallies into results.
type resultWriter struct {
	*reportSettings
	sketches  *sketches[tally]
	builder   record.Builder
	stamp     int64
	made      int    // the bytes of the present piece
	shared    bool   // the builder holds a result that further tags may join
	prefix    []byte // of the field names
	name, tag []byte
}

// add reports a group that counted for the given length of time. The groups of one stamp are followed by flush.
func (w *resultWriter) add(g *group, stamp int64, covered time.Duration, out operator.Emitter) {
	// The two clocks are read nanoseconds apart, which must not show in a rate.
	seconds := max(covered.Round(time.Millisecond), time.Millisecond).Seconds()
	var distinct float64
	if w.distinctKey != nil {
		distinct = w.sketches.count(g.Data, g.Value.distinct)
	}
	identity, tag, isOverflow := g.Data, tagIn(g.Data), w.isOverflow(g)
	if isOverflow { // a tag, or a field's name, cannot be null
		identity, tag = nil, []byte("_"+w.restField())
	}
	w.stamp = stamp
	if w.sharesResult() {
		w.prefix = append(append(w.prefix[:0], tag...), '_')
		w.makeRoom(out)
		w.putFigures(&g.Value, distinct, seconds, out)
		return
	}
	w.start(identity, stamp)
	if isOverflow {
		w.builder.Put(w.restField(), isTrue)
	}
	w.putFigures(&g.Value, distinct, seconds, out)
	w.emit(tag, out)
}

var isTrue = record.Value("\xc3")

func tagIn(identity []byte) []byte {
	tag, _ := record.Cut(identity)
	text, _ := tag.Text()
	return text
}

// start begins the result of one group with its values and tag. Without an identity, those are null.
func (w *resultWriter) start(identity []byte, stamp int64) {
	tag, values := record.Cut(identity)
	w.builder.StartAt(stamp)
	for _, field := range w.groupBy {
		var value record.Value
		value, values = record.Cut(values)
		w.builder.Put(field.Name(), value)
	}
	if w.showsTag() {
		w.builder.Put("tag", tag)
	}
}

// makeRoom starts a shared result, unless there is one with room.
func (w *resultWriter) makeRoom(out operator.Emitter) {
	if len(w.builder.Raw) >= resultSize {
		w.endShared(out)
	}
	if !w.shared {
		w.builder.StartAt(w.stamp)
		w.shared = true
	}
}

func (w *resultWriter) endShared(out operator.Emitter) {
	if w.shared {
		w.shared = false
		w.emit(nil, out)
	}
}

func (w *resultWriter) emit(inputTag []byte, out operator.Emitter) {
	w.made += len(w.builder.Raw)
	out.Emit(w.tagFor(inputTag), nil, w.builder.Finish())
}

// wantsMore reports whether the present piece can take another group.
func (w *resultWriter) wantsMore(out operator.Emitter) bool {
	return w.made < largestPiece && !out.Full()
}

// flush ends a piece.
func (w *resultWriter) flush(out operator.Emitter) {
	w.endShared(out)
	w.made = 0
}

func (w *resultWriter) tagFor(inputTag []byte) []byte {
	switch {
	case !w.outputPerTag:
		w.tag = w.counting.tag.Append(w.tag[:0], inputTag)
	case w.byTag:
		w.tag = record.AppendPrefixedTag(w.tag[:0], w.tagPrefix, inputTag)
	default:
		w.tag = record.AppendPrefixedTag(w.tag[:0], w.tagPrefix, []byte("all"))
	}
	return w.tag
}

// field returns a field's whole name, which is valid until the next call.
func (w *resultWriter) field(name, suffix string) string {
	w.name = append(append(append(w.name[:0], w.prefix...), name...), suffix...)
	return record.View(w.name)
}

func (w *resultWriter) putCount(name, suffix string, count float64) {
	w.builder.Raw = record.AppendCount(w.builder.Key(w.field(name, suffix)), count)
}

func (w *resultWriter) putFloat(name, suffix string, value float64) {
	w.builder.PutFloat(w.field(name, suffix), value)
}

func (w *resultWriter) putFigures(t *tally, distinct, seconds float64, out operator.Emitter) {
	var matched float64
	for _, count := range t.counts[:len(w.patterns)] {
		matched += count
	}
	total := matched + t.counts[len(w.patterns)]
	switch {
	case len(w.patterns) == 0:
		w.putCount("count", "", total)
		w.putFloat("rate", "", total/seconds)
	case w.outcastUnmatched:
		w.putRanges(t, matched, seconds, out)
	default:
		w.putRanges(t, total, seconds, out)
	}
	if w.outputMessages {
		w.putCount("messages", "", total)
	}
	if w.distinctKey != nil {
		w.putCount("distinct", "", distinct)
	}
	if t.numbers == 0 {
		return
	}
	if w.summary || w.ranksBySum() {
		w.putFloat("sum", "", t.sum)
	}
	if w.summary {
		w.putFloat("min", "", t.min)
		w.putFloat("max", "", t.max)
		w.putFloat("mean", "", t.sum/t.numbers)
	}
	for _, q := range w.quantiles {
		w.splitLongTag(out)
		w.putFloat(q.name, "", max(t.min, min(quantileOf(&t.sketch, q.rank, t.numbers), t.max)))
	}
}

// putRanges adds each range's figures. base is what the percentages are of.
func (w *resultWriter) putRanges(t *tally, base, seconds float64, out operator.Emitter) {
	for i, count := range t.counts {
		w.splitLongTag(out)
		name := w.patternName(i)
		w.putCount(name, "_count", count)
		w.putFloat(name, "_rate", count/seconds)
		if base > 0 && (i < len(w.patterns) || !w.outcastUnmatched) {
			w.putFloat(name, "_percentage", count*100/base)
		}
	}
}

// splitLongTag ends a shared result among one tag's figures, where the tag is so long that they would not fit.
func (w *resultWriter) splitLongTag(out operator.Emitter) {
	if w.shared && len(w.builder.Raw) >= resultSize+resultSize/8 {
		w.makeRoom(out)
	}
}
