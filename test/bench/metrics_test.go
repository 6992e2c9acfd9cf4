package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

const benchSeries = 1000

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
	const turns, bounds = 3, "0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10"
	const weir = "tag metrics; metric_name m; group_by route; aggregate all; count_interval 1s; "
	const stock = "tag metrics; metric_name m; metric_description m; label_field route; flush_interval_sec 1; "
	all := []use{
		{"numeric_counter, counter", "numeric_counter", weir, 1, 0},
		{"log_to_metrics, counter", "log_to_metrics", stock + "metric_mode counter", 1, 0},
		{"numeric_counter, histogram", "numeric_counter", weir + "count_key duration; buckets " + bounds, 1, 0},
		{"log_to_metrics, histogram", "log_to_metrics",
			stock + "metric_mode histogram; value_field duration; bucket " + strings.ReplaceAll(bounds, " ", "; bucket "), 1, 0},
	}
	l := &load{batches: seriesLoad(), rounds: 50}
	measured := raceUses(b, 4, turns, all, func(u use) entrant {
		s, port := newService(b), FreePort(b)
		s.outputs = item("null", "match app") + item("prometheus_exporter", fmt.Sprint("match metrics; host 127.0.0.1; port ", port))
		e := s.add(u, asFilter).launch().entrant(b, u.name, l, s, 1)
		end := e.check
		e.check = func() {
			Eventually(b, "the page has every series", func() bool {
				return u == nothing || completeSeries(port, (turns+1)*l.records()/benchSeries) == benchSeries
			})
			end()
		}
		return e
	})
	measured.print("Filter", append([]string{noFilter}, namesOf(all...)...)...)
	b.ReportMetric(measured.added(all[0].name)/measured.added(all[1].name), "counter-of-log_to_metrics-added")
	b.ReportMetric(measured.added(all[2].name)/measured.added(all[3].name), "histogram-of-log_to_metrics-added")
}

// completeSeries returns how many series of the page have counted all their records.
func completeSeries(port, records int) (complete int) {
	for line := range strings.Lines(string(page(port, "/metrics"))) {
		isCount := !strings.Contains(line, "_bucket{") && !strings.Contains(line, "_sum{")
		if isCount && strings.HasSuffix(line, fmt.Sprintf("} %d\n", records)) {
			complete++
		}
	}
	return complete
}
