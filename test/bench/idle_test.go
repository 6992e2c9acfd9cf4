package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func BenchmarkIdle(b *testing.B) {
	const groups, watched = 100_000, 10 * time.Second
	const settings = "[SERVICE]\nflush 1"
	idleShare := func(flb *Process) float64 {
		time.Sleep(3 * time.Second)
		before := flb.CPU()
		time.Sleep(watched)
		return 100 * float64(flb.CPU()-before) / float64(watched)
	}
	bare := newService(b).Classic(settings, ForwardInput, Output("null")).Start()
	b.ReportMetric(idleShare(bare), "%core-without")

	p := New(b)
	flb := p.Classic(settings, ForwardInput,
		Filter("numeric_counter", "count_key k", "pattern1 any 0", "group_by k", "unit day"),
		Filter("count_window", "size 5", "key_fields k", "within 1h"),
		Filter("transaction", "group_by k", "timeout 1h", "keep_input on"),
		Filter("sampling", "interval 10", "hash_key k", "keep failed", "hold 1h"), Output("null")).Start()
	time.Sleep(2 * time.Second)
	b.ReportMetric(float64(flb.Status("RssAnon")-bare.Status("RssAnon"))/1024, "MB-private-when-empty")
	b.ReportMetric(float64(flb.Status("RssFile")-bare.Status("RssFile"))/1024, "MB-mapped-when-empty")
	client := p.Dial()
	for first := 0; first < groups; first += 1000 {
		var bodies []string
		for k := first; k < first+1000; k++ {
			bodies = append(bodies, fmt.Sprintf(`{"k":%d}`, k))
		}
		client.SendJSON("app", bodies...)
	}
	b.ReportMetric(idleShare(flb), "%core-with-100k-groups-in-each")
	if strings.Contains(flb.Log(), "is reached") {
		b.Fatal("not all the groups are open")
	}
	b.ReportMetric(0, "ns/op")
}
