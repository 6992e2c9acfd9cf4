package bench

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/proto"

	"weir/pkg/operator/operatortest"
)

const (
	// roundRecords is how many events there are. A load repeats them, and a round leaves no group open.
	roundRecords = 10_000
	pods         = 50
	// roundMark starts each trace id. A load puts the round's number in its place.
	roundMark = "feedc0de"
)

// event is one line of a web shop's log.
type event struct {
	pod, status, bytes                   int
	ms                                   float64
	at                                   time.Time
	trace, phase, level, client, message string
}

// events has requests of five lines, of which 1,000 are open at a time and 2% fail. There are 2,000 clients.
var events = sync.OnceValue(func() (all []event) {
	const open = 1000
	random, began := rand.New(rand.NewPCG(1, 2)), time.Now()
	phases := []string{"start", "step", "step", "step", "end"}
	messages := []string{
		"accepted request %d from 10.0.3.%d over HTTP/2",
		"loaded session of user %d from the cache in %dms",
		"query SELECT * FROM items WHERE shop = %d returned %d rows",
		"rendered /shop/items/%d/reviews with %d entries",
		"finished request %d after %d retries, connection kept open",
	}
	for n := range roundRecords {
		step, request := n/open%len(phases), n/(open*len(phases))*open+n%open
		e := event{
			pod: request % open * pods / open, status: []int{200, 200, 200, 304, 404}[random.IntN(5)],
			bytes: random.IntN(1 << random.IntN(25)), ms: random.ExpFloat64() * 100, at: began.Add(time.Duration(n) * time.Millisecond),
			trace: fmt.Sprintf("%s%08x%016x", roundMark, request, uint64(request+1)*0x9e3779b97f4a7c15),
			phase: phases[step], level: "info", client: fmt.Sprintf("10.0.%d.%d", request/256, request%256),
			message: fmt.Sprintf(messages[step], random.IntN(1e6), random.IntN(200)),
		}
		if e.phase == "end" && request%50 == 0 {
			e.status, e.level, e.message = 504, "error", fmt.Sprintf("upstream Timeout after %d ms, giving up", random.IntN(9000))
		}
		all = append(all, e)
	}
	return all
})

// object is the members of a JSON object, with each value as JSON.
type object map[string]string

