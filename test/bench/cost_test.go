package bench

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

var chartFile = flag.String("chart", "", "an SVG file for the chart of BenchmarkAgainstLua")

func BenchmarkAgainstLua(b *testing.B) {
	for _, c := range everyone {
		c.check(b)
	}
	measured := race(b, everyone, accessLoad(1000, 0, 50), 21)
	measured.print(everyone)
	for _, c := range weirFilters {
		b.ReportMetric(measured.median(lua(c.job))/measured.median(c), c.name+"-times-Lua")
	}
	b.ReportMetric(measured.added(weirCounter)/measured.added(logToMetrics), "of-log_to_metrics-added")
	b.ReportMetric(measured.median(withCondition)-measured.median(weirCounter), "condition-ns")
	b.ReportMetric(0, "ns/op")
	if *chartFile != "" {
		Must(b, os.WriteFile(*chartFile, []byte(measured.chart()), 0o644))
	}
}

// BenchmarkAlone runs one filter for a few seconds, for a profiler to watch.
func BenchmarkAlone(b *testing.B) {
	for _, c := range weirFilters {
		b.Run(c.name, func(b *testing.B) { b.ReportMetric(c.measure(b, accessLoad(1000, 0, 300)), "ns/op") })
	}
}

func BenchmarkLargeRecords(b *testing.B) { compareWithNoFilter(b, accessLoad(1000, 2700, 50)) }

func BenchmarkBatchesOfOne(b *testing.B) { compareWithNoFilter(b, accessLoad(1, 0, 50)) }

func compareWithNoFilter(b *testing.B, l load) {
	contenders := append([]contender{noFilter, lua(count)}, weirFilters...)
	race(b, contenders, l, 5).print(contenders)
	b.ReportMetric(0, "ns/op")
}

func BenchmarkIdle(b *testing.B) {
	const groups, watched = 100_000, 20 * time.Second
	const service = "[SERVICE]\nflush 1"
	idleShare := func(flb *Process) float64 {
		time.Sleep(3 * time.Second)
		before := flb.CPU()
		time.Sleep(watched)
		return 100 * float64(flb.CPU()-before) / float64(watched)
	}
	bare := noFilter.pipeline(b).Classic(service, ForwardInput, Output("null")).Start()
	b.ReportMetric(idleShare(bare), "%core-without")

	p := New(b)
	flb := p.Classic(service, ForwardInput,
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
