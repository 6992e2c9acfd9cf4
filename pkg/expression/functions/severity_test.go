package functions_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "weir/pkg/expression/functions"
	"weir/pkg/jsonl"
	"weir/pkg/proptest"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

func recordOf(body string) *record.Record {
	return recordtest.First(new(record.Fields), recordtest.Entries(body))
}

func containerLine(line string) string {
	quoted, _ := json.Marshal(line)
	return `{"time":"2027-01-02T09:59:28Z","stream":"stderr","log":` + string(quoted) + `,"kubernetes":{"labels":{"level":"trace"},"level":"trace"}}`
}

// In each line, … stands for a message that has other levels in it.
const misleading = "request failed with error: DEBUG [warn] level=fatal"

var linesByLevel = map[Severity][]string{
	Trace: {
		`time="2027-01-02T09:59:28Z" level=trace msg="…"`, "\x1b[90m9:59AM\x1b[0m \x1b[34mTRC\x1b[0m …", "silly: …", "trce: Shop.Cart[0] …", "[09:59:28 VRB] …",
		`{"name":"x","hostname":"h","pid":1,"level":10,"msg":"…","time":"2027-01-02T09:59:28.000Z","v":0}`,
	},
	Debug: {
		"2027/01/02 09:59:28 DEBUG …", "09:59:28.123 [Error Handler-1] DEBUG com.shop.error.Handler - …", "dbug: Shop.Cart[0]\n      …",
		"Jan 02, 2027 9:59:28 AM M main\nFINE: …", "2027-01-02 09:59:28.123 UTC [7] DEBUG1:  …", "2027-01-02 09:59:28 [debug    ] … x=nan",
		"03-17 16:13:38.811  1702  2395 D WindowManager: …", `{"level":20,"time":1798883968000,"msg":"…"}`, `{"levelno": 10, "message": "…"}`,
	},
	Info: {
		`time=2027-01-02T09:59:28Z level=INFO+2 msg="…" severity=critical`, "2027/01/02 09:59:28 INFO+2 …", "1.79e+09\tinfo\tapi\tmain.go:1\t…",
		"\x1b[36mINFO\x1b[0m[0000] … \x1b[36mlevel\x1b[0m=error", `I0102 09:59:28.123456   7 main.go:1] "…" level="error"`, "INFO:shop:…",
		`{"error":"x","fields.level":"error","level":"info","msg":"…"}`, `{"level":"info","msg":"ERROR: …"}`, `{"x": NaN, "event": "…", "level": "info"}`,
		`{"level":30,"time":1798883968000,"pid":1,"hostname":"h","msg":"…"}`, "[1798883968000] INFO (42 on h): …", `{"level":"http","message":"…"}`,
		`{"@t":"2027-01-02T09:59:28Z","@mt":"…"}`, "2027-01-02 09:59:28.123 +00:00 [INF] …", "<6>Shop.Cart[0] …", "2027/01/02 09:59:28 [notice] 1#1: …",
		"2027-01-02 09:59:28.123 UTC [7] postgres@shop LOG:  …", "[http] [trace_id=abc span_id=def] INFO …", "2027-01-02 09:59:28, Info      CBS    …",
		"2027-01-02 09:59:28,623 - uvicorn.error - INFO - …", "2027年1月2日 09:59:28 INFO …",
	},
	Warn: {
		"2027-01-02 09:59:28,623 MainProcess shop WARNING …", "[2027-01-02 09:59:28,623: WARNING/MainProcess] …", "WARNING: 2027/01/02 09:59:28 main.go:1: …",
		"2027-01-02 09:59:28.123 | WARNING  | shop:run:1 - …", `event='…' level='warning'`, "2027-01-02T09:59:28.000Z [api] warn: …", "\x1b[33mwarn\x1b[39m:    …",
		`{"level":"\u001b[33mwarn\u001b[39m","message":"…"}`, `{"EventId":0,"LogLevel":"Warning","Message":"…"}`, `{"@t":"x","@mt":"…","@l":"Warning"}`,
		"2027-01-02 09:59:28.1234|WARN|Shop.Cart|…", "W20270102 09:59:28.123456 7 main.cc:1] …", `{"L":"WARN","T":"x","M":"…"}`, "[W 270102 09:59:28 web:1] …",
		`{"text":"…","record":{"level":{"name":"WARNING","no":30},"message":"…"}}`, `{"t":{"$date":"x"},"s":"W","c":"NETWORK","ctx":"conn1","msg":"…"}`,
		`{"level":40,"time":1798883968000,"msg":"…"}`, `{"level":30,"msg":"…"}`, "warning …\r\n", "2027-01-02T09:59:28Z stderr F WARN …",
	},
	Error: {
		"level=error msg=x", `09:00 app {"level":"error"}`, `ts=1 caller=a.go:1 msg="… ` + strings.Repeat("long ", 100) + `" lvl=eror`, `{"level":"error","msg":"cut`,
		"E0102 09:59:28.123456       7 main.go:1] …", "2027/01/02 09:59:28 [error] 1#1: *1 …", "[Sat Jan 02 09:59:28.1 2027] [core:error] [pid 1] …",
		"Jan 02, 2027 9:59:28 AM M main\nSEVERE: …", "fail: Shop.Cart[0]", "[09:59:28 ERR] …", "2027-01-02T09:59:28,123 \x1b[1;31mERROR\x1b[m 7 --- [main] c.s.Cart : …",
		`#033[31mERROR#033[0m …`, `\u001b[31merror\u001b[39m: …`, "Jan  2 09:59:28 host sshd[7]: error: …", "[2027-01-02 09:59:28] production.ERROR: …",
		"E, [2027-01-02T09:59:28.1 #7] ERROR -- : …", "2027-01-02 09:59:28 UTC [7] user=a,db=b ERROR:  …", `{"timestamp":"x","error_severity":"ERROR","message":"…"}`,
		`{"level":40,"msg":"…"}`, `{"log":"ERROR …\n","stream":"stdout"}`, "Error: ENOENT", "Error opening the file", "<11>1 2027-01-02T09:59:28Z host app - - - all is well",
		"<14>Jan  2 09:59:28 host app: ERROR …", "\n  ERROR …", "【ERROR】支付失败",
	},
	Fatal: {
		"F0102 09:59:28.123456 7 main.go:1] …", "2027-01-02 09:59:28,623 shop         CRITICAL …", "crit: Shop.Cart[0]", "FATA[0000] …", "9:59AM PNC …",
		"panic: runtime error: index out of range", "fatal error: all goroutines are asleep", "2027/01/02 09:59:28 [emerg] 1#1: …", `{"level":"dpanic","msg":"…"}`,
	},
	NoSeverity: {
		"", "2027/01/02 09:59:28 …", "2027/01/02 09:59:28 http: TLS handshake error from 10.0.0.1:5: EOF", "2027/01/02 09:59:28 got an ERROR response", "no ERROR found",
		`10.0.0.1 - - [02/Jan/2027:09:59:32 +0000] "GET /error?level=debug HTTP/1.1" 404 1 "-" "ERROR bot"`, "5 error lines were skipped", "retrying after error: EOF",
		"Debug port is open", "Critical section entered", "Alert sent to ann", "config: not found", "log mode: DEBUG", "battery level=3", "level=gold user=ann",
		"2027-01-02 09:59:28.123 UTC [7] STATEMENT:  select error from t", "\tat com.shop.Error.run(Error.java:1)", "2027-01-02T09:59:28Z stderr F started", "I/O is slow",
		"I am here", "E1234 is unknown", `{"msg":"…","user":{"level":"debug"}}`, `{"s":"F","l":"error","priority":1,"status":"error"}`, "支付失败 ERROR 了",
	},
}

