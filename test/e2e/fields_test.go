package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"weir/pkg/record"
	"weir/pkg/record/eventtime"
	. "weir/test/flbtest"
)

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}

// startParsing starts Fluent Bit with its own parsers, and no Weir.
func startParsing(p *Pipeline, parsers string, filters ...string) (*Process, *Client) {
	p.Write("parsers.conf", parsers)
	flb := p.Classic(Service+"parsers_file parsers.conf\n", ForwardInput, strings.Join(filters, "\n"), FileOutput).Start()
	return flb, p.Dial()
}

func parserFilter(match, parser string) string {
	return fmt.Sprintf("[FILTER]\nname parser\nmatch %s\nkey_name log\nparser %s\nreserve_data on\npreserve_key on\n", match, parser)
}

// spelled gives a value's kinds and texts, whatever the widths of its encoding.
func spelled(v record.Value) string {
	if !v.IsContainer() {
		return fmt.Sprintf("%d%q", v.Kind(), v.AppendText(nil))
	}
	var parts []string
	for item := range v.Items() {
		parts = append(parts, spelled(item))
	}
	for key, value := range v.Pairs() {
		parts = append(parts, spelled(key)+":"+spelled(value))
	}
	return fmt.Sprint(v.Kind(), parts)
}

func TestJSONTextGivesWhatFluentBitsParserGives(t *testing.T) {
	p := newPipeline(t)
	var lines []string
	for _, value := range []string{
		`"plain"`, `""`, `"\"\\\/\b\f\n\r\t"`, `"\u00e9\u20AC\u0041"`, `"é😀"`, `"ends in \\"`, `"` + strings.Repeat(`long \"`, 9000) + `"`,
		`0`, `-7`, `1.0`, `-1.25e-3`, `9007199254740993`, `-9223372036854775808`, `true`, `false`, `null`,
		`[]`, `{}`, `[1, "a", null, {"b": [true]}]`, `{"a\n": {"b": "}"}}`,
	} {
		lines = append(lines, `{"v":`+value+`}`, ` { "w" : `+value+` , "v" : `+value+", \"x\":{\"v\":1} }\r\n")
	}
	lines = append(lines, `{"v":1,"v":2}`, `{"\u0076":1}`, `{"V":1}`, `{"v":1`, `{"v":"cut`, `[{"v":1}]`, `v=1`, `text {"v":1}`, `{"v":1}{"v":2}`)
	if strings.HasPrefix(p.Version(), "5.") { // 3.2 misreads the first two, and versions differ on broken JSON
		for _, value := range []string{
			`"\ud83d\ude00"`, `1E3`, `"\ud83d"`, `"\ude00x"`, `"\ud83d\u0041"`, `"\u0000a"`, `"\x"`, `"\u12"`, "\"a\tb\"", "\"a\nb\"", "\"\x1b[0m\"", `-0`, `-0.0`, `18446744073709551615`,
			`18446744073709551616`, `-9223372036854775809`, `1e999`, `1e`, `01`, `1.`, `.5`, `+1`, `-`, `True`, `nul`, `'a'`, `[1,]`, `[1 2]`, `1,`, `{"a"}`, ``,
		} {
			lines = append(lines, `{"v":`+value+`}`, `{"w":`+value+`,"v":1}`)
		}
		lines = append(lines, `{"v":1} trailing`, `{"v":1},`, `{"v":1} 2`, `{v:1}`, "\ufeff{\"v\":1}")
	}
	flb, client := startParsing(p, "[PARSER]\n  name json\n  format json\n", parserFilter("*", "json"))
	for _, line := range lines {
		client.SendJSON("app", `{"log":`+quoteJSON(line)+`}`)
	}
	results := p.Await("app", len(lines))
	flb.Stop()
	var fields record.Fields
	ours, _ := fields.Parse("log.v")
	theirs, _ := fields.Parse("v")
	for i, result := range results {
		r := fields.Open(&result.Entry)
		if got, want := spelled(r.Get(ours)), spelled(r.Get(theirs)); got != want {
			t.Errorf("%.80q gives %.80s, and Fluent Bit %.80s", lines[i], got, want)
		}
	}
}

