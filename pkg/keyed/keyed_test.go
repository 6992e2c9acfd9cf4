package keyed_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/pkg/keyed"
	"weir/pkg/operator/operatortest"
	"weir/pkg/proptest"
	"weir/pkg/record"
)

type group struct {
	key, data     string
	touched, born time.Duration
	charged       int // also the entry's Value
}

// machine is a table beside a plain model of it.
type machine struct {
	budget       *keyed.Budget
	table        *keyed.Table[int]
	byUse, byAge []*group
	now          time.Duration
	image        keyed.Image
	journal      *operatortest.Journal
}

func (m *machine) newTable() {
	m.budget = &keyed.Budget{MaxBytes: 16 << 10}
	m.table = keyed.NewTable[int](m.budget)
	m.journal = new(operatortest.Journal)
}

func without(groups []*group, g *group) []*group {
	return slices.DeleteFunc(groups, func(other *group) bool { return other == g })
}

func (m *machine) pick(t *rapid.T) (*group, *keyed.Entry[int]) {
	if len(m.byAge) == 0 {
		t.Skip()
	}
	m.now += time.Duration(rapid.IntRange(0, 1).Draw(t, "pause"))
	g := m.byAge[rapid.IntRange(0, len(m.byAge)-1).Draw(t, "group")]
	e := m.table.Find([]byte(g.key))
	if string(e.Key()) != g.key {
		t.Fatalf("finding %q gave %q", g.key, e.Key())
	}
	return g, e
}

func (m *machine) Insert(t *rapid.T) {
	for _, key := range rapid.SliceOfN(rapid.StringMatching(`[ab]{0,30}`), 1, 8).Draw(t, "keys") {
		known := slices.ContainsFunc(m.byAge, func(g *group) bool { return g.key == key })
		if (m.table.Find([]byte(key)) != nil) != known {
			t.Fatalf("finding %q is not %v", key, known)
		}
		if !known {
			g := &group{key: key, touched: m.now, born: m.now}
			m.byUse, m.byAge = append(m.byUse, g), append(m.byAge, g)
			m.table.Insert([]byte(key), m.now)
		}
	}
}

func (m *machine) Remove(t *rapid.T) {
	g, e := m.pick(t)
	m.byUse, m.byAge = without(m.byUse, g), without(m.byAge, g)
	m.table.Remove(e)
}

func (m *machine) Touch(t *rapid.T) {
	g, e := m.pick(t)
	m.byUse, g.touched = append(without(m.byUse, g), g), m.now
	m.table.Touch(e, m.now)
}

func (m *machine) Renew(t *rapid.T) {
	g, e := m.pick(t)
	m.byAge, g.born = append(without(m.byAge, g), g), m.now
	m.table.Renew(e, m.now)
}

func (m *machine) Append(t *rapid.T) {
	g, e := m.pick(t)
	data := strings.Repeat(rapid.StringN(1, 3, -1).Draw(t, "data"), rapid.IntRange(0, 100).Draw(t, "times"))
	g.data += data
	m.table.Append(e, []byte(data))
}

func (m *machine) Shorten(t *rapid.T) {
	g, e := m.pick(t)
	length := rapid.IntRange(0, len(g.data)).Draw(t, "length")
	g.data, e.Data = g.data[:length], e.Data[:length]
	m.table.Shrink(e)
}

func (m *machine) AppendMuch(t *rapid.T) {
	g, e := m.pick(t)
	var data []byte
	for i := range rapid.Int64Range(1000, 3000).Draw(t, "numbers") {
		data = strconv.AppendInt(data, i, 10)
	}
	g.data += string(data)
	m.table.Append(e, data)
}

func (m *machine) DropFront(t *rapid.T) {
	g, e := m.pick(t)
	length := rapid.IntRange(0, len(g.data)).Draw(t, "length")
	g.data = g.data[length:]
	m.table.DropFront(e, length)
}

func (m *machine) Overwrite(t *rapid.T) {
	g, e := m.pick(t)
	offset := rapid.IntRange(0, len(g.data)).Draw(t, "offset")
	m.table.Rewrite(e, offset)
	copy(e.Data[offset:], "new")
	g.data = string(e.Data)
}

func (m *machine) WriteJournal(t *rapid.T) { m.journal.Check(t, m.state) }

func (m *machine) Charge(t *rapid.T) {
	g, e := m.pick(t)
	g.charged = rapid.IntRange(0, 500).Draw(t, "size")
	e.Value = g.charged
	m.table.Charge(e, g.charged)
}

func (m *machine) state(codec *keyed.Codec) {
	keyed.Int(codec, &m.now)
	m.table.State(codec, func(e *keyed.Entry[int]) {
		keyed.Int(codec, &e.Value)
		m.table.Charge(e, e.Value)
	})
}

// Restart also empties the old table, which must not reach the image.
func (m *machine) Restart(t *rapid.T) {
	m.image.Save(m.state)
	for i, g := range m.byUse {
		e := m.table.LeastUsed()
		if string(e.Key()) != g.key {
			t.Fatalf("number %d by use is %q, want %q", i, e.Key(), g.key)
		}
		clear(e.Data)
		m.table.Remove(e)
	}
	if m.budget.Keys != 0 || m.budget.Bytes != 0 {
		t.Fatalf("an empty table is charged %d keys and %d bytes", m.budget.Keys, m.budget.Bytes)
	}
	m.newTable()
	if err := m.image.Restore(m.state); err != nil {
		t.Fatal(err)
	}
}