func TestSeverityOfLines(t *testing.T) {
	var lines LineReader
	for want, written := range linesByLevel {
		for _, line := range written {
			line = strings.ReplaceAll(line, "…", misleading)
			bodies := []string{containerLine(line)}
			if json.Valid([]byte(line)) {
				bodies = append(bodies, line) // as a parser leaves it
			}
			for _, body := range bodies {
				if got := lines.Severity(recordOf(body)); got != want {
					t.Errorf("%s is %q, want %q", body, got, want)
				}
			}
		}
	}
}

func TestWhichLevelOfARecordCounts(t *testing.T) {
	var lines LineReader
	for body, want := range map[string]Severity{
		`{"log":"ERROR x","level":"info"}`: Info, `{"log":"ERROR x","level":"gold"}`: Error, `{"level":null,"Severity":"WARN"}`: Warn,
		`{"log":{"level":"error"},"message":"x"}`: Error, `{"log.level":"error"}`: Error, `{"level":400,"level_name":"ERROR"}`: Error,
		`{"level":["info","error","warn"]}`: Error, `{"log":["INFO a","WARN b"]}`: Warn, `{"player":{"level":3}}`: NoSeverity, `{"level":"e"}`: Error, `{"level":"WARN: "}`: Warn,

		`{"stream":"stderr","kubernetes":{"level":"trace"},"parsed":{"level":"warn"}}`: Warn, `{"parsed":{"level":50,"time":1,"msg":"x"}}`: Error,

		`{"level":3}`: Error, `{"level":"6"}`: Info, `{"severity":17}`: Error, `{"severity":20}`: Error, `{"severity_number":9}`: Info, `{"level":50}`: Fatal,
		`{"level":50,"pid":1,"hostname":"h"}`: Error, `{"level":-1}`: NoSeverity, `{"level":99}`: NoSeverity,

		`{"PRIORITY":"3","MESSAGE":"x"}`: Error, `{"PRIORITY":"6","MESSAGE":"level=error"}`: Error, `{"PRIORITY":"3","MESSAGE":"INFO x"}`: Info,
		`{"PRIORITY":"4","MESSAGE":"error rate is 5%"}`: Warn, `{"priority":"4","_boot_id":"b","message":"x"}`: Warn, `{"pri":"34","message":"x"}`: Fatal,
		`{"PRIORITY":"3","CONTAINER_ID_FULL":"c","MESSAGE":"on stderr"}`: NoSeverity,
	} {
		if got := lines.Severity(recordOf(body)); got != want {
			t.Errorf("%s is %q, want %q", body, got, want)
		}
	}
	for metadata, want := range map[string]Severity{
		`{"otlp":{"severity_number":17,"severity_text":"x"}}`: Error, `{"otlp":{"severity_number":0,"severity_text":"Warning"}}`: Warn,
		`{"otlp":{"attributes":{"level":"fatal"}}}`: Fatal, `{"otlp":{"attributes":{"log":"ERROR x"}}}`: Debug,
	} {
		entry := strings.TrimSuffix(recordtest.Header, "\x80") + recordtest.Pack(metadata) + recordtest.Pack(`{"message":"DEBUG x"}`)
		if got := lines.Severity(recordtest.First(new(record.Fields), entry)); got != want {
			t.Errorf("%s is %q, want %q", metadata, got, want)
		}
	}
}