func TestTimeFormatReadsWhatFluentBitsParserReads(t *testing.T) {
	p := newPipeline(t)
	type rule struct{ format, zone string }
	today := time.Now().UTC()
	texts := map[rule][]string{
		{"%d/%b/%Y:%H:%M:%S %z", ""}: {"14/Nov/2023:23:13:20 +0100", "4/november/2023:03:03:02 -05:30", "14/Nov/2023:23:13:20 +01", "14/Nov/2023:23:13:20 GMT",
			"14/Nov/2023:23:13:20 UTC", "14/Nov/2023:23:13:20 Z", "14/Nov/2023:23:13:20 PDT", "14/Nov/2023:23:13:20+0100]", "14/Nov/2023:23:13:20", "-"},
		{"%Y-%m-%dT%H:%M:%S.%L", ""}: {"2023-11-14T22:13:20.123Z", "2023-11-14T22:13:20.5", "2023-11-14T22:13:20.123456789+02:00", "2023-11-14T22:13:20Z",
			"2023-02-30T22:13:20.1", "2016-12-31T23:59:60.0", "2023-13-14T22:13:20.1", "2023-11-14T24:13:20.1"},
		{"%Y-%m-%dT%H:%M:%S.%L%z", ""}:    {"2023-11-14T22:13:20.123456789Z", "2023-11-14T22:13:20.12-08:00"},
		{"%Y-%m-%d %H:%M:%S,%L", "-0700"}: {"2023-11-14 22:13:20,123", "2023-1-4   2:3:4,5 INFO"},
		{"%Y-%m-%dT%H:%M:%SZ", "+0200"}:   {"2023-11-14T22:13:20Z"},
		{"%F %T %z", "+0200"}:             {"2023-11-14 22:13:20 -0100"},
		{"%a %b %e %T %Y", ""}:            {"Tue Nov 14 22:13:20 2023", "saturday Nov  4 22:13:20 2023"},
		{"%D %r", ""}:                     {"11/14/23 10:13:20 PM", "11/14/99 12:13:20 am", "11/14/68 12:00:00 PM"},
		{"%y%m%d %H%M%S", ""}:             {"231114 221320", "081109 203615"},
		{"%Y.%j %R", ""}:                  {"2024.366 22:13"},
		{"%s", ""}:                        {"1700000000"},
		{"%s.%L", ""}:                     {"1700000000.25"},
		{"%b %d %H:%M:%S", ""}:            {today.Format(time.Stamp)},
		{"%F %T %Z", ""}:                  {"2023-07-14 12:00:00 UTC", "2023-07-14 12:00:00 GMT"},
	}
	if strings.HasPrefix(p.Version(), "5.") { // older ones know fewer zones
		for name := range strings.FieldsSeq("CEST cet EST EDT CST CDT MST MDT PST PDT AKST AKDT HST HADT AST ADT NST NDT WET WEST EET EEST MSK ART BRT " +
			"BRST CLT CLST AEST AEDT ACST ACDT AWST NZST NZDT JST KST SGT IST GST ICT WIB WITA WIT MYT BDT NPT WAT CAT EAT SAST UT XYZ " +
			"A B C D E F G H I J K L M N O P Q R S T U V W X Y Z") {
			texts[rule{"%F %T %Z", ""}] = append(texts[rule{"%F %T %Z", ""}], "2023-07-14 12:00:00 "+name)
		}
	}
	var parsers string
	var filters []string
	var rules []rule
	for r := range texts {
		name := fmt.Sprint("rule", len(rules))
		parsers += fmt.Sprintf("[PARSER]\n  name %s\n  format regex\n  regex ^(?<at>.+)$\n  time_key at\n  time_format %s\n", name, r.format)
		if r.zone != "" {
			parsers += "  time_offset " + r.zone + "\n"
		}
		filters, rules = append(filters, parserFilter(name, name)), append(rules, r)
	}
	flb, client := startParsing(p, parsers, filters...)
	for i, r := range rules {
		for _, text := range texts[r] {
			client.Send(fmt.Sprint("rule", i), Chunk(time.Unix(1000, 0), `{"log":`+quoteJSON(text)+`}`)) // which stays if the text is refused
		}
	}
	for i, r := range rules {
		format, err := eventtime.ParseFormat(r.format)
		Must(t, err)
		zone, err := eventtime.ParseZone(r.zone)
		Must(t, err)
		var fields record.Fields
		log, _ := fields.Parse("log")
		reader := eventtime.NewReader(log, format, zone)
		for _, result := range p.Await(fmt.Sprint("rule", i), len(texts[r])) {
			at, invalid := reader.Read(fields.Open(&result.Entry), today.UnixNano())
			refused := result.Time.Unix() == 1000
			if (invalid != nil) != refused || result.Time.Sub(time.Unix(0, at)).Abs() > time.Microsecond {
				t.Errorf("%s as %v is %v (%v), and to Fluent Bit %v", result.JSON, r, time.Unix(0, at).UTC(), invalid, result.Time.UTC())
			}
		}
	}
	flb.Stop()
}