func (m *machine) Check(t *rapid.T) {
	entries := slices.Collect(m.table.View())
	if len(entries) != len(m.byAge) || m.table.Len() != len(entries) || m.budget.Keys != len(entries) {
		t.Fatalf("%d entries, Len %d, %d keys charged; want %d", len(entries), m.table.Len(), m.budget.Keys, len(m.byAge))
	}
	keyBytes, otherBytes, quietAt := 0, 0, keyed.Never
	for i, e := range entries {
		if got := (group{string(e.Key()), string(e.Data), e.Touched, e.Born, e.Value}); got != *m.byAge[i] {
			t.Fatalf("number %d by age is %+v, want %+v", i, got, *m.byAge[i])
		}
		keyBytes, otherBytes = keyBytes+m.table.Cost(len(e.Key())), otherBytes+keyed.BufferOf(e)+e.Value
		quietAt = min(quietAt, e.Touched+6)
	}
	if m.table.KeyBytes() != keyBytes || m.budget.Bytes != keyBytes+otherBytes {
		t.Fatalf("charged %d, %d for keys; want %d and %d", m.budget.Bytes, m.table.KeyBytes(), keyBytes+otherBytes, keyBytes)
	}
	if got := m.table.QuietAt(5); got != quietAt {
		t.Fatalf("quiet at %d, want %d", got, quietAt)
	}
}

func TestTableAgreesWithAModel(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		m := new(machine)
		m.newTable()
		t.Repeat(rapid.StateMachineActions(m))
		m.WriteJournal(t)
		m.Restart(t)
	})
}

func TestABufferWastesAtMostAThird(t *testing.T) {
	for n := 16; n < 70_000; n++ {
		if size := keyed.BufferSize(n); size < n || 3*(size-n) > size {
			t.Fatalf("%d bytes are charged %d", n, size)
		}
	}
}

func TestHeldRecordsKeepEveryPart(t *testing.T) {
	table := keyed.NewTable[int](new(keyed.Budget))
	e := table.Insert(nil, 0)
	for i := range 4 {
		entry := record.Entry{Tag: []byte("tag")[:i], Group: []byte("group")[i:], Raw: bytes.Repeat([]byte{'0' + byte(i)}, 3), BodyAt: i}
		table.Hold(e, &entry, int64(-i))
	}
	_, size := keyed.PeekHeld(e.Data)
	table.DropFront(e, size)
	var got []string
	for held := range e.Records() {
		got = append(got, fmt.Sprintf("%s %s %s|%s %d", held.Tag, held.Group, held.Header(), held.Body(), held.EventTime))
	}
	if want := []string{"t roup 1|11 -1", "ta oup 22|2 -2", "tag up 333| -3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnImageThatDoesNotFitIsRefused(t *testing.T) {
	entry := keyed.EntryImage{Numbers: []int64{1}}
	for name, image := range map[string]keyed.Image{
		"no number":            {Tables: [][]keyed.EntryImage{{entry}}},
		"a number more":        {Numbers: []int64{1, 2}, Tables: [][]keyed.EntryImage{{entry}}},
		"no table":             {Numbers: []int64{1}},
		"a table more":         {Numbers: []int64{1}, Tables: [][]keyed.EntryImage{{entry}, {}}},
		"a repeated key":       {Numbers: []int64{1}, Tables: [][]keyed.EntryImage{{entry, entry}}},
		"an entry is too long": {Numbers: []int64{1}, Tables: [][]keyed.EntryImage{{{Numbers: []int64{1, 2}}}}},
	} {
		m := new(machine)
		m.newTable()
		if err := image.Restore(m.state); !errors.Is(err, keyed.ErrImage) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestASteadyLoadAllocatesNothing(t *testing.T) {
	table, data := keyed.NewTable[int](&keyed.Budget{MaxBytes: 1 << 20}), make([]byte, 300)
	round := func() {
		for length := range 50 {
			e := table.Insert(data[:length], 0)
			table.Append(e, data)
			table.Append(e, data)
		}
		for table.Len() > 0 {
			table.Remove(table.LeastUsed())
		}
	}
	round() // the table learns the usual size
	if allocations := testing.AllocsPerRun(10, round); allocations > 0 {
		t.Errorf("%v allocations a round", allocations)
	}
}

func TestGroupsOfTheUsualSizeAreNotMovedUnlessMemoryIsShort(t *testing.T) {
	budget := &keyed.Budget{MaxKeys: 1000, MaxBytes: 1 << 20}
	table, data := keyed.NewTable[int](budget), make([]byte, 1000)
	fill := func(key int) (moves int) {
		e := table.Insert([]byte{byte(key)}, 0)
		table.Append(e, data)
		for range 4 {
			before := &e.Data[0]
			table.Append(e, data)
			if before != &e.Data[0] {
				moves++
			}
		}
		table.Remove(e)
		return moves
	}
	for key := range 50 {
		fill(key)
	}
	if moves := fill(0); moves > 0 {
		t.Errorf("a group of the usual size was moved %d times", moves)
	}
	table.Append(table.Insert([]byte("large"), 0), make([]byte, budget.MaxBytes/2))
	e := table.Insert([]byte("small"), 0)
	table.Append(e, data)
	if cap(e.Data) != keyed.BufferSize(len(data)) {
		t.Errorf("%d bytes have a buffer of %d, though half of the memory is in use", len(data), cap(e.Data))
	}
}
