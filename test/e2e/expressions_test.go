package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

func TestARecordOverAnExpressionsLimitPasses(t *testing.T) {
	t.Parallel()
	const (
		tooMuchWork   = `any(1..n, let x = #; any(1..n, let y = #; any(1..n, # + x + y < 0)))`
		tooMuchMemory = `reduce(1..n, #acc + #acc, "x")`
		small, large  = `{"id":1,"n":2}`, `{"id":2,"n":2000}`
	)
	for name, c := range map[string]struct {
		plugin  string
		options []string
		limit   string
	}{
		"keep":           {"sampling", []string{"interval 1000", "keep " + tooMuchWork}, "20 million steps"},
		"keep with hold": {"sampling", []string{"interval 1000000", "hash_key id", "hold 1h", "keep " + tooMuchMemory + ` == ""`}, "16 MB"},
		"condition":      {"sampling", []string{"interval 1000", "condition " + tooMuchMemory + ` != ""`}, "16 MB"},
		"computed unit":  {"sampling", []string{"interval 1000", "field1 long " + tooMuchMemory, "sample_unit long"}, "16 MB"},
		"computed group": {"numeric_counter", []string{"count_key n", "summary true", "field1 long " + tooMuchMemory, "group_by long", "keep_input false"}, "16 MB"},
		"start_when":     {"transaction", []string{"group_by id", "start_when " + tooMuchMemory + ` != ""`}, "16 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t, Filter(c.plugin, c.options...))
			client.SendJSON("app", small, large, `{"id":3,"n":2}`)
			flb.AwaitLog("is over its limit of "+c.limit, 1)
			wantJSON(t, p.Await("app", 1), large) // before the stop, at which all that is held passes
			flb.Stop()
		})
	}
	t.Run("having", func(t *testing.T) {
		p, flb, client := startWith(t, Filter("transaction", "group_by id", "common_fields n", "end_when true", "having "+tooMuchWork))
		client.SendJSON("app", small, large, small)
		flb.AwaitLog("is over its limit of 20 million steps", 1)
		flb.Stop()
		wantEqual(t, "results", len(p.Output()), 1)
		wantEqual(t, "n", p.Output().Sum("n"), 2000)
	})
}

func TestWrongExpressionsStopTheStart(t *testing.T) {
	t.Parallel()
	for want, options := range map[string][]string{
		`"warn" is not true or false`: {`keep level == ("warn" or "error")`},
		`"wran" is not a severity`:    {"field1 sev severity()", `keep sev >= "wran"`},
	} {
		t.Run(want, func(t *testing.T) {
			wantRefusal(t, configure(newPipeline(t), Filter("sampling", append(options, "interval 2")...)).Launch(), strings.Split(want, `"`)...)
		})
	}
}

func TestEachWarningOfAnExpressionIsLogged(t *testing.T) {
	_, flb, _ := startWith(t, Filter("sampling", "interval 2", `keep took > "1s" && level in "a,b"`))
	flb.Stop()
	wantLogged(t, flb, "is compared as text", "matches only that whole text")
}

func containerLines(lines ...string) (bodies []string) {
	for _, line := range lines {
		bodies = append(bodies, `{"stream":"stderr","log":`+quoteJSON(line)+`}`)
	}
	return bodies
}

func TestKeepFindsErrorsInAnyFormat(t *testing.T) {
	t.Parallel()
	besideNaN := containerLines(`{"ratio":NaN,"level":"error"}`)
	inFields := append(containerLines(`level=error msg=x`, `09:00 app {"level":"error"}`), besideNaN...)
	all := append(containerLines(`E0115 10:00:00.000000 1 a.go:1] x`, `{"level":50,"time":1,"msg":"x"}`, `2027-01-15 10:00:00 FATAL x`), inFields...)
	others := containerLines(`level=info msg="an error"`, `I0115 10:00:00.000000 1 a.go:1] error`, `{"level":30,"time":1,"msg":"x"}`, "plain")
	for keep, want := range map[string][]string{
		`log.level == "error"`: besideNaN, `fields(log).level == "error"`: inFields, `severity() >= "warn"`: all, `sev > "warn"`: all,
	} {
		t.Run(keep, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("sampling", "interval 1000000", "field1 sev severity()", "keep "+keep))
			client.SendJSON("app", append(others[:len(others):len(others)], all...)...)
			flb.Stop()
			wantJSON(t, p.Output(), want...)
		})
	}
}

func TestSeverityOfOpenTelemetryRecords(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic(Service, "[INPUT]\nname opentelemetry\nlisten 127.0.0.1\nport ${PORT}\n",
		Filter("numeric_counter", "field1 sev severity()", "field2 one 1", "count_key one", "summary true", "aggregate all", "group_by sev", longInterval),
		FileOutput).Start()
	logs := `{"severityNumber":17,"body":{"stringValue":"INFO x"}},{"severityText":"Warning","body":{"stringValue":"x"}},{"body":{"stringValue":"DEBUG x"}}`
	response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d/v1/logs", p.Port), "application/json",
		strings.NewReader(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[`+logs+`]}]}]}`))
	Must(t, err)
	Must(t, response.Body.Close())
	p.Await("v1_logs", 3)
	flb.Stop()
	var got []string
	for _, result := range p.Output().Tagged("numcount").Sorted() {
		got = append(got, fmt.Sprint(result.Fields()["sev"]))
	}
	wantEqual(t, "severities", strings.Join(got, " "), "debug error warn")
}

func TestPatternKeepsKindsApartInAnySpelling(t *testing.T) {
	panicIn := func(folder string) string {
		return "panic: nil map\n\ngoroutine 7 [running]:\nexample.com/shop/" + folder + ".(*Server).Handle(0xc000123)\n\t/app/server.go:42 +0x1d"
	}
	kinds := append(containerLines(panicIn("cart"), panicIn("pay"), `{"msg":"\u652f\u4ed8"}`, `{"msg":"\u78c1\u76d8"}`, `\u001b[31mERROR x`, `\u001b[31mWARN x`,
		`#033[31mFATAL x`, `#033[31mINFO x`, "失败，id=42，原因=超时", "失败，id=42，原因=拒绝"), `{"msg":"disk is full"}`, `{"msg":"request ok"}`, `{"event":"login"}`, `{"event":"logout"}`)
	p, flb, client := startWith(t, Filter("sampling", "field1 kind pattern()", "sample_unit kind", "interval 1", "max_rate_per_min 1"))
	client.SendJSON("app", kinds...)
	client.SendJSON("app", kinds...)
	flb.Stop()
	wantEqual(t, "records", len(p.Output()), len(kinds))
	for i, result := range p.Output() {
		wantEqual(t, "a record", fmt.Sprint(result.Fields()), fmt.Sprint(Result{JSON: kinds[i]}.Fields()))
	}
}
