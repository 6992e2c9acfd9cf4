package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"weir/pkg/keyed"
	"weir/pkg/store"
)

const (
	path     = "state"
	maxBytes = 16 << 10
)

var identity = store.Identity{Plugin: "p", StateVersion: 3, Options: [][2]string{{"o", "v"}}, ID: "i", Place: "here"}

// instance is a store.Source that changes at random. Its Progress has the number of its step.
type instance struct {
	sync.Mutex
	random *rand.Rand
	step   int64
	budget keyed.Budget
	table  *keyed.Table[keyed.Bins]

	queue      []*queued
	serial     uint64
	delivered  []uint64
	generation int
	parks      bool
	unparked   []uint64
}

type queued struct {
	store.Batch
	serial              uint64
	written, generation int
	lot                 uint64
}

func newInstance(seed uint64) *instance {
	in := &instance{random: rand.New(rand.NewPCG(seed, 1)), budget: keyed.Budget{MaxBytes: maxBytes}}
	in.table = keyed.NewTable[keyed.Bins](&in.budget)
	return in
}

func (in *instance) restore(snapshot *store.Snapshot) error {
	for _, batch := range snapshot.Queue {
		in.serial++
		in.queue = append(in.queue, &queued{Batch: batch, serial: in.serial})
	}
	return snapshot.State.Restore(in.State)
}

func (in *instance) text() []byte {
	return []byte(strings.Repeat(strconv.Itoa(in.random.IntN(1000)), in.random.IntN(100)))
}

// change makes one step's changes.
func (in *instance) change() {
	in.step++
	for range 4 {
		key := []byte{'a' + byte(in.random.IntN(3)*in.random.IntN(8))} // the first grows large
		e := in.table.Find(key)
		if e == nil {
			e = in.table.Insert(key, 0)
		}
		in.table.Touch(e, 0)
		in.table.Append(e, in.text())
		e.Value.Add(in.random.Int32N(9), 1)
		if len(e.Data) > 5000 {
			in.table.DropFront(e, 400)
		}
	}
	for in.Size() > maxBytes {
		in.table.Remove(in.table.LeastUsed())
	}
	if len(in.queue) == 0 || in.random.IntN(2) == 0 {
		in.serial++
		in.queue = append(in.queue, &queued{Batch: store.Batch{Tag: []byte("t")}, serial: in.serial})
	}
	last := in.queue[len(in.queue)-1]
	last.Chunk = append(append(last.Chunk, '.'), in.text()...)
	last.Records++
	last.InGroup = !last.InGroup
	for len(in.queue) > 3 {
		in.delivered = append(in.delivered, in.queue[0].serial)
		if lot := in.queue[0].lot; lot != 0 {
			in.unparked = append(in.unparked, lot)
		}
		in.queue = in.queue[1:]
	}
}

func (in *instance) Progress() store.Progress {
	return store.Progress{Wall: -1, Monotonic: 2, Uptime: 3, Held: in.step}
}

func (in *instance) Size() int {
	size := in.budget.Bytes
	for _, batch := range in.queue {
		size += len(batch.Chunk)
	}
	return size
}

func (in *instance) State(codec *keyed.Codec) {
	keyed.Int(codec, &in.step)
	in.table.State(codec, func(e *keyed.Entry[keyed.Bins]) { e.Value.State(codec) })
}

func (in *instance) QueueChanges(f *store.Frame) {
	for _, serial := range in.delivered {
		f.Delivered(serial)
	}
	in.delivered = nil
	for _, batch := range in.queue {
		if batch.written < len(batch.Chunk) {
			f.Queued(batch.serial, batch.written, batch.Batch)
			batch.written = len(batch.Chunk)
		}
	}
	if in.parks && len(in.queue) > 2 && in.queue[1].serial%8 == 0 && in.queue[1].lot == 0 {
		in.queue[1].lot = f.Park(in.queue[1].serial, in.queue[1].Batch)
	}
	for _, lot := range in.unparked {
		f.Unpark(lot)
	}
	in.unparked = nil
}

func (in *instance) NotParked(uint64) { panic("no test fails a parking file") }

func (in *instance) RestartQueue() { in.generation++ }

func (in *instance) CopyQueue(f *store.Frame, size int) bool {
	for _, batch := range in.queue {
		if batch.generation != in.generation {
			if f.Size() >= size {
				return false
			}
			if batch.lot != 0 {
				f.Parked(batch.serial, batch.lot)
			} else {
				f.Queued(batch.serial, 0, batch.Batch)
			}
			batch.generation = in.generation
		}
	}
	return true
}

// snapshot returns what Load should give after a Commit.
func (in *instance) snapshot() *store.Snapshot {
	s := &store.Snapshot{Identity: identity, Progress: in.Progress(), State: new(keyed.Image)}
	s.State.Save(in.State)
	for _, batch := range in.queue {
		s.Queue = append(s.Queue, batch.Batch)
	}
	return s
}

// contents returns what is the same in a snapshot after it has been restored.
func contents(s *store.Snapshot) string {
	text := fmt.Append(nil, s.Identity, s.Progress, s.State.Numbers)
	for _, e := range slices.Concat(s.State.Tables...) {
		text = append(append(append(text, '\n'), e.Key...), e.Data...)
		for _, bin := range e.Bins[0] {
			text = append(text, byte(bin.Index), byte(bin.Weight))
		}
	}
	for _, batch := range s.Queue {
		text = fmt.Appendf(text, "\n%s %s %d %v", batch.Tag, batch.Chunk, batch.Records, batch.InGroup)
	}
	return string(text)
}
