package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator/operatortest"
	"weir/pkg/record"
	. "weir/test/flbtest"
)

// load is batches that are sent round and round. One round is 10,000 records, and leaves nothing held.
type load struct {
	batches [][]byte
	rounds  int
}

const roundRecords = 10_000

// accessLoad returns the access records, with padding more bytes in one field.
func accessLoad(batchRecords, padding, rounds int) load {
	l, records := load{rounds: rounds}, 0
	record.NewReader(nil).Records(nil, slices.Concat(operatortest.AccessChunks()...), func(r *record.Record) {
		records++
		if (records-1)%batchRecords == 0 {
			l.batches = append(l.batches, nil)
		}
		agent, _ := record.Path{record.KeyStep("agent")}.Lookup(r.Body()).Text()
		last := &l.batches[len(l.batches)-1]
		*last = r.AppendWithField(*last, "agent", msgp.AppendString(nil, string(agent)+strings.Repeat("x", padding)))
	})
	return l
}

// measure returns the nanoseconds of CPU that the whole process spends on a
// record, from the first one sent until the null output has taken the last.
func (c contender) measure(b *testing.B, l load) float64 {
	p, httpPort := c.pipeline(b), FreePort(b)
	// At this rate a flush of a second would gather 400 MB, and page faults would drown the rest in noise.
	flb := p.Classic(fmt.Sprint("[SERVICE]\nflush 0.05\nhttp_server on\nhttp_listen 127.0.0.1\nhttp_port ", httpPort),
		ForwardInput, c.section, Output("null", "match app", "alias records"), Output("null", "match_regex ^(?!app).")).Start()
	defer flb.Kill()
	client, before := p.Dial(), flb.CPU()
	for range l.rounds {
		// A write of 1,000 records keeps the number of reads from depending on the filter's speed.
		for batches := range slices.Chunk(l.batches, len(l.batches)*1000/roundRecords) {
			Must(b, client.Write("app", batches...))
		}
	}
	records := l.rounds * roundRecords
	var taken int
	Eventually(b, "the output has taken everything", func() bool {
		taken = recordsTaken(httpPort)
		return taken >= records/recordsPerResult[c.job]
	})
	used := flb.CPU() - before
	if taken != records/recordsPerResult[c.job] {
		b.Fatalf("%v gave %d records for %d", c, taken, records)
	}
	return float64(used) / float64(records)
}

func recordsTaken(httpPort int) int {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/api/v1/metrics", httpPort))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var metrics struct {
		Output map[string]struct {
			Records int `json:"proc_records"`
		}
	}
	_ = json.NewDecoder(response.Body).Decode(&metrics) // there are none in the first second
	return metrics.Output["records"].Records
}

// costs is each contender's measurements, in order of size.
type costs map[contender][]float64

// race takes the contenders in turn, so that a slow minute of the machine falls on them all.
func race(b *testing.B, contenders []contender, l load, repeats int) costs {
	measured := costs{}
	for range repeats {
		for _, c := range contenders {
			measured[c] = append(measured[c], c.measure(b, l))
			slices.Sort(measured[c])
		}
	}
	return measured
}

func (m costs) median(c contender) float64 { return m[c][len(m[c])/2] }

func (m costs) added(c contender) float64 { return m.median(c) - m.median(noFilter) }

func (m costs) print(contenders []contender) {
	fmt.Println("\n| Job | Filter | ns a record | Least to most | Over no filter |\n|---|---|---:|---:|---:|")
	for _, c := range contenders {
		fmt.Printf("| %s | %s | %.0f | %.0f–%.0f | %+.0f |\n", c.job, c.name, m.median(c), slices.Min(m[c]), slices.Max(m[c]), m.added(c))
	}
	fmt.Println()
}