func TestMessage(t *testing.T) {
	var lines LineReader
	for body, want := range map[string]string{
		`{"msg":"c","message":"b","log":"a"}`: "a", `{"body":"e","MESSAGE":"d","log":null}`: "d", `{"log":{"offset":1},"message":"b"}`: "b", `{"msg":7}`: "7",
		`{"event":"login","user":{"id":7,"roles":["a","b"]},"kubernetes":{"pod_name":"p"}}`: `event="login" user={id=7 roles=["a" "b"]}`, `{}`: "",
	} {
		if got := string(lines.Message(recordOf(body))); got != want {
			t.Errorf("the message of %s is %q, want %q", body, got, want)
		}
	}
}

func fieldsAsJSON(line string) string {
	fields := new(LineReader).AppendFields(nil, []byte(line))
	if len(fields) == 0 {
		return ""
	}
	return strings.TrimSpace(string(new(jsonl.Encoder).AppendChunk(nil, nil, append([]byte(recordtest.Header), fields...))))
}

func TestFields(t *testing.T) {
	for line, want := range map[string]string{
		`a=1 b="x \"y\" c=2\n" d= e='f g' url=/p?q=1` + "\r\n":  `{"a":"1","b":"x \"y\" c=2\n","d":"","e":"f g","url":"/p?q=1"}`,
		`09:00 [app] it's done (a=1, http.code=2) "b=3" c=f(x)`: `{"a":"1","http.code":"2","c":"f(x)"}`,
		`09:00 {main} app:{"a":1,"b":{"c":NaN}} d=2`:            `{"a":1,"b":{"c":"NaN"},"d":"2"}`,
		`a=1 body={"b": "}"} c=2`:                               `{"a":"1","body":"{\"b\": \"}\"}","c":"2"}`,
		`{"a":1,"b":{"c":2,"d":"cut e=3`:                        `{"a":1}`,
		`a=1 b="cut c=2`:                                        `{"a":"1","b":"cut c=2"}`,
		"\x1b[36mINFO\x1b[0m \x1b[36muser\x1b[0m=ann 原因=超时":     `{"user":"ann","原因":"超时"}`,
		`path="C:\dir"`:                                         `{"path":"C:\\dir"}`,

		"plain words = none": "", "": "", "{}": "",
	} {
		if got := fieldsAsJSON(line); got != want {
			t.Errorf("the fields of %q are %s, want %s", line, got, want)
		}
	}
}

