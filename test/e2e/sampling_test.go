package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func asLog(texts ...string) (bodies []string) {
	for _, text := range texts {
		body, _ := json.Marshal(map[string]string{"log": text})
		bodies = append(bodies, string(body))
	}
	return bodies
}

func TestLinesOfACycleAreAllSampled(t *testing.T) {
	p, flb, client := startWith(t, Filter("sampling", "interval 10"))
	client.SendJSON("app", slices.Repeat([]string{`{"start":1}`, `{"end":1}`}, 500)...)
	flb.Stop()
	if starts, ends := p.Output().Sum("start"), p.Output().Sum("end"); starts+ends != 100 || starts < 35 || ends < 35 {
		t.Errorf("%v start and %v end lines passed", starts, ends)
	}
}

func TestRateLimitKeepsAQuietPodsBacklog(t *testing.T) {
	p, flb, client := startWith(t, Filter("sampling", "max_rate_per_min 600"))
	for _, minutesAgo := range []int{30, 60} { // the newer file is read first
		var chunk []byte
		for second := range 1800 {
			chunk = append(chunk, Chunk(time.Now().Add(time.Duration(second-60*minutesAgo)*time.Second), `{"n":1}`)...)
		}
		client.Send("pod", chunk)
	}
	flb.Stop()
	wantEqual(t, "lines", len(p.Output()), 3600)
}

func TestRareLineIsNoRepeat(t *testing.T) {
	pairs := [][]string{
		asLog("POST /push (200)", "POST /push (400)"),
		asLog(`{"response_code":200}`, `{"response_code":503}`),
		asLog("insert failed: SQLSTATE 23514", "insert failed: SQLSTATE 42703"),
		asLog(`{"level":30,"msg":"done"}`, `{"level":50,"msg":"done"}`),
		asLog("I0115 09:00:00.000000 1 a.go:1] done", "E0115 09:00:00.000000 1 a.go:1] done"),
		asLog("event=oauth2_login", "event=oauth2_revoke"),
		asLog(`{"msg":"\u652f\u4ed8"}`, `{"msg":"\u78c1\u76d8"}`),
		asLog(`\u001b[31mINFO\u001b[0m done`, `\u001b[31mERROR\u001b[0m done`),
		asLog("#033[31mINFO#033[0m done", "#033[31mERROR#033[0m done"),
		asLog("失败，id=42，原因=超时", "失败，id=42，原因=拒绝"),
		asLog("panic: no\n\ngoroutine 7 [running]:\nexample.com/shop/cart.(*Server).Handle(0xc01)", "panic: no\n\ngoroutine 7 [running]:\nexample.com/shop/pay.(*Server).Handle(0xc01)"),
		{`{"msg":"served","status":200}`, `{"msg":"served","status":503}`},
		{`{"msg":"request ok"}`, `{"msg":"disk is full"}`},
	}
	inBothForms(t, func(t *testing.T, f form) {
		p, flb, client := startWith(t, f.section("sampling", "deduplicate 1h"))
		for i, pair := range pairs {
			client.SendJSON(fmt.Sprint("case", i), append(slices.Repeat(pair[:1], 5000), pair[1], pair[0])...)
		}
		flb.Stop()
		for i, pair := range pairs {
			with := func(body string, repeats int) string {
				return fmt.Sprintf(`%s,"repeats":%d}`, body[:len(body)-1], repeats)
			}
			wantJSON(t, f.results(t, p).Tagged(fmt.Sprint("case", i)), with(pair[0], 1), with(pair[1], 1), with(pair[0], 5000))
		}
	})
}

// The filter is that of the recipe in release 0.2.0.
func TestPatternOfAFieldThatMergeLogRemovedHidesNoLine(t *testing.T) {
	p, flb, client := startWith(t, Filter("kubernetes", "merge_log on", "keep_log off", "use_tag_for_meta on", "kube_tag_prefix kube."),
		Filter("sampling", "field1 kind pattern(log)", "sample_unit tag, kind", "interval 1", "max_rate_per_min 1"))
	client.SendJSON("kube.web-0_shop_web-"+strings.Repeat("a", 64)+".log", asLog("plain", `{"msg":"request ok"}`, `{"msg":"request ok"}`, `{"msg":"disk is full"}`)...)
	flb.Stop()
	var got []any
	for _, result := range p.Output() {
		got = append(got, result.Fields()["msg"])
	}
	wantEqual(t, "messages", fmt.Sprint(got), "[<nil> request ok disk is full]")
}

func TestKeepFindsAnErrorInAnyFormatOrWarns(t *testing.T) {
	t.Parallel()
	errors := asLog(`level=error msg=x`, `09:00 app {"level":"error"}`, `{"level":"error","ratio":NaN}`)
	others := slices.Repeat(asLog(`{"level":"info"}`, `level=info msg="no error"`), 600)
	for name, c := range map[string]struct {
		keep         string
		lines, kept  []string
		warningNames []string
	}{
		"severity": {`severity() >= "error"`, slices.Concat(errors, others), errors, nil},
		"fields":   {`fields(log).level == "error"`, slices.Concat(errors, others), errors, nil},
		"a path":   {`log.level == "error"`, slices.Concat(errors, others), errors[2:], []string{"severity()", "fields("}},
		"numbers":  {`level == "error"`, slices.Repeat([]string{`{"level":50}`}, 1200), nil, []string{"severity()"}},
		"a list":   {`status >= 500`, slices.Repeat([]string{`{"status":"502, 504"}`}, 1200), nil, []string{"numbers("}},
	} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("sampling", "interval 1000000", "keep "+c.keep))
			client.SendJSON("app", c.lines...)
			flb.Stop()
			wantJSON(t, p.Output(), c.kept...)
			if wantLogged(t, flb, c.warningNames...); c.warningNames == nil && strings.Contains(flb.Log(), "[ warn] [filter") {
				t.Error("it warned")
			}
		})
	}
}

func TestSpellingsOfAnIDAgree(t *testing.T) {
	p, flb, client := startWith(t, Filter("sampling", "interval 10", "hash_key id"))
	random := rand.New(rand.NewPCG(1, 2))
	var bodies []string
	for n := range 2000 {
		short, long := fmt.Sprintf("%016x", random.Uint64()), fmt.Sprintf("0%011x4%03x%016x", random.Uint64()>>20, random.IntN(1<<12), random.Uint64())
		for _, id := range []string{short, strings.ToUpper(short), strings.Repeat("0", 16) + short} {
			bodies = append(bodies, fmt.Sprintf(`{"id":%q,"request":%d}`, id, 2*n))
		}
		for _, id := range []string{long, long[1:], long[:8] + "-" + long[8:12] + "-" + long[12:16] + "-" + long[16:20] + "-" + long[20:]} {
			bodies = append(bodies, fmt.Sprintf(`{"id":%q,"request":%d}`, id, 2*n+1))
		}
	}
	client.SendJSON("app", bodies...)
	flb.Stop()
	lines := map[any]int{}
	for _, result := range p.Output() {
		lines[result.Fields()["request"]]++
	}
	if len(lines) < 330 || len(lines) > 470 || len(p.Output()) != 3*len(lines) {
		t.Errorf("%d lines of %d requests passed", len(p.Output()), len(lines))
	}
}
