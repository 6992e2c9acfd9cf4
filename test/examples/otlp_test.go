package examples

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"weir/pkg/record"
	"weir/test/flbtest"
)

// otlpLog is a log record in OTLP's JSON encoding. The last 14 digits of a trace id decide on it.
func otlpLog(lastDigit, body, severity string) string {
	return fmt.Sprintf(`{"timeUnixNano":"1768467600000000000","traceId":%q,"body":{"stringValue":%q},%s,
		"attributes":[{"key":"note","value":{"stringValue":"about %[2]s"}}]}`, "5b"+strings.Repeat(lastDigit, 30), body, severity)
}

func TestOTLPRecipe(t *testing.T) {
	const info = `"severityText":"INFO","severityNumber":9`
	logs := []string{
		otlpLog("1", "dropped", info),
		otlpLog("2", "before an error", info),
		otlpLog("2", "an error by number", `"severityNumber":17`),
		otlpLog("2", "after an error", info),
		otlpLog("3", "an error by text", `"severityText":"error"`),
		otlpLog("f", "sampled", info),
	}
	want := map[string]string{"before an error": "2 1", "an error by number": "2 1", "after an error": "2 1", "an error by text": "3 1", "sampled": "f 10"}

	e, collector, port := prepare(t, "recipes/otlp.yaml"), flbtest.New(t), flbtest.FreePort(t)
	collector.Flags = nil // it has no Weir
	collector.Classic(flbtest.Service, "[INPUT]\nname opentelemetry\nlisten 127.0.0.1\nport ${PORT}", flbtest.FileOutput).Start()
	// The output of Fluent Bit 3.2 adds no attribute to a log that has some already.
	if strings.HasPrefix(collector.Version(), "3.") {
		for body, decision := range want {
			want[body] = decision[:len("2 ")]
		}
	}
	e.replace("PORT=4318", fmt.Sprint("PORT=", port))
	e.replace("OTLP_PORT=14318", fmt.Sprint("OTLP_PORT=", collector.Port))
	e.start().AwaitStart()
	response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d/v1/logs", port), "application/json", strings.NewReader(
		`{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"pay"}}]},
		"scopeLogs":[{"scope":{"name":"cards"},"logRecords":[`+strings.Join(logs, ",")+`]}]}]}`))
	flbtest.Must(t, err)
	flbtest.Must(t, response.Body.Close())
	flbtest.Eventually(t, "the logs arrive", func() bool { return len(receivedOTLP(t, collector)) >= len(want) })
	e.Stop()

	got := map[string]string{}
	for _, log := range receivedOTLP(t, collector) {
		body := log["log"] + log["message"] // Fluent Bit 3.2 uses the second name
		got[body] = log["trace_id"][31:] + " " + log["sample_rate"]
		equal(t, "attribute and service", log["note"]+", "+log["service.name"], "about "+body+", pay")
	}
	equalByKey(t, got, want)
}

// receivedOTLP returns some fields of each log, from its body, its attributes or its resource.
func receivedOTLP(t *testing.T, collector *flbtest.Pipeline) (logs []map[string]string) {
	fields, named := new(record.Fields), map[string]*record.Field{}
	for _, name := range []string{"log", "message", "trace_id", "sample_rate", "note", "service.name"} {
		field, err := fields.Parse(name)
		flbtest.Must(t, err)
		named[name] = field
	}
	for tag, chunk := range collector.Chunks() {
		record.NewReader(fields).Records([]byte(tag), chunk, func(r *record.Record) {
			log := map[string]string{}
			for name, field := range named {
				log[name] = string(r.Get(field).TextOr(new([]byte)))
			}
			if r.BodyAt > 0 {
				logs = append(logs, log)
			}
		})
	}
	return logs
}
