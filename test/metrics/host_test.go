package metrics

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// counter returns a filter whose metric is called m.
func counter(options ...string) string {
	return Filter("numeric_counter", append(options, "metric_name m", "count_interval 300ms", "aggregate all")...)
}

func start(t *testing.T, sections ...string) (*Pipeline, *Process, exporter) {
	t.Parallel()
	p, e := New(t), newExporter(t)
	return p, p.Classic(Service, ForwardInput, strings.Join(sections, "\n"), e.section()).Start(), e
}

func TestMetricsWorkUnderAnInputsProcessors(t *testing.T) {
	t.Parallel()
	for _, threaded := range []bool{false, true} {
		p, e := New(t), newExporter(t)
		flb := p.YAML(fmt.Sprintf(`
service: {flush: 0.2}
pipeline:
  inputs:
    - name: forward
      listen: 127.0.0.1
      port: ${PORT}
      threaded: %v
      processors:
        logs:
          - {name: numeric_counter, metric_name: m, count_key: v, buckets: 1 10, count_interval: 300ms}
  outputs:
    - {name: prometheus_exporter, match: numcount, host: 127.0.0.1, port: %d}
`, threaded, e)).Start()
		p.Dial().SendJSON("app", `{"v":1}`, `{"v":2}`, `{"v":11}`)
		e.await(t, `m_bucket{le="1",tag="app"} 1`, `m_bucket{le="10",tag="app"} 2`, `m_bucket{le="+Inf",tag="app"} 3`, `m_sum{tag="app"} 14`, `m_count{tag="app"} 3`)
		flb.Stop()
	}
}

func TestOneNameUnderTwoInputsIsRefused(t *testing.T) {
	t.Parallel()
	flb := New(t).YAML(`
pipeline:
  inputs:
    - {name: dummy, processors: {logs: [{name: numeric_counter, metric_name: m}]}}
    - {name: dummy, processors: {logs: [{name: numeric_counter, metric_name: m_total}]}}
  outputs:
    - {name: "null", match: "*"}
`).Launch()
	if status := flb.Wait(); status <= 0 || !strings.Contains(flb.Log(), `option metric_name "m_total": numeric_counter_0 has it too`) {
		t.Errorf("exit status %d, want a refusal that names the option and the other instance", status)
	}
}

func TestLabelValuesStayTextInPrometheus(t *testing.T) {
	program(t, "prometheus")
	p, _, e := start(t, counter("group_by k", "max_keys 5"))
	server := startPrometheus(t, e)
	long := strings.Repeat("x", 1024)
	p.Dial().SendJSON("app", `{"k":"a\"} 1\nevil{b=\"\\"}`, `{"k":"nul\u0000"}`, `{"k":"日本"}`, `{"k":"`+long+`y"}`, `{"k":""}`, `{}`, `{"k":6}`, `{"k":7}`, `{"k":8}`)
	want := map[string]float64{"a\"} 1\nevil{b=\"\\": 1, "nul\ufffd": 1, "日本": 1, long: 1, "": 2}
	Eventually(t, "Prometheus has every value", func() bool { return maps.Equal(server.query(t, `m_total{overflow=""}`, "k"), want) })
	if got := server.query(t, `m_total{overflow="true"}`, "k"); !maps.Equal(got, map[string]float64{"": 3}) {
		t.Errorf("the overflow is %v", got)
	}
	promtool(t, e.page(), "check", "metrics")
}

func TestRemoteWriteCarriesHistogramsAndTheOverflow(t *testing.T) {
	t.Parallel()
	p := New(t)
	server := startPrometheus(t)
	p.Classic(Service, ForwardInput, counter("count_key v", "buckets 0.5", "group_by k", "max_keys 1"),
		Output("prometheus_remote_write", "match numcount", "host 127.0.0.1", fmt.Sprint("port ", server), "uri /api/v1/write")).Start()
	p.Dial().SendJSON("app", `{"k":"a","v":0.5}`, `{"k":"a","v":1}`, `{"k":"b","v":1}`)
	Eventually(t, "Prometheus has the buckets", func() bool {
		return maps.Equal(server.query(t, `m_bucket{k="a",overflow=""}`, "le"), map[string]float64{"0.5": 1, "+Inf": 2}) &&
			maps.Equal(server.query(t, `m_bucket{k="",overflow="true"}`, "le"), map[string]float64{"0.5": 0, "+Inf": 1})
	})
}

