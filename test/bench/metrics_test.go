package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

const (
	benchSeries  = 1000
	seriesRounds = 200
)

// seriesLoad returns ten batches of access records, in which each of the routes is as frequent.
func seriesLoad() (batches [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	var bodies []string
	for i := range roundRecords {
		bodies = append(bodies, fmt.Sprintf(`{"client":"10.0.%d.%d","method":"GET","route":"/shop/area%d","status":200,"size":%d,"duration":%.3f,`+
			`"referer":"https://shop.example/search?q=garden+hose&p=2","agent":"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"}`,
			random.IntN(256), random.IntN(256), i%benchSeries, random.IntN(1e5), random.ExpFloat64()/10))
	}
	random.Shuffle(len(bodies), func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] })
	for batch := range slices.Chunk(bodies, 1000) {
		batches = append(batches, operatortest.Chunk(0, batch...))
	}
	return batches
}

// BenchmarkMetrics compares the CPU that numeric_counter and log_to_metrics add for the same
// 1,000 series, up to and including the prometheus_exporter output. Both refresh once a second.
func BenchmarkMetrics(b *testing.B) {
	const bounds = "0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10"
	weir := func(options ...string) string {
		return Filter("numeric_counter", append(options, "match app", "tag metrics", "metric_name m", "group_by route", "aggregate all", "count_interval 1s")...)
	}
	stock := func(options ...string) string {
		return Filter("log_to_metrics", append(options, "match app", "tag metrics", "metric_name m", "metric_description m", "label_field route", "flush_interval_sec 1")...)
	}
	counters := []contender{{"counter", "numeric_counter", weir()}, {"counter", "log_to_metrics", stock("metric_mode counter")}}
	histograms := []contender{
		{"histogram", "numeric_counter", weir("count_key duration", "buckets "+bounds)},
		{"histogram", "log_to_metrics", stock("metric_mode histogram", "value_field duration", "bucket "+strings.ReplaceAll(bounds, " ", "\nbucket "))},
	}
	batches, measured := seriesLoad(), costs{}
	for range 3 {
		for _, c := range slices.Concat([]contender{noFilter}, counters, histograms) {
			measured[c] = append(measured[c], measureSeries(b, c, batches))
			slices.Sort(measured[c])
		}
	}
	b.ReportMetric(measured.median(noFilter), "ns-without-filter")
	for kind, pair := range map[string][]contender{"counter": counters, "histogram": histograms} {
		b.ReportMetric(measured.added(pair[0]), kind+"-ns-added")
		b.ReportMetric(measured.added(pair[0])/measured.added(pair[1]), kind+"-of-log_to_metrics")
	}
	b.ReportMetric(0, "ns/op")
}

// measureSeries returns the process's nanoseconds of CPU for a record, until the page shows the last one.
func measureSeries(b *testing.B, c contender, batches [][]byte) float64 {
	p, port := New(b), FreePort(b)
	p.Flags = []string{"-e", Built(b, "flb-filter_numeric_counter.so")}
	flb := p.Classic("[SERVICE]\nflush 0.05", ForwardInput, c.section, Output("null", "match app"),
		Output("prometheus_exporter", "match metrics", "host 127.0.0.1", fmt.Sprint("port ", port))).Start()
	defer flb.Kill()
	client, before := p.Dial(), flb.CPU()
	for range seriesRounds {
		for _, batch := range batches {
			client.Send("app", batch)
		}
	}
	Eventually(b, "the page has every series", func() bool {
		time.Sleep(500 * time.Millisecond)
		return c == noFilter || completeSeries(port) == benchSeries
	})
	return float64(flb.CPU()-before) / (seriesRounds * roundRecords)
}

// completeSeries returns how many series of the page have counted all their records.
func completeSeries(port int) (complete int) {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/metrics", port))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body) // a part of it has too few
	for line := range strings.Lines(string(page)) {
		isCount := !strings.Contains(line, "_bucket{") && !strings.Contains(line, "_sum{")
		if isCount && strings.HasSuffix(line, fmt.Sprintf("} %d\n", seriesRounds*roundRecords/benchSeries)) {
			complete++
		}
	}
	return complete
}