// in returns the object as JSON, with its keys in the order that the seed gives.
func (o object) in(order int) string {
	keys := slices.Sorted(maps.Keys(o))
	rand.New(rand.NewPCG(uint64(order), 0)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for i, key := range keys {
		keys[i] = strconv.Quote(key) + ":" + o[key]
	}
	return "{" + strings.Join(keys, ",") + "}"
}

func quoted(format string, values ...any) string {
	return strconv.Quote(fmt.Sprintf(format, values...))
}

func (e event) podName() string { return fmt.Sprintf("shop-7d9c6b5f4-%05d", e.pod) }

// own is what the application writes.
func (e event) own() object {
	return object{
		"time": strconv.Quote(e.at.UTC().Format("2006-01-02T15:04:05.000Z")), "level": strconv.Quote(e.level), "trace_id": strconv.Quote(e.trace),
		"phase": strconv.Quote(e.phase), "client": strconv.Quote(e.client), "message": strconv.Quote(e.message), "method": `"GET"`,
		"status": fmt.Sprint(e.status), "bytes": fmt.Sprint(e.bytes), "ms": fmt.Sprintf("%.3f", e.ms),
	}
}

// ownAsText is own as a regex parser leaves it, with the numbers as text.
func (e event) ownAsText() object {
	own := e.own()
	for _, number := range []string{"status", "bytes", "ms"} {
		own[number] = strconv.Quote(own[number])
	}
	return own
}

const (
	podLabels      = `{"app":"shop","pod-template-hash":"7d9c6b5f4","app.kubernetes.io/version":"1.14.2","team":"checkout"}`
	podAnnotations = `{"prometheus.io/scrape":"true","prometheus.io/port":"9090","kubectl.kubernetes.io/restartedAt":"2026-02-27T09:14:02Z",` +
		`"checksum/config":"5d41402abc4b2a76b9719d911017c5925d41402abc4b2a76b9719d911017c592"}`
	podNode = `"ip-10-0-3-17.eu-west-1.compute.internal"`
)

// onKubernetes is the record that the kubernetes filter makes of a line, without the line.
func (e event) onKubernetes(order int) object {
	return object{"stream": `"stdout"`, "_p": `"F"`, "kubernetes": object{
		"pod_name": strconv.Quote(e.podName()), "namespace_name": `"shop"`, "pod_id": quoted("0f6c1d3e-52a1-4c1b-9d55-%012d", e.pod),
		"labels": podLabels, "annotations": podAnnotations, "host": podNode, "pod_ip": quoted("10.0.3.%d", e.pod),
		"container_name": `"shop"`, "docker_id": quoted("%064d", e.pod), "container_image": `"registry.example/shop:1.14.2"`,
		"container_hash": quoted("registry.example/shop@sha256:%064d", e.pod),
	}.in(order)}
}

// shape is a way to write events. Uses name their fields as nested records have them.
type shape struct {
	name   string
	fields *strings.Replacer
	// json is nil for OTLP. n is the event's number.
	json func(e event, n int) string
}

// In all shapes but mixed, each pod has its own order of keys.
var (
	flat = shape{"flat", strings.NewReplacer("log.", "", "kubernetes.", ""), func(e event, _ int) string {
		record := e.own()
		record["pod_name"], record["namespace_name"] = strconv.Quote(e.podName()), `"shop"`
		return record.in(e.pod)
	}}
	nested = shape{"nested", strings.NewReplacer(), func(e event, _ int) string { return withMap(e, e.pod) }}
	// unparsed has the application's JSON as text.
	unparsed = shape{"unparsed", strings.NewReplacer(), func(e event, _ int) string { return withText(e, e.pod) }}
	// mixed has a map, JSON text or dotted keys, in another order in each record.
	mixed = shape{"mixed", strings.NewReplacer(), func(e event, n int) string {
		return []func(event, int) string{withMap, withText, withDottedKeys}[rand.New(rand.NewPCG(uint64(n), 1)).IntN(3)](e, n)
	}}
	otlp = shape{"otlp", strings.NewReplacer("log.message", "log", "log.level", "severity_text", "log.", "",
		"kubernetes.pod_name", "k8s.pod.name", "kubernetes.namespace_name", "k8s.namespace.name"), nil}

	shapes = []shape{flat, nested, unparsed, mixed, otlp}
)

func withMap(e event, order int) string {
	record := e.onKubernetes(order)
	record["log"] = e.ownAsText().in(order)
	return record.in(order)
}

func withText(e event, order int) string {
	record := e.onKubernetes(order)
	record["log"] = strconv.Quote(e.own().in(order))
	return record.in(order)
}

func withDottedKeys(e event, order int) string {
	record := e.onKubernetes(order)
	for key, value := range e.ownAsText() {
		record["log."+key] = value
	}
	return record.in(order)
}

func (s shape) lines() (lines []string) {
	for n, e := range events() {
		lines = append(lines, s.json(e, n))
	}
	return lines
}

// batches returns the events as msgpack chunks, or as OTLP requests.
func (s shape) batches(size int) (batches [][]byte) {
	if s.json == nil {
		for some := range slices.Chunk(events(), size) {
			batches = append(batches, otlpRequest(some))
		}
		return batches
	}
	for lines := range slices.Chunk(s.lines(), size) {
		batches = append(batches, operatortest.Chunk(0, lines...))
	}
	return batches
}

func otlpRequest(some []event) []byte {
	text := func(value string) *common.AnyValue {
		return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: value}}
	}
	whole := func(value int) *common.AnyValue {
		return &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: int64(value)}}
	}
	var request logs.LogsData
	var scope *logs.ScopeLogs
	for i, e := range some {
		if i == 0 || e.pod != some[i-1].pod {
			scope = &logs.ScopeLogs{Scope: &common.InstrumentationScope{Name: "shop"}}
			request.ResourceLogs = append(request.ResourceLogs, &logs.ResourceLogs{ScopeLogs: []*logs.ScopeLogs{scope}, Resource: &resource.Resource{
				Attributes: []*common.KeyValue{
					{Key: "service.name", Value: text("shop")}, {Key: "service.version", Value: text("1.14.2")},
					{Key: "k8s.namespace.name", Value: text("shop")}, {Key: "k8s.pod.name", Value: text(e.podName())},
				}}})
		}
		trace, _ := hex.DecodeString(e.trace) // it is hex
		scope.LogRecords = append(scope.LogRecords, &logs.LogRecord{
			TimeUnixNano: uint64(e.at.UnixNano()), TraceId: trace, SpanId: trace[8:], SeverityText: e.level, Body: text(e.message),
			Attributes: []*common.KeyValue{
				{Key: "phase", Value: text(e.phase)}, {Key: "client", Value: text(e.client)}, {Key: "method", Value: text("GET")},
				{Key: "status", Value: whole(e.status)}, {Key: "bytes", Value: whole(e.bytes)},
				{Key: "time", Value: text(e.at.UTC().Format(time.RFC3339Nano))},
				{Key: "ms", Value: &common.AnyValue{Value: &common.AnyValue_DoubleValue{DoubleValue: e.ms}}},
			},
		})
	}
	packed, _ := proto.Marshal(&request) // all its text is UTF-8
	return packed
}
