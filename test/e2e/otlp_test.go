package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

const (
	otlpInput = "[INPUT]\nname opentelemetry\nlisten 127.0.0.1\nport ${PORT}\n"
	// The hash drops failedTrace and quietTrace at any interval above 1, and passes luckyTrace at 2.
	failedTrace = "4bf92f3577b34da6a300929d0e0e4736"
	quietTrace  = "0af7651916cd43dd8400eb211c80319c"
	luckyTrace  = "5b8efff798038103d2f9b633813fc60c"
)

// otlpLine is a log record in OTLP's JSON, this many milliseconds after a fixed time.
func otlpLine(trace, severity, body string, milliseconds int64, attributes ...string) string {
	return fmt.Sprintf(`{"timeUnixNano":"%d","traceId":%q,"spanId":"00f067aa0ba902b7","severityText":%q,"body":{"stringValue":%q},"attributes":[%s]}`,
		1768467600e9+milliseconds*1e6, trace, severity, body, strings.Join(attributes, ","))
}

func otlpAttribute(key, value string) string {
	return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)
}

func postOTLP(t *testing.T, p *Pipeline, service string, lines ...string) {
	t.Helper()
	request := fmt.Sprintf(`{"resourceLogs":[{"resource":{"attributes":[%s]},"scopeLogs":[{"scope":{"name":"app"},"logRecords":[%s]}]}]}`,
		otlpAttribute("service.name", service), strings.Join(lines, ","))
	var response *http.Response
	Eventually(t, "the opentelemetry input listens", func() bool {
		response, _ = http.Post(fmt.Sprintf("http://127.0.0.1:%d/v1/logs", p.Port), "application/json", strings.NewReader(request))
		return response != nil
	})
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode/100 != 2 {
		t.Fatalf("the opentelemetry input answered %s: %s", response.Status, answer)
	}
}

func startOTLP(t *testing.T, f form, plugin string, options ...string) (*Pipeline, *Process) {
	t.Helper()
	p := newPipeline(t)
	return p, p.Classic(Service, otlpInput, f.section(plugin, options...), FileOutput).Start()
}

func TestTailSamplingKeepsAFailedOTLPTrace(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p, flb := startOTLP(t, f, "sampling", "interval 2", "hash_key trace_id", `keep severity_text == "ERROR"`, "hold 1s", "rate_key w")
		postOTLP(t, p, "shop", otlpLine(quietTrace, "INFO", "quiet", 0), otlpLine(luckyTrace, "INFO", "lucky", 0),
			otlpLine(failedTrace, "INFO", "one", 0), otlpLine(failedTrace, "INFO", "two", 8000), otlpLine(failedTrace, "ERROR", "three", 1))
		f.await(t, p, "*", 4)
		flb.Stop()
		wantJSON(t, f.results(t, p), `{"log":"one","w":1}`, `{"log":"two","w":1}`, `{"log":"three","w":1}`, `{"log":"lucky","w":2}`)
	})
}

// otlpResult is what a transaction or a window has of its members.
type otlpResult struct {
	Recs, Window []struct{ Log string }
	Offsets      []int `json:"_offsets"`
	Metadata     []struct {
		OTLP struct {
			Severity   string `json:"severity_text"`
			Trace      string `json:"trace_id"`
			Attributes map[string]string
		}
		Resource struct{ Attributes map[string]string }
	} `json:"_metadata"`
}

func TestResultsKeepWhatOTLPRecordsHad(t *testing.T) {
	t.Parallel()
	for plugin, c := range map[string]struct{ options, shown, offsets, services string }{
		"transaction": {"group_by trace_id\nend_when service.name == 'shop'\ncommon_fields trace_id service.name",
			`"trace_id":"` + failedTrace + `","service.name":"pay"`, "[0 250]", ",shop"},
		"count_window": {"key_fields trace_id\nsize 2\nkeep_input false", `"keys":{"trace_id":"` + failedTrace + `"}`, "[-250 0]", "pay,"},
	} {
		t.Run(plugin, func(t *testing.T) {
			inBothForms(t, func(t *testing.T, f form) {
				p, flb := startOTLP(t, f, plugin, c.options)
				postOTLP(t, p, "pay", otlpLine(failedTrace, "ERROR", "declined", 0, otlpAttribute("stack", "at charge()")))
				postOTLP(t, p, "shop", otlpLine(failedTrace, "INFO", "sorry", 250))
				text := f.await(t, p, "*", 1)[0].JSON
				flb.Stop()
				var got otlpResult
				Must(t, json.Unmarshal([]byte(text), &got))
				if len(got.Metadata) != 2 || !strings.Contains(text, c.shown) {
					t.Fatalf("got %s", text)
				}
				first, second := got.Metadata[0], got.Metadata[1]
				wantEqual(t, "members", fmt.Sprint(append(got.Recs, got.Window...)), "[{declined} {sorry}]")
				wantEqual(t, "offsets", fmt.Sprint(got.Offsets), c.offsets)
				wantEqual(t, "severities", first.OTLP.Severity+" "+second.OTLP.Severity, "ERROR INFO")
				wantEqual(t, "stack", first.OTLP.Attributes["stack"], "at charge()")
				wantEqual(t, "trace", second.OTLP.Trace, failedTrace)
				wantEqual(t, "services", first.Resource.Attributes["service.name"]+","+second.Resource.Attributes["service.name"], c.services)
			})
		})
	}
}

// Each request numbers its resources from 0, and held records of several requests leave in one chunk.
func TestHeldOTLPRecordsKeepTheirServiceThroughTheOTLPOutput(t *testing.T) {
	p, receiver := newPipeline(t), New(t)
	if strings.HasPrefix(p.Version(), "3.") {
		t.Skip("this opentelemetry output gives a chunk's requests the first one's resource, also without Weir")
	}
	showing := Filter("transaction", "group_by trace_id", "max_records 1", "common_fields service.name severity_text")
	receiving := receiver.Classic(Service, otlpInput, showing, FileOutput).Start()
	flb := p.Classic(Service, otlpInput, Filter("sampling", "interval 2", "hash_key trace_id", `keep severity_text == "ERROR"`, "hold 1h"),
		Output("opentelemetry", "host 127.0.0.1", fmt.Sprint("port ", receiver.Port))).Start()
	postOTLP(t, p, "shop", otlpLine(failedTrace, "INFO", "a", 0))
	postOTLP(t, p, "cart", otlpLine(failedTrace, "WARN", "b", 1))
	postOTLP(t, p, "pay", otlpLine(failedTrace, "ERROR", "c", 2))
	var got []string
	for _, result := range receiver.Await("*", 3) {
		fields := result.Fields()
		got = append(got, fmt.Sprint(fields["service.name"], " ", fields["severity_text"]))
	}
	flb.Stop()
	receiving.Stop()
	wantEqual(t, "records", strings.Join(got, ", "), "shop INFO, cart WARN, pay ERROR")
}
