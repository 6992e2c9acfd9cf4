package e2e

import (
	"fmt"
	"slices"
	"testing"

	. "weir/test/flbtest"
)

func TestResultsAreNotTakenAgainByEarlierFilters(t *testing.T) {
	p, flb, client := startWith(t, Filter("sampling", "interval 2", "pick last"), Filter("count_window", "size 2"), Filter("transaction", "group_by size"))
	client.SendJSON("app", numbered(1, 8)...)
	flb.Stop()
	wantJSON(t, p.Output().Tagged("app"), `{"n":2}`, `{"n":4}`, `{"n":6}`, `{"n":8}`)
	wantJSON(t, p.Output().Tagged("window.*"),
		`{"complete":false,"reason":"shutdown","duration":0,"recs":[{"size":2,"window":[{"n":2},{"n":4}]},{"size":2,"window":[{"n":6},{"n":8}]}]}`)
}

func TestAResultOfAnIdlePipelineMeetsOnlyTheLaterFiltersOnce(t *testing.T) {
	p, flb, client := startWith(t, Filter("grep", "regex level ."), Filter("transaction", "group_by level", "timeout 200ms"),
		Filter("record_modifier", "record seen once"))
	client.SendJSON("app", `{"level":"info"}`, `{"other":1}`)
	p.Await("app", 1)
	flb.Stop()
	wantJSON(t, p.Output(), `{"complete":true,"duration":0,"recs":[{"level":"info"}],"seen":"once"}`)
}

// The results are three times what rewrite_tag's emitter takes by default.
func TestRewriteTagAfterWeirTakesAllItsResults(t *testing.T) {
	t.Parallel()
	const records = 30_000
	for name, c := range map[string]struct{ timeout, limit string }{
		"at a stop":                     {"1h", "emitter_mem_buf_limit 1M"},
		"when they are all due at once": {"2s", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("transaction", "match app", "group_by n", "marker x", "timeout "+c.timeout),
				Filter("rewrite_tag", "match app", "rule $_marker x moved false", c.limit))
			var bodies []string
			for n := range records {
				bodies = append(bodies, fmt.Sprintf(`{"n":%d,"text":"%01000d"}`, n, 0))
			}
			for part := range slices.Chunk(bodies, 2000) {
				client.SendJSON("app", part...)
			}
			if c.limit == "" {
				p.Await("*", records)
			}
			flb.Stop()
			wantEqual(t, "re-tagged", len(p.Output().Tagged("moved")), records)
			wantEqual(t, "not re-tagged", len(p.Output().Tagged("app")), 0)
		})
	}
}

func TestAStopOrReloadDeliversThroughAChain(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Process){"stop": (*Process).Stop, "reload": (*Process).Reload} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t,
				Filter("sampling", "interval 1000000", "pick last", "hash_key n", "keep n < 0", "hold 1h"),
				Filter("count_window", "size 3", "keep_input false"),
				Filter("transaction", "group_by n", "tag joined"),
				Filter("numeric_counter", "count_key duration", "pattern1 any 0", longInterval))
			client.SendJSON("app", numbered(1, 2)...)
			end(flb)
			flb.Kill()
			wantJSON(t, p.Output().Tagged("joined"),
				`{"complete":false,"reason":"shutdown","duration":0,"recs":[{"n":1}]}`, `{"complete":false,"reason":"shutdown","duration":0,"recs":[{"n":2}]}`)
			wantEqual(t, "counted", p.Output().Sum("joined_any_count"), 2)
			wantEqual(t, "records", len(p.Output()), 3)
		})
	}
}

func TestTheEndOfInputDelivers(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p := newPipeline(t)
		p.Write("in.log", "one\ntwo\n")
		flb := p.Classic(Service, "[INPUT]\nname tail\ntag app\npath in.log\nread_from_head on\nexit_on_eof on",
			f.section("transaction", "timeout document", "combined_output on", "merge1 log join", "max_duration 1h"), FileOutput).Launch()
		wantEqual(t, "exit status", flb.Wait(), 0)
		results := f.results(t, p)
		wantEqual(t, "results", len(results), 1)
		wantEqual(t, "the joined lines", fmt.Sprint(results[0].Fields()["log"]), "one\ntwo")
	})
}
