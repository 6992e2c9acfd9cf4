package metrics

import (
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang/snappy"
	otlp "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/encoding/protowire"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

func remoteWrite(port int, options ...string) string {
	return Output("prometheus_remote_write", append(options, "match numcount", "host 127.0.0.1", fmt.Sprint("port ", port), "uri /api/v1/write")...)
}

func wantRefusal(t *testing.T, flb *Process, text string) {
	t.Helper()
	if status := flb.Wait(); status <= 0 || !strings.Contains(flb.Log(), text) {
		t.Errorf("exit status %d, want a refusal with %q", status, text)
	}
}

func TestABurstOnANewSeriesShowsInIncrease(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"scrape", "remote write", "remote write at a stop"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			p, e := New(t), newExporter(t)
			server, output, interval := startPrometheus(t, e), e.section(), "count_interval 1s"
			if way != "scrape" {
				output = remoteWrite(int(server))
			}
			if way == "remote write at a stop" {
				interval = "count_interval 1h"
			}
			flb := p.Classic(Service, ForwardInput, Filter("numeric_counter", "metric_name m", "group_by k", interval),
				Filter("numeric_counter", "metric_name h", "group_by k", "count_key v", "buckets 1", interval), output).Start()
			if way == "scrape" {
				Eventually(t, "Prometheus scrapes", func() bool { return len(server.query(t, "up", "job")) > 0 })
			}
			p.Dial().SendJSON("app", slices.Repeat([]string{`{"k":"new","v":2}`}, 15)...)
			if way == "remote write at a stop" {
				flb.Stop()
			}
			for _, name := range []string{"m_total", "h_count", `h_bucket{le="+Inf"}`} {
				Eventually(t, name+" has the burst", func() bool { return server.query(t, name, "k")["new"] == 15 })
				if got := server.query(t, "increase("+name+"[1m])", "k")["new"]; got < 15 { // it extrapolates
					t.Errorf("%s has increased by %v", name, got)
				}
			}
		})
	}
}

func TestGaugesReachPrometheus(t *testing.T) {
	program(t, "prometheus")
	p, _, e := start(t, counter("metric_type gauge", "count_key depth"), Filter("numeric_counter", "metric_name users", "distinct_key u"))
	server := startPrometheus(t, e)
	p.Dial().SendJSON("app", `{"depth":7,"u":"a"}`, `{"depth":3,"u":"b"}`, `{"u":"a"}`)
	Eventually(t, "Prometheus has both", func() bool {
		return maps.Equal(server.query(t, `{__name__=~"m|users"}`, "__name__"), map[string]float64{"m": 3, "users": 2})
	})
	promtool(t, e.page(), "check", "metrics")
}

func TestAClassicHistogramByOTLPHasEachValueInOneBucket(t *testing.T) {
	t.Parallel()
	p, r := New(t), startReceiver(t)
	histogram := counter("count_key v", "buckets 0.1 1 10")
	if p.Classic(Service, ForwardInput, histogram, r.section("/m")); !hasExponentialHistograms(p) {
		wantRefusal(t, p.Launch(), "without its temporality")
		return
	}
	p.Start()
	p.Dial().SendJSON("app", append(slices.Repeat([]string{`{"v":0.05}`}, 97), `{"v":1}`, `{"v":5}`, `{"v":50}`)...)
	var got *otlp.Histogram
	Eventually(t, "the histogram arrives", func() bool {
		got = r.last("/m").GetHistogram()
		return got != nil && got.DataPoints[0].Count == 100
	})
	if counts := got.DataPoints[0].BucketCounts; !slices.Equal(counts, []uint64{97, 1, 1, 1}) ||
		got.AggregationTemporality != otlp.AggregationTemporality_AGGREGATION_TEMPORALITY_CUMULATIVE {
		t.Errorf("got %v", got)
	}
	wantRefusal(t, New(t).Classic(Service, ForwardInput, histogram, r.section("/m"), newExporter(t).section()).Launch(), "give each its own filter")
}

func TestSeriesKeepTheirOTLPLabelsAtTheFirstOverflow(t *testing.T) {
	r := startReceiver(t)
	p, _, e := start(t, counter("group_by k", "max_keys 1"), r.section("/m"))
	p.Dial().SendJSON("app", `{"k":"a"}`, `{"k":"b"}`)
	e.await(t, `m_total{k="a"} 1`, `m_total{overflow="true"} 1`)
	Eventually(t, "both series arrive", func() bool { return len(r.last("/m").GetSum().GetDataPoints()) == 2 })
	if labels := r.last("/m").GetSum().DataPoints[0].Attributes; len(labels) != 1 || labels[0].Key != "k" {
		t.Errorf("the first series has %v", labels)
	}
}

