package metrics

import (
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"

	. "weir/test/flbtest"
)

// receiver takes OTLP over HTTP, decodes it with OpenTelemetry's own definitions, and keeps the last metric from each path.
type receiver struct {
	port   int
	mu     sync.Mutex
	latest map[string]*otlp.Metric
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{latest: map[string]*otlp.Metric{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the test has ended its Fluent Bit
		}
		var data otlp.MetricsData // an export request has the same fields
		if err := proto.Unmarshal(body, &data); err != nil {
			t.Errorf("this is not OTLP: %v", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, resource := range data.ResourceMetrics {
			for _, scope := range resource.ScopeMetrics {
				for _, metric := range scope.Metrics {
					r.latest[request.URL.Path] = metric
				}
			}
		}
	}))
	t.Cleanup(server.Close)
	r.port = server.Listener.Addr().(*net.TCPAddr).Port
	return r
}

func (r *receiver) section(path string) string {
	return Output("opentelemetry", "match numcount", "host 127.0.0.1", fmt.Sprint("port ", r.port), "metrics_uri "+path)
}

func (r *receiver) last(path string) *otlp.Metric {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest[path]
}

func hasExponentialHistograms(p *Pipeline) bool {
	return !strings.HasPrefix(p.Version(), "3.") && !strings.HasPrefix(p.Version(), "4.")
}

func TestExponentialHistogramsOfThreeNodesMergeIntoAP99(t *testing.T) {
	t.Parallel()
	if !hasExponentialHistograms(New(t)) {
		t.Skip("SKIPPED: this needs Fluent Bit 5.0 or later")
	}
	const records = 20_000
	collector, random := startReceiver(t), rand.New(rand.NewPCG(3, 4))
	var values []float64
	var points []*otlp.ExponentialHistogramDataPoint
	for node, draw := range []func() float64{
		func() float64 { return 0.002 * math.Exp(0.3*random.NormFloat64()) },
		func() float64 { return math.Round(50*math.Exp(2*random.NormFloat64())) / 1000 }, // some are 0
		func() float64 { return 0.1 * math.Pow(1-random.Float64(), -1/0.9) },
	} {
		p, path := New(t), fmt.Sprint("/node", node)
		p.Classic(Service, ForwardInput, counter("count_key seconds", "buckets exponential"), collector.section(path)).Start()
		var bodies []string
		sum := 0.0
		for range records {
			value := draw()
			values, bodies, sum = append(values, value), append(bodies, fmt.Sprintf(`{"seconds":%g}`, value)), sum+value
		}
		p.Dial().SendJSON("app", bodies...)
		var histogram *otlp.ExponentialHistogram
		Eventually(t, "the histogram has every record", func() bool {
			histogram = collector.last(path).GetExponentialHistogram()
			return histogram != nil && histogram.DataPoints[0].Count == records
		})
		point := histogram.DataPoints[0]
		if histogram.AggregationTemporality != otlp.AggregationTemporality_AGGREGATION_TEMPORALITY_CUMULATIVE || point.GetSum() != sum {
			t.Errorf("node %d: it is %v with the sum %v, want cumulative with %v", node, histogram.AggregationTemporality, point.GetSum(), sum)
		}
		points = append(points, point)
	}
	slices.Sort(values)
	for _, rank := range []float64{0.5, 0.9, 0.99, 0.999} {
		got, exact := mergedQuantile(points, rank), values[int(math.Ceil(rank*float64(len(values))))-1]
		t.Logf("quantile %v is %.5g, and exactly %.5g: %+.2f%%", rank, got, exact, 100*(got/exact-1))
		if math.Abs(got/exact-1) > 0.05 {
			t.Errorf("quantile %v is not within 5%%", rank)
		}
	}
}

// mergedQuantile brings the histograms to the lowest of their scales, adds them, and returns the middle of the rank's bucket.
func mergedQuantile(points []*otlp.ExponentialHistogramDataPoint, rank float64) float64 {
	scale, wanted, buckets := points[0].Scale, 0.0, map[int32]uint64{}
	for _, point := range points {
		scale = min(scale, point.Scale)
	}
	for _, point := range points {
		wanted += rank*float64(point.Count) - float64(point.ZeroCount)
		for i, count := range point.Positive.BucketCounts {
			buckets[(point.Positive.Offset+int32(i))>>(point.Scale-scale)] += count
		}
	}
	for _, index := range slices.Sorted(maps.Keys(buckets)) {
		wanted -= float64(buckets[index])
		if wanted <= 0 {
			return math.Exp2(math.Ldexp(float64(index)+0.5, -int(scale)))
		}
	}
	return math.NaN()
}

func TestOlderHostRefusesOnlyExponentialBuckets(t *testing.T) {
	t.Parallel()
	p := New(t)
	if hasExponentialHistograms(p) {
		t.Skip("SKIPPED: this needs a Fluent Bit older than 5.0")
	}
	flb := p.Classic(Service, ForwardInput, counter("count_key v", "buckets exponential"), Output("null")).Launch()
	if status := flb.Wait(); status <= 0 || !strings.Contains(flb.Log(), `option buckets "exponential": needs Fluent Bit 5.0`) {
		t.Errorf("exit status %d, want a refusal that names the option", status)
	}
}

func TestStopSendsTheLastValues(t *testing.T) {
	t.Parallel()
	p, collector := New(t), startReceiver(t)
	flb := p.Classic(Service, ForwardInput, Filter("numeric_counter", "metric_name m", "count_interval 1h"), collector.section("/v1/metrics")).Start()
	client := p.Dial()
	client.SendJSON("app", `{}`)
	Eventually(t, "the first values arrive", func() bool { return collector.last("/v1/metrics") != nil })
	client.SendJSON("app", `{}`, `{}`)
	flb.Stop()
	metric := collector.last("/v1/metrics")
	points := metric.GetSum().GetDataPoints()
	if metric.GetName() != "m_total" || len(points) != 1 || points[0].GetAsDouble() != 3 || !metric.GetSum().IsMonotonic {
		t.Errorf("got %v", metric)
	}
}