func TestLastSeriesExpiresFromThePageToo(t *testing.T) {
	p, _, e := start(t, counter("group_by k", "metric_ttl 2s"))
	client := p.Dial()
	Eventually(t, "the series is on the page", func() bool {
		client.SendJSON("app", `{"k":"a"}`)
		return strings.Contains(e.page(), `m_total{k="a"}`)
	})
	e.await(t, `m_total_series 0`)
}

func TestPageNeverHasASeriesTwiceWhenFlushIsSlowerThanTheInterval(t *testing.T) {
	t.Parallel()
	p, e := New(t), newExporter(t)
	p.Classic("[SERVICE]\nflush 1", ForwardInput, counter(), e.section()).Start()
	client := p.Dial()
	for round := 1; round <= 3; round++ {
		client.SendJSON("app", `{}`)
		Eventually(t, "the page has the count", func() bool {
			lines := samples(e.page())
			if len(lines) > 1 {
				t.Fatalf("the page has %q", lines)
			}
			return len(lines) == 1 && lines[0] == fmt.Sprint("m_total ", round)
		})
	}
}

func TestTotalsContinueOverAReloadAStopAndACrash(t *testing.T) {
	p, flb, e := start(t, counter("store_file state"))
	for round, interrupt := range []func(){
		func() { flb.Reload() },
		func() {
			flb.Stop()
			flb = p.Start()
		},
		func() {
			flb.Kill()
			flb = p.Start()
		},
	} {
		p.Dial().SendJSON("app", `{}`, `{}`)
		interrupt()
		e.await(t, fmt.Sprint("m_total ", 2*(round+1)))
	}
}

func TestLargestMetricArrivesWhole(t *testing.T) {
	p, _, e := start(t, Filter("numeric_counter", "metric_name m", "group_by k", "aggregate all", "count_interval 2s"))
	p.Dial().SendJSON("app", ot.Numbered(`{"k":%d}`, 1, 70_000)...)
	Eventually(t, "the page has every series", func() bool {
		time.Sleep(200 * time.Millisecond) // the page is large
		lines := samples(e.page())
		return len(lines) == 65535 && lines[65534] == fmt.Sprint(`m_total{overflow="true"} `, 70_000-65534)
	})
}

func TestWeightsUndoSamplingOneInTwenty(t *testing.T) {
	const records = 200_000
	for name, sampling := range map[string]string{"by count": "", "by hash": "hash_key id"} {
		t.Run(name, func(t *testing.T) {
			p, _, e := start(t, Filter("sampling", "match app", "interval 20", "rate_key weight", sampling),
				Filter("numeric_counter", "metric_name m", "count_interval 300ms", "count_key ms", "buckets 100", "weight_key weight"))
			random, client, truth := rand.New(rand.NewPCG(5, 6)), p.Dial(), map[string]float64{}
			for range records / 10_000 {
				var bodies []string
				for range 10_000 {
					ms := math.Round(100 * random.ExpFloat64())
					bodies = append(bodies, fmt.Sprintf(`{"id":"%016x%016x","ms":%v}`, random.Uint64(), random.Uint64(), ms))
					truth[`m_count{tag="app"}`]++
					truth[`m_sum{tag="app"}`] += ms
					if ms <= 100 {
						truth[`m_bucket{le="100",tag="app"}`]++
					}
				}
				client.SendJSON("app", bodies...)
			}
			// This tag is not sampled, so its series shows that the page has all the records before it.
			client.SendJSON("last", `{"ms":0}`)
			var got map[string]float64
			Eventually(t, "the page is up to date", func() bool {
				got = valuesOf(t, e.page())
				return got[`m_count{tag="last"}`] == 1
			})
			for name, exact := range truth {
				t.Logf("%s is %.0f, and truly %.0f: %+.2f%%", name, got[name], exact, 100*(got[name]/exact-1))
				if math.Abs(got[name]/exact-1) > 0.05 {
					t.Errorf("%s is not within 5%%", name)
				}
			}
		})
	}
}

func valuesOf(t *testing.T, page string) map[string]float64 {
	values := map[string]float64{}
	for _, line := range samples(page) {
		name, text, _ := strings.Cut(line, " ")
		value, err := strconv.ParseFloat(text, 64)
		Must(t, err)
		values[name] = value
	}
	return values
}
