package numericcounter

import (
	"iter"
	"time"

	"weir/pkg/operator"
	"weir/pkg/record"
)

// resultWriter turns tallies into results.
type resultWriter struct {
	*settings
	builder   record.Builder
	prefix    []byte // of the field names
	name, tag []byte
}

// resultFields returns the names that a group's result uses for its own figures.
func (s *settings) resultFields() (names []string) {
	for i := range len(s.patterns) + 1 {
		name := s.patternName(i)
		names = append(names, name+"_count", name+"_rate", name+"_percentage")
	}
	if s.showsTag() {
		names = append(names, "tag")
	}
	if s.outputMessages {
		names = append(names, "messages")
	}
	if s.summary {
		names = append(names, "sum", "min", "max", "mean")
	}
	for _, q := range s.quantiles {
		names = append(names, q.name)
	}
	return names
}

func (s *settings) patternName(i int) string {
	if i == len(s.patterns) {
		return unmatched
	}
	return s.patterns[i].name
}

// showsTag reports whether a group's input tag is shown nowhere but in a field.
func (s *settings) showsTag() bool { return s.byTag() && !s.outputPerTag }

// write reports groups that counted for the given length of time.
func (w *resultWriter) write(groups iter.Seq[*group], stamp int64, covered time.Duration, out operator.Emitter) {
	// The two clocks are read nanoseconds apart, which must not show in a rate.
	seconds := max(covered.Round(time.Millisecond), time.Millisecond).Seconds()
	if w.showsTag() && len(w.groupBy) == 0 {
		w.writeTogether(groups, stamp, seconds, out)
		return
	}
	for g := range groups {
		w.builder.StartAt(stamp)
		tag, values := record.Cut(g.Data)
		for _, field := range w.groupBy {
			var value record.Value
			value, values = record.Cut(values)
			w.builder.Put(field.Name(), value)
		}
		if w.showsTag() {
			w.builder.Put("tag", tag)
		}
		w.putFigures(&g.Value, seconds)
		out.Emit(w.tagFor(tag), nil, w.builder.Finish())
	}
}

// resultSize is where a result of many tags ends, well under what a forward input takes.
const resultSize = 2 << 20

// writeTogether puts the tags in as few results as it can, with the tag before each field's name.
func (w *resultWriter) writeTogether(groups iter.Seq[*group], stamp int64, seconds float64, out operator.Emitter) {
	w.builder.StartAt(stamp)
	empty := true
	for g := range groups {
		if len(w.builder.Raw) >= resultSize {
			out.Emit(w.tagFor(nil), nil, w.builder.Finish())
			w.builder.StartAt(stamp)
		}
		w.prefix = append(record.Value(g.Data).AppendText(w.prefix[:0]), '_')
		w.putFigures(&g.Value, seconds)
		empty = false
	}
	if !empty {
		out.Emit(w.tagFor(nil), nil, w.builder.Finish())
	}
}

func (w *resultWriter) tagFor(inputTag record.Value) []byte {
	text, _ := inputTag.Text()
	switch {
	case !w.outputPerTag:
		return []byte(w.settings.tag)
	case !w.byTag():
		text = []byte("all")
	}
	w.tag = record.AppendPrefixedTag(w.tag[:0], w.tagPrefix, text)
	return w.tag
}

// field returns a field's whole name, which is valid until the next call.
func (w *resultWriter) field(name, suffix string) string {
	w.name = append(append(append(w.name[:0], w.prefix...), name...), suffix...)
	return record.View(w.name)
}

func (w *resultWriter) putFigures(t *tally, seconds float64) {
	var matched float64
	for _, count := range t.counts[:len(w.patterns)] {
		matched += count
	}
	total := matched + t.counts[len(w.patterns)]
	base := total
	if w.outcastUnmatched {
		base = matched
	}
	b := &w.builder
	for i, count := range t.counts {
		name := w.patternName(i)
		b.Raw = record.AppendCount(b.Key(w.field(name, "_count")), count)
		b.PutFloat(w.field(name, "_rate"), count/seconds)
		if base > 0 && (i < len(w.patterns) || !w.outcastUnmatched) {
			b.PutFloat(w.field(name, "_percentage"), count*100/base)
		}
	}
	if w.outputMessages {
		b.Raw = record.AppendCount(b.Key(w.field("messages", "")), total)
	}
	if w.summary {
		b.PutFloat(w.field("sum", ""), t.sum)
	}
	if t.numbers == 0 {
		return
	}
	if w.summary {
		b.PutFloat(w.field("min", ""), t.min)
		b.PutFloat(w.field("max", ""), t.max)
		b.PutFloat(w.field("mean", ""), t.sum/t.numbers)
	}
	for _, q := range w.quantiles {
		b.PutFloat(w.field(q.name, ""), max(t.min, min(t.sketch.quantile(q.rank, t.numbers), t.max)))
	}
}
