package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/record"
	. "weir/test/flbtest"
)

// BenchmarkJournal compares the whole process's CPU with and without the journal, in a service with filesystem storage.
func BenchmarkJournal(b *testing.B) {
	const repeats = 5
	quantiles := counter("numeric_counter with quantiles by client", "group_by client", "quantiles 0.5 0.99")
	for _, c := range []struct {
		contender
		load load
	}{
		{weirCounter, accessLoad(1000, 0, 20)},
		// Each record of a request is in another chunk, so the journal gets the held records and the results too.
		{weirTransaction, accessLoad(1000, 0, 20)},
		{contender{collect, "transaction within a chunk", weirTransaction.section}, briefLoad(20)},
		{quantiles, accessLoad(1000, 0, 20)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ratios, without []float64
			for range repeats {
				off := c.measureOnDisk(b, c.load, "journal off\n")
				without = append(without, off)
				ratios = append(ratios, c.measureOnDisk(b, c.load, "")/off)
			}
			slices.Sort(ratios)
			slices.Sort(without)
			b.ReportMetric(100*(ratios[repeats/2]-1), "%-added")
			b.ReportMetric(without[repeats/2], "ns/record-without")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// briefLoad has each request's records together, so that they need no journal.
func briefLoad(rounds int) load {
	records := Decode("app", slices.Concat(accessLoad(1000, 0, 1).batches...))
	request := func(r Result) string {
		text, _ := record.Path{record.KeyStep("request")}.Lookup(r.Entry.Body()).Text()
		return string(text)
	}
	slices.SortStableFunc(records, func(a, b Result) int { return strings.Compare(request(a), request(b)) })
	l := load{rounds: rounds}
	for batch := range slices.Chunk(records, 1000) {
		var chunk []byte
		for _, r := range batch {
			chunk = append(chunk, r.Entry.Raw...)
		}
		l.batches = append(l.batches, chunk)
	}
	return l
}

// measureOnDisk is as measure, but the input's chunks are files, and each chunk is acknowledged.
func (c contender) measureOnDisk(b *testing.B, l load, options string) float64 {
	p, httpPort := c.pipeline(b), FreePort(b)
	flb := p.Classic(fmt.Sprint("[SERVICE]\nflush 0.05\nstorage.path buffer\nhttp_server on\nhttp_listen 127.0.0.1\nhttp_port ", httpPort),
		ForwardInput+"storage.type filesystem", c.section+options,
		Output("null", "match app", "alias records"), Output("null", "match_regex ^(?!app).")).Start()
	defer flb.Kill()
	client, before := p.Dial(), flb.CPU()
	for range l.rounds {
		for _, batch := range l.batches {
			client.Send("app", batch)
		}
	}
	records := l.rounds * roundRecords
	Eventually(b, "the output has taken everything", func() bool { return recordsTaken(httpPort) == records/recordsPerResult[c.job] })
	return float64(flb.CPU()-before) / float64(records)
}

// BenchmarkRecovery kills a Fluent Bit that holds 64 MB, and times its start.
func BenchmarkRecovery(b *testing.B) {
	for _, keys := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(keys, " groups"), func(b *testing.B) {
			p := weirTransaction.pipeline(b)
			flb := p.Classic(Service+"storage.path buffer", ForwardInput+"storage.type filesystem",
				Filter("transaction", "group_by k", "timeout 1h", "max_keys 200000"), Output("null")).Start()
			client, text := p.Dial(), strings.Repeat("x", 200)
			// Twice what fits, so that the journal has much that is no longer needed.
			for n := 0; n < 2*64<<20/len(text); n += 1000 {
				var bodies []string
				for i := n; i < n+1000; i++ {
					bodies = append(bodies, fmt.Sprintf(`{"k":%d,"text":%q}`, i%keys, text))
				}
				client.SendJSON("app", bodies...)
			}
			flb.Kill()
			start := time.Now()
			flb = p.Start()
			b.ReportMetric(time.Since(start).Seconds(), "s-to-start")
			b.ReportMetric(flb.CPU().Seconds(), "s-of-CPU")
			b.ReportMetric(float64(flb.Status("VmHWM"))/1024, "MB-at-most")
			b.ReportMetric(0, "ns/op")
			_, restored, found := strings.Cut(flb.Log(), "restored")
			if !found {
				b.Fatal("nothing was restored")
			}
			b.Log(strings.Split(restored, " from ")[0])
		})
	}
}
