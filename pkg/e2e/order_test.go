package e2e

import (
	"fmt"
	"testing"

	. "weir/pkg/flbtest"
)

func TestResultsAreNotTakenAgainByEarlierFilters(t *testing.T) {
	p, flb, client := startWith(t, Filter("sampling", "interval 2"), Filter("count_window", "size 2"), Filter("transaction", "group_by size"))
	client.SendJSON("app", numbered(1, 8)...)
	flb.Stop()
	wantJSON(t, p.Output().Tagged("app"), `{"n":2}`, `{"n":4}`, `{"n":6}`, `{"n":8}`)
	wantJSON(t, p.Output().Tagged("window.*"),
		`{"complete":true,"duration":0,"recs":[{"size":2,"window":[{"n":2},{"n":4}]},{"size":2,"window":[{"n":6},{"n":8}]}]}`)
}

func TestAResultOfAnIdlePipelineMeetsOnlyTheLaterFiltersOnce(t *testing.T) {
	p, flb, client := startWith(t, Filter("grep", "regex level ."), Filter("transaction", "group_by level", "timeout 200ms"),
		Filter("record_modifier", "record seen once"))
	client.SendJSON("app", `{"level":"info"}`, `{"other":1}`)
	p.Await("app", 1)
	flb.Stop()
	wantJSON(t, p.Output(), `{"complete":true,"duration":0,"recs":[{"level":"info"}],"seen":"once"}`)
}

func TestRewriteTagAfterWeirTakesItsResultsAlsoAtAStop(t *testing.T) {
	p, flb, client := startWith(t, Filter("transaction", "match app", "group_by k", "end n 2"),
		Filter("rewrite_tag", "match app", "rule $k . moved.$k false"), Filter("rewrite_tag", "match app", "rule $reason . cut.$reason false"))
	client.SendJSON("app", `{"k":"a","n":1}`)
	flb.Stop()
	wantJSON(t, p.Output().Tagged("cut.shutdown"), `{"complete":false,"reason":"shutdown","duration":0,"recs":[{"k":"a","n":1}]}`)
	wantEqual(t, "records", len(p.Output()), 1)
}

func TestAStopOrReloadDeliversThroughAChain(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Process){"stop": (*Process).Stop, "reload": (*Process).Reload} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t,
				Filter("sampling", "interval 1000000", "hash_key n", "keep n < 0", "hold 1h"),
				Filter("count_window", "size 3", "keep_input false"),
				Filter("transaction", "group_by n", "tag joined"),
				Filter("numeric_counter", "count_key duration", "pattern1 any 0", longInterval))
			client.SendJSON("app", numbered(1, 2)...)
			end(flb)
			flb.Kill()
			wantJSON(t, p.Output().Tagged("joined"),
				`{"complete":true,"duration":0,"recs":[{"n":1}]}`, `{"complete":true,"duration":0,"recs":[{"n":2}]}`)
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