func TestAnyLineCanBeRead(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"level", "=", `"`, "'", `\`, "{", "}", `{"`, `{"msg":`, `":`, "[", "]", "(", "<", "3", ">", " ", ":", ",", ".", "/", "-", "E", "ERROR",
		"info", "E0115", "\x1b[", "m", "#033[", `\u`, "é", "語", "\xff", "NaN"})
	var lines LineReader
	proptest.Check(t, func(t *rapid.T) {
		line := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		if got, want := lines.Severity(recordOf(containerLine("WARN "+line))), Warn; got != want {
			t.Fatalf("a leading level gives %q", got)
		}
		if got, fresh := lines.Severity(recordOf(containerLine(line))), new(LineReader).Severity(recordOf(containerLine(line))); got != fresh {
			t.Fatalf("a used reader gives %q, and a new one %q", got, fresh)
		}
		if fields := fieldsAsJSON(line); fields != "" && !json.Valid([]byte(fields)) {
			t.Fatalf("the fields are %s", fields)
		}
	})
}

// podRecord has about 1 KB.
func podRecord(line string) *record.Record {
	var labels []string
	for i := range 16 {
		labels = append(labels, fmt.Sprintf(`"app.kubernetes.io/label-%d":"some-value-of-the-label"`, i))
	}
	quoted, _ := json.Marshal(line)
	return recordOf(`{"time":"2027-01-02T09:59:28.123456789Z","stream":"stdout","_p":"F","log":` + string(quoted) +
		`,"kubernetes":{"pod_name":"cart-5d9c7-xkqzp","namespace_name":"shop","labels":{` + strings.Join(labels, ",") + `}}}`)
}

var podLines = map[string]string{
	"plain":  "2027-01-02 09:59:28.123 INFO [worker-7] Connection from 192.0.2.17 was closed because the pool had no workers",
	"logfmt": `level=error user=ann request_id=9f86d081884c msg="could not reach the payment service" elapsed=12.5s`,
	"json":   `{"time":"2027-01-02T09:59:28.123Z","level":"info","msg":"finished request 4711","trace_id":"9f86d081884c7d659a2feaa0c55ad015","status":200,"ms":12.5}`,
}

func BenchmarkKindOfAPodRecord(b *testing.B) {
	for name, line := range podLines {
		b.Run(name, func(b *testing.B) {
			var lines LineReader
			r := podRecord(line)
			b.ReportAllocs()
			for b.Loop() {
				lines.Severity(r)
				lines.Pattern(lines.Message(r))
			}
		})
	}
}

func TestTheKindOfARecordAllocatesNothing(t *testing.T) {
	var lines LineReader
	bodies := []string{`{"event":"login","n":[1.5]}`}
	for _, written := range linesByLevel {
		for _, line := range written {
			bodies = append(bodies, containerLine(line))
		}
	}
	for _, body := range bodies {
		r := recordOf(body)
		if allocations := testing.AllocsPerRun(5, func() { lines.Severity(r); lines.Pattern(lines.Message(r)) }); allocations != 0 {
			t.Errorf("%s allocates %v times", body, allocations)
		}
	}
}
