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
	const rounds = 10
	percentiles := counting.weir
	percentiles.options += "; group_by client; quantiles 0.5 0.99"
	for _, c := range []struct {
		name string
		use  use
		load *load
	}{
		{"numeric_counter", counting.weir, accessLoad(1000, 0, rounds)},
		// Each record of a request is in another chunk, so the journal gets the held records and the results too.
		{"transaction", collecting.weir, accessLoad(1000, 0, rounds)},
		{"transaction within a chunk", collecting.weir, briefLoad(rounds)},
		{"numeric_counter with quantiles by client", percentiles, accessLoad(1000, 0, rounds)},
	} {
		b.Run(c.name, func(b *testing.B) {
			measured := race(b, 3, 6, func() []entrant {
				return []entrant{c.use.enterOnDisk(b, "off", c.load), c.use.enterOnDisk(b, "on", c.load)}
			})
			b.ReportMetric(100*(measured.ratio("on", "off")-1), "%-added")
			b.ReportMetric(measured.median("off"), "ns/record-without")
		})
	}
}

// BenchmarkJournalOnAMemoryInput is the hardest case: the journal keeps each line, and then each result until the output has it.
func BenchmarkJournalOnAMemoryInput(b *testing.B) {
	l := nested.load(1000, 6)
	measured := raceUses(b, 3, 4, []use{plainTransaction}, func(u use) entrant {
		s := newService(b)
		s.settings = "storage.path: buffer"
		return s.add(u.on(b, nested), asFilter).launch().entrant(b, u.name, l, s, u.kept+u.made)
	})
	measured.print("Use", noFilter, plainTransaction.name)
}

// briefLoad has each request's records together, so that they need no journal.
func briefLoad(rounds int) *load {
	records := Decode("app", slices.Concat(accessLoad(1000, 0, 1).batches...))
	request := func(r Result) string {
		text, _ := record.Path{record.KeyStep("request")}.Lookup(r.Entry.Body()).Text()
		return string(text)
	}
	slices.SortStableFunc(records, func(a, b Result) int { return strings.Compare(request(a), request(b)) })
	l := &load{rounds: rounds}
	for batch := range slices.Chunk(records, 1000) {
		var chunk []byte
		for _, r := range batch {
			chunk = append(chunk, r.Entry.Raw...)
		}
		l.batches = append(l.batches, chunk)
	}
	return l
}

// enterOnDisk is as enter, but the input's chunks are files. The entrant's name is the value of journal.
func (u use) enterOnDisk(b *testing.B, journal string, l *load) entrant {
	s := newService(b)
	s.settings = "storage.path: buffer"
	s.inputs = item("forward", "listen 127.0.0.1; port ${PORT}; buffer_max_size 64M; storage.type filesystem")
	u.options += "; journal " + journal
	return s.add(u, asFilter).launch().entrant(b, journal, l, s, u.kept+u.made)
}

// BenchmarkRecovery kills a Fluent Bit that holds 64 MB, and times its start.
func BenchmarkRecovery(b *testing.B) {
	for _, keys := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(keys, " groups"), func(b *testing.B) {
			p := newService(b).add(collecting.weir, asFilter).Pipeline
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
