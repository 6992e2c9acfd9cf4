package keyed_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"weir/pkg/keyed"
	"weir/pkg/operator/operatortest"
	"weir/pkg/proptest"
	"weir/pkg/record"
)

// histograms is a table whose entries have bins.
type histograms struct {
	budget  keyed.Budget
	table   *keyed.Table[keyed.Bins]
	changes keyed.Changes
	out     []byte
}

func newHistograms() *histograms {
	h := &histograms{budget: keyed.Budget{MaxBytes: 64 << 20}}
	h.table = keyed.NewTable[keyed.Bins](&h.budget)
	h.changes.Restart()
	return h
}

func (h *histograms) state(codec *keyed.Codec) {
	h.table.State(codec, func(e *keyed.Entry[keyed.Bins]) { e.Value.State(codec) })
}

// written returns the size of the changes since the last call.
func (h *histograms) written(allowance int) int {
	h.out = h.changes.Append(h.out[:0], h.state, allowance)
	return len(h.out)
}

func TestBinsAgreeWithAMap(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		h, journal, model := newHistograms(), new(operatortest.Journal), map[int32]float64{}
		for _, key := range []string{"a", "b", "c"} { // so that a compaction takes some steps
			h.table.Insert([]byte(key), 0)
		}
		bins := func() *keyed.Bins { return &h.table.Find([]byte("c")).Value }
		add := func(t *rapid.T) {
			for _, index := range rapid.SliceOf(rapid.OneOf(rapid.Int32Range(-9, 9), rapid.Int32())).Draw(t, "indexes") {
				weight := rapid.Float64Range(0, 1e9).Draw(t, "weight")
				bins().Add(index, weight)
				model[index] += weight
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add":   add,
			"reset": func(*rapid.T) { bins().Reset(); clear(model) },
			"write": func(t *rapid.T) { journal.Check(t, h.state) },
		})
		var image keyed.Image
		image.Save(h.state)
		h = newHistograms()
		if err := image.Restore(h.state); err != nil || !maps.Equal(maps.Collect(bins().All()), model) {
			t.Fatalf("got %v (%v), want %v", bins(), err, model)
		}
		for place, want := range slices.Sorted(maps.Keys(model)) {
			if index, _ := bins().At(place); index != want {
				t.Fatalf("bin %d has the index %d, want %d", place, index, want)
			}
		}
	})
}

func TestAChangeCostsItsOwnSize(t *testing.T) {
	h := newHistograms()
	e := h.table.Insert([]byte("k"), 0)
	entry := &record.Entry{Raw: make([]byte, 100)}
	for i := range int32(1000) {
		e.Value.Add(i, 1)
		h.table.Hold(e, entry, 0)
	}
	h.written(math.MaxInt)
	for name, change := range map[string]func(){
		"two bins":         func() { h.table.Changed(e); e.Value.Add(3, 1); e.Value.Add(900, 1) },
		"a record":         func() { h.table.Hold(e, entry, 0) },
		"the first leaves": func() { h.table.DropFront(e, 125) },
		"a group that comes and goes": func() {
			brief := h.table.Insert([]byte("brief"), 0)
			h.table.Append(brief, make([]byte, 10_000))
			h.table.Remove(brief)
		},
	} {
		change()
		if size := h.written(0); size > 200 {
			t.Errorf("%s: %d bytes", name, size)
		}
	}
}

func TestCompactionCopiesLittleAtATime(t *testing.T) {
	const allowance = 64 << 10
	h := newHistograms()
	h.table.Append(h.table.Insert(nil, 0), make([]byte, 4<<20))
	for i := range 10_000 {
		h.table.Append(h.table.Insert(fmt.Append(nil, i), 0), make([]byte, 100))
	}
	h.written(math.MaxInt)
	h.changes.Restart()
	total := 0
	for !h.changes.Complete() {
		size := h.written(allowance)
		if size > 2*allowance {
			t.Fatalf("%d bytes in one step", size)
		}
		total += size
	}
	if total < 5<<20 || total > 6<<20 {
		t.Errorf("%d bytes in all", total)
	}
}

func TestFollowingASteadyLoadAllocatesNothing(t *testing.T) {
	h := newHistograms()
	data, state := make([]byte, 300), h.state
	window := h.table.Insert([]byte("window"), 0)
	h.table.Append(window, make([]byte, 30_000))
	round := func() {
		for length := range 50 {
			h.table.Append(h.table.Insert(data[:length], 0), data)
			h.table.Append(window, data)
			h.table.DropFront(window, len(data))
		}
		h.out = h.changes.Append(h.out[:0], state, math.MaxInt)
		for length := range 50 {
			h.table.Remove(h.table.Find(data[:length]))
		}
	}
	for range 10 {
		round()
	}
	if allocations := testing.AllocsPerRun(10, round); allocations > 0 {
		t.Errorf("%v allocations a round", allocations)
	}
}
