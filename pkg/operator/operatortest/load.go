package operatortest

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/operator"
	"weir/pkg/record"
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

// podChunks returns the records of AccessChunks as Kubernetes has them: nested, and about 1 KB.
func podChunks() (chunks [][]byte) {
	const metadata = `"kubernetes":{"pod_name":"shop-7d9c6b5f4-%05[1]d","namespace_name":"shop","pod_id":"0f6c1d3e-52a1-4c1b-9d55-%012[1]d",` +
		`"labels":{"app":"shop","pod-template-hash":"7d9c6b5f4","app.kubernetes.io/version":"1.14.2","team":"checkout"},` +
		`"annotations":{"prometheus.io/scrape":"true","prometheus.io/port":"9090","kubectl.kubernetes.io/restartedAt":"2026-02-27T09:14:02Z"},` +
		`"host":"ip-10-0-3-17.eu-west-1.compute.internal","pod_ip":"10.0.3.44","container_name":"shop",` +
		`"docker_id":"%064[1]d","container_hash":"registry.example/shop@sha256:%064[1]d","container_image":"registry.example/shop:1.14.2"}`
	for _, flat := range AccessChunks() {
		var bodies []string
		for i, o := range appendOutputs(nil, 0, "", flat) {
			bodies = append(bodies, `{"stream":"stdout","_p":"F",`+fmt.Sprintf(metadata, i%50)+","+o.JSON[1:])
		}
		chunks = append(chunks, Chunk(0, bodies...))
	}
	return chunks
}

// inBatches cuts chunks into smaller ones of this many records.
func inBatches(chunks [][]byte, records int) (batches [][]byte) {
	for _, rest := range chunks {
		for len(rest) > 0 {
			start := rest
			for range records {
				_, rest = record.Cut(rest)
			}
			batches = append(batches, start[:len(start)-len(rest)])
		}
	}
	return batches
}

// load is an instance in the filter form that has reached a steady state on some chunks.
type load struct {
	in     *Instance
	tag    []byte
	chunks [][]byte
	fed    int
}

func startLoad(t testing.TB, definition operator.Definition, options string, chunks [][]byte) *load {
	l := &load{in: StartAs(t, runner.Filter, definition, options), tag: []byte("access"), chunks: chunks}
	for range 5 * len(chunks) {
		l.feed()
	}
	if totals := l.in.Totals(); totals.Used == 0 || totals.Errors > 0 {
		t.Fatalf("the options do not fit the records: %+v\n%s", totals, l.in.Problems())
	}
	return l
}

func (l *load) feed() {
	l.in.Freeze(loadChunks * time.Millisecond / time.Duration(len(l.chunks)))
	Process(l.in.Runner, l.tag, l.chunks[l.fed%len(l.chunks)])
	l.in.check(l.in.Deliver(func(*delivery.Batch) (delivery.Receipt, error) { return delivery.Receipt{}, nil }))
	l.fed++
}

// CheckNoAllocation tests that, with each set of options, 10,000 records allocate nothing in a steady state.
func CheckNoAllocation(t *testing.T, definition operator.Definition, optionSets ...string) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector allocates")
	}
	for _, options := range optionSets {
		l := startLoad(t, definition, options, AccessChunks())
		if allocations := testing.AllocsPerRun(10, func() {
			for range loadChunks {
				l.feed()
			}
		}); allocations > 0 {
			t.Errorf("%s: %v allocations for %d records", options, allocations, loadChunks*chunkRecords)
		}
	}
}

// cpuTime is the process's, which other work on the machine changes far less than it changes the elapsed time.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Benchmark measures the filter form on flat and on nested records, in large and in small chunks. An operation is one chunk.
func Benchmark(b *testing.B, definition operator.Definition, options string) {
	for _, shape := range []struct {
		name   string
		chunks func() [][]byte
	}{{"flat", AccessChunks}, {"nested", podChunks}} {
		for _, records := range []int{chunkRecords, 10} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, records), func(b *testing.B) {
				l := startLoad(b, definition, options, inBatches(shape.chunks(), records))
				b.SetBytes(int64(len(slices.Concat(l.chunks...)) / len(l.chunks)))
				b.ReportAllocs()
				start := cpuTime(b)
				for b.Loop() {
					l.feed()
				}
				b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N*records), "cpu-ns/record")
			})
		}
	}
}
