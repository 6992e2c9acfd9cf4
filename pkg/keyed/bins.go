package keyed

import (
	"iter"
	"math"
	"slices"
	"unsafe"
)

// Bin is one index of a Bins, and its weight.
type Bin struct {
	Index   int32
	changed bool
	Weight  float64
}

// Bins is a sparse histogram for an entry's Value: the weights of the indexes in
// use, in order. The journal gets only the bins that change. The zero value is empty.
type Bins struct {
	bins []Bin
	// The bins that changed are among bins[from:to].
	from, to int32
	// inJournal is false if the journal's copy has to be replaced whole.
	inJournal bool
}

// Add adds weight to a bin.
func (b *Bins) Add(index int32, weight float64) {
	at, found := findBin(b.bins, index)
	if !found {
		b.bins = slices.Insert(b.bins, at, Bin{Index: index})
		if at < int(b.to) {
			b.to++
		}
	}
	b.bins[at].Weight += weight
	b.bins[at].changed = true
	if b.from == b.to {
		b.from = int32(at)
		b.to = b.from
	}
	b.from, b.to = min(b.from, int32(at)), max(b.to, int32(at)+1)
}

// findBin is slices.BinarySearchFunc without its call for each step, which every counted record would pay.
func findBin(bins []Bin, index int32) (at int, found bool) {
	low, high := 0, len(bins)
	for low < high {
		middle := int(uint(low+high) / 2)
		if bins[middle].Index < index {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(bins) && bins[low].Index == index
}

// Reset removes every bin, and frees their memory.
func (b *Bins) Reset() { *b = Bins{} }

// Len returns the number of bins in use.
func (b *Bins) Len() int { return len(b.bins) }

// At returns the bin at a place, counted from the lowest index.
func (b *Bins) At(place int) (index int32, weight float64) {
	return b.bins[place].Index, b.bins[place].Weight
}

// All yields each index and its weight, lowest first.
func (b *Bins) All() iter.Seq2[int32, float64] {
	return func(yield func(int32, float64) bool) {
		for _, bin := range b.bins {
			if !yield(bin.Index, bin.Weight) {
				return
			}
		}
	}
}

// Size returns the bytes that the bins take, for Table.Charge.
func (b *Bins) Size() int { return cap(b.bins) * int(unsafe.Sizeof(Bin{})) }

// State encodes or decodes the bins. It must be called from a table's describe function.
func (b *Bins) State(c *Codec) {
	switch {
	case c.restoring:
		b.restore(c)
	case c.changes != nil:
		b.writeChanges(c.changes)
	default:
		saved := make([]Bin, len(b.bins))
		for i, bin := range b.bins {
			saved[i] = Bin{Index: bin.Index, Weight: bin.Weight}
		}
		c.bins = append(c.bins, saved)
	}
}

func (b *Bins) restore(c *Codec) {
	c.Require(len(c.bins) > 0)
	if c.failed {
		return
	}
	*b = Bins{bins: slices.Clone(c.bins[0])}
	c.bins = c.bins[1:]
	for i := 1; i < len(b.bins); i++ {
		c.Require(b.bins[i-1].Index < b.bins[i].Index)
	}
}

func (b *Bins) writeChanges(w *Changes) {
	whole := w.whole || !b.inJournal
	bins, op := b.bins[b.from:b.to], byte(binsChanged)
	if whole {
		bins, op = b.bins, binsReplaced
	}
	out := append(w.out, op)
	previous := int64(math.MinInt32 - 1)
	for i := range bins {
		if bin := &bins[i]; whole || bin.changed {
			out = appendUint(out, int64(bin.Index)-previous)
			out = appendNumbers(out, int64(math.Float64bits(bin.Weight)))
			previous = int64(bin.Index)
			bin.changed = false
		}
	}
	w.out = append(out, 0)
	b.from, b.to, b.inJournal = 0, 0, true
}
