package numericcounter

import (
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// tally is one group's figures for one interval. Its entry's Data holds the
// group's tag and then its group_by values, as msgpack, and then its distinct values.
type tally struct {
	counts   []float64 // by pattern, with unmatched last
	counted  bool
	numbers  float64 // the weight of the values that were numbers
	sum      float64
	min, max float64
	sketch   keyed.Bins
	end      int64 // of the group's interval. Under clock arrival it is 0 until that has ended.
	distinct distinct
	// missed is the most that the group may have had before it got its place, under top.
	missed float64
}

type group = keyed.Entry[tally]

func (t *tally) addNumber(value, weight float64) {
	if t.numbers == 0 {
		t.min, t.max = value, value
	}
	t.numbers += weight
	t.sum = record.Finite(t.sum + value*weight)
	t.min, t.max = min(t.min, value), max(t.max, value)
}

func (t *tally) total() (total float64) {
	for _, count := range t.counts {
		total += count
	}
	return total
}

// merge adds all but the distinct values of another.
func (t *tally) merge(other *tally) {
	for i, count := range other.counts {
		t.counts[i] += count
	}
	if t.numbers == 0 {
		t.min, t.max = other.min, other.max
	} else if other.numbers > 0 {
		t.min, t.max = min(t.min, other.min), max(t.max, other.max)
	}
	t.counted, t.numbers, t.sum = true, t.numbers+other.numbers, record.Finite(t.sum+other.sum)
	for index, weight := range other.sketch.All() {
		t.sketch.Add(index, weight)
	}
}

func (t *tally) reset() {
	clear(t.counts)
	*t = tally{counts: t.counts, distinct: t.distinct}
}

// size is what the tally holds outside its entry, with its place in an interval's list.
func (t *tally) size() int { return 8*len(t.counts) + t.sketch.Size() + 16 }

func (t *tally) state(codec *keyed.Codec) {
	keyed.Int(codec, &t.end)
	keyed.Bool(codec, &t.counted)
	for _, f := range [...]*float64{&t.numbers, &t.sum, &t.min, &t.max} {
		keyed.Float(codec, f)
	}
	keyed.Length(codec, &t.counts)
	for i := range t.counts {
		keyed.Float(codec, &t.counts[i])
	}
	t.sketch.State(codec)
}