func TestOpenTelemetryFieldsAreFound(t *testing.T) {
	p := newPipeline(t)
	input := "[INPUT]\nname opentelemetry\nlisten 127.0.0.1\nport ${PORT}\n"
	sampler := Filter("sampling", "interval 1000000", "hash_key trace_id", `keep severity_text == "ERROR"`, "hold 1h")
	counter := Filter("numeric_counter", "count_key http.status", "summary true", "group_by service.name trace_id", "aggregate all", "count_interval 1d")
	flb := p.Classic(Service, input, sampler, counter, FileOutput).Start()
	const trace = "5b8efff798038103d269b633813fc60c"
	var logs []string
	for _, severity := range []string{"INFO", "INFO", "ERROR"} {
		logs = append(logs, fmt.Sprintf(`{"timeUnixNano":"%d","severityText":%q,"traceId":%q,"body":{"stringValue":%[2]q},`+
			`"attributes":[{"key":"http.status","value":{"intValue":"100"}}]}`, time.Now().UnixNano(), severity, trace))
	}
	request := `{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"pay"}}]},` +
		`"scopeLogs":[{"scope":{"name":"lib"},"logRecords":[` + strings.Join(logs, ",") + `]}]}]}`
	response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d/v1/logs", p.Port), "application/json", bytes.NewBufferString(request))
	Must(t, err)
	Must(t, response.Body.Close())
	p.Await("v1_logs", 3)
	flb.Stop()
	counts := p.Output().Tagged("numcount")
	wantEqual(t, "sum", counts.Sum("sum"), 300)
	wantEqual(t, "group", fmt.Sprint(counts[0].Fields()["service.name"], " ", counts[0].Fields()["trace_id"]), "pay "+trace)
}

func TestOptionsAsPeopleTypeThemInTheClassicFormat(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p, flb, client := startWith(t, f.section("transaction",
			`condition $TAG[0] == "web" AND error != null # only failures`, `field1 id $.user.name ?? log.user`, `group_by $TAG[1], id`,
			`end log.event /^END$/i`, `tag "$TAG.done"`, `common_fields id`, `having "len(recs) > 1"`, `stats_dir "my stats"`,
			`stats_metric1 failed stauts >= 500`))
		client.SendJSON("web.shop", `{"error":1,"status":1,"user":{"name":"ann"}}`, `{"error":1,"log":"{\"user\":\"bob\",\"event\":\"end\"}"}`,
			`{"error":1,"log":"{\"user\":\"ann\",\"event\":\"end\"}"}`)
		flb.Stop()
		results := f.results(t, p)
		if len(results) != 1 || results[0].Tag != "web.shop.done" || results[0].Fields()["id"] != "ann" || results[0].Fields()["complete"] != true {
			t.Errorf("got %+v", results)
		}
		wantEqual(t, "warnings", strings.Count(flb.Log(), `no record has had the field "stauts"; the nearest name that records have had is "status"`), 1)
		read(t, p.Path("my stats/transaction_0.failed.csv"))
	})
}

func TestAYAMLListItemIsOneField(t *testing.T) {
	p := newPipeline(t)
	flb := p.YAML(`
service: {flush: 0.2}
pipeline:
  inputs:
    - {name: forward, listen: 127.0.0.1, port: "${PORT}"}
  filters:
    - name: count_window
      match: "*"
      size: 2
      keep_input: false
      key_fields: ["a b", $.source.ip, $.destination.ip]
  outputs:
    - {name: file, match: "*", path: out, format: msgpack}
`).Start()
	const body = `{"a b":1,"source":{"ip":"s"},"destination":{"ip":"d"}}`
	p.Dial().SendJSON("app", body, body)
	got := p.Await("app", 1)[0].Fields()["keys"]
	flb.Stop()
	wantEqual(t, "keys", fmt.Sprint(got), "map[a b:1 destination_ip:d source_ip:s]")
}