func TestALargeOrSmallBoundIsReadableOrRefused(t *testing.T) {
	t.Parallel()
	for _, bounds := range []string{"1000 1000000", "0.00001 1", "1234567 1234568"} {
		p, e := New(t), newExporter(t)
		if p.Classic(Service, ForwardInput, counter("count_key v", "buckets "+bounds), e.section()); !hasExponentialHistograms(p) {
			wantRefusal(t, p.Launch(), "spoils the scrape")
			continue
		}
		p.Start()
		p.Dial().SendJSON("app", `{"v":1}`)
		Eventually(t, "the page has the histogram", func() bool { return strings.Contains(e.page(), "m_count 1") })
		promtool(t, e.page(), "check", "metrics")
	}
}

// strictReceiver takes remote writes, and keeps the last value of each series under its labels, in the order in which they came.
type strictReceiver struct {
	port   int
	mu     sync.Mutex
	latest map[string]float64
	faults []string // what Thanos would refuse
}

// fieldsOf returns the fields of a protobuf message that have this number, without their tags and lengths.
func fieldsOf(message []byte, wanted protowire.Number) (fields [][]byte) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		_, _, tagSize := protowire.ConsumeTag(message)
		value := message[tagSize:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if message = message[size:]; number == wanted {
			fields = append(fields, value)
		}
	}
	return fields
}

func startStrictReceiver(t *testing.T) *strictReceiver {
	r := &strictReceiver{latest: map[string]float64{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		body, _ = snappy.Decode(nil, body) // which is empty if the test has ended its Fluent Bit
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, series := range fieldsOf(body, 1) {
			var names, labels []string
			for _, label := range fieldsOf(series, 1) {
				name, value := string(fieldsOf(label, 1)[0]), string(slices.Concat(fieldsOf(label, 2)...))
				names, labels = append(names, name), append(labels, name+"="+value)
			}
			id, samples := strings.Join(labels, " "), fieldsOf(series, 2)
			if !slices.IsSorted(names) || strings.Contains(id+" ", "= ") || len(samples) != 1 {
				r.faults = append(r.faults, id)
			}
			bits, _ := protowire.ConsumeFixed64(slices.Concat(fieldsOf(samples[0], 1)...))
			r.latest[id] = math.Float64frombits(bits)
		}
	}))
	t.Cleanup(server.Close)
	r.port = server.Listener.Addr().(*net.TCPAddr).Port
	return r
}

func (r *strictReceiver) await(t *testing.T, want map[string]float64) {
	t.Helper()
	Eventually(t, fmt.Sprint("the receiver has ", want), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.faults) > 0 {
			t.Fatalf("it would refuse %q", r.faults[0])
		}
		return !slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(id string) bool { return r.latest[id] != want[id] })
	})
}

func TestRemoteWriteHasSortedLabelsAndKeepsSeriesApart(t *testing.T) {
	t.Parallel()
	p, r := New(t), startStrictReceiver(t)
	flb := p.Classic(Service, ForwardInput, counter("group_by z a", "max_keys 3"),
		Filter("numeric_counter", "metric_name h", "count_interval 300ms", "group_by z a", "count_key v", "buckets 0.5"), remoteWrite(r.port)).Start()
	p.Dial().SendJSON("app", `{"a":1,"z":12,"v":0}`, `{"a":11,"z":2,"v":1}`, `{"a":11,"z":2,"v":1}`, `{"z":112}`, `{"a":5}`)
	r.await(t, map[string]float64{
		"__name__=m_total a=1 z=12": 1, "__name__=m_total a=11 z=2": 2, "__name__=m_total z=112": 1, "__name__=m_total overflow=true": 1,
		"__name__=h_bucket a=1 le=0.5 tag=app z=12": 1, "__name__=h_bucket a=11 le=+Inf tag=app z=2": 2, "__name__=h_sum a=11 tag=app z=2": 2,
	})
	if strings.Contains(flb.Log(), "] prometheus_remote_write ") {
		t.Error("there is a warning about remote write")
	}
}

func TestWhatOnlyTheHostCanMendInRemoteWriteIsWarnedOf(t *testing.T) {
	p, flb, _ := start(t, counter("group_by a z"), remoteWrite(startStrictReceiver(t).port, "add_label node n1"))
	p.Dial().SendJSON("app", `{"a":1,"z":12}`, `{"a":11,"z":2}`)
	flb.AwaitLog("sends the labels unsorted", 1)
	flb.AwaitLog("merges series whose label values are the same when joined", 1)
}

func TestRemoteWriteCarriesManyHistograms(t *testing.T) {
	t.Parallel()
	p, r := New(t), startStrictReceiver(t)
	flb := p.Classic(Service, ForwardInput, Filter("numeric_counter", "metric_name h", "aggregate all", "count_interval 3s", "group_by route", "count_key v",
		"buckets 1 2 3 4 5 6 7 8 9 10"), remoteWrite(r.port)).Start()
	p.Dial().SendJSON("app", ot.Numbered(`{"route":%d,"v":3}`, 1, 2000)...)
	before := flb.CPU()
	r.await(t, map[string]float64{"__name__=h_bucket le=3 route=1": 1, "__name__=h_sum route=2000": 3})
	t.Logf("the zeros and the first values took %v of CPU", (flb.CPU() - before).Round(time.Millisecond))
}
