package operatortest

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/runner"
)

const (
	chunkRecords = 1000
	loadChunks   = 10
)

// AccessChunks returns ten chunks of 1,000 access records, each of ten fields
// and about 300 bytes. They come from 2,000 clients in turn. 1,000 requests are
// open at a time, whose five records have the phases start, step and end.
func AccessChunks() (chunks [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	phases := []string{"start", "step", "step", "step", "end"}
	for c := range loadChunks {
		var bodies []string
		for i := range chunkRecords {
			client := (c*chunkRecords + i) % 2000
			bodies = append(bodies, fmt.Sprintf(`{"client":"10.0.%d.%d","method":"GET","path":"/shop/items/%06d/reviews",`+
				`"status":%d,"size":%d,"duration":%.3f,"request":"%016x%016x","phase":%q,"referer":"https://shop.example/search?q=garden+hose&p=2",`+
				`"agent":"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"}`,
				client/256, client%256, random.IntN(1e6), []int{200, 200, 200, 304, 404, 500}[random.IntN(6)],
				random.IntN(1<<random.IntN(25)), random.ExpFloat64()/10,
				c/len(phases), uint64(i+1)*0x9e3779b97f4a7c15, phases[c%len(phases)]))
		}
		chunks = append(chunks, Chunk(0, bodies...))
	}
	return chunks
}

// load is an instance in the filter form that has reached a steady state on AccessChunks.
type load struct {
	in     *Instance
	tag    []byte
	chunks [][]byte
	fed    int
}

func startLoad(t testing.TB, definition operator.Definition, options string) *load {
	l := &load{in: StartAs(t, runner.Filter, definition, options), tag: []byte("access"), chunks: AccessChunks()}
	for range 5 * loadChunks {
		l.feed()
	}
	if totals := l.in.Totals(); totals.Used == 0 || totals.Errors > 0 {
		t.Fatalf("the options do not fit the records: %+v\n%s", totals, l.in.Problems())
	}
	return l
}

func (l *load) feed() {
	l.in.Freeze(time.Millisecond)
	l.in.Process(l.tag, l.chunks[l.fed%loadChunks], func([]byte) {})
	l.in.check(l.in.Deliver(func(*runner.Batch) error { return nil }))
	l.fed++
}

// CheckNoAllocation tests that, with each set of options, 10,000 records allocate nothing in a steady state.
func CheckNoAllocation(t *testing.T, definition operator.Definition, optionSets ...string) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector allocates")
	}
	for _, options := range optionSets {
		l := startLoad(t, definition, options)
		if allocations := testing.AllocsPerRun(10, func() {
			for range loadChunks {
				l.feed()
			}
		}); allocations > 0 {
			t.Errorf("%s: %v allocations for %d records", options, allocations, loadChunks*chunkRecords)
		}
	}
}

// Benchmark measures the filter form on AccessChunks. An operation is one chunk.
func Benchmark(b *testing.B, definition operator.Definition, options string) {
	l := startLoad(b, definition, options)
	b.SetBytes(int64(len(slices.Concat(l.chunks...)) / loadChunks))
	b.ReportAllocs()
	for b.Loop() {
		l.feed()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chunkRecords), "ns/record")
}
