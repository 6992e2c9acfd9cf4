package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func TestCountsResumeAfterARestart(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		counter := []string{"count_key n", "pattern1 any 0", "store_file state/counts", longInterval}
		p, flb, client := startWith(t, f.section("numeric_counter", counter...))
		client.SendJSON("a", numbered(1, 2)...)
		flb.Stop()
		flb = p.Start()
		client = p.Dial()
		client.SendJSON("a", `{"n":1}`)
		client.SendJSON("b", `{"n":1}`)
		flb.Stop()
		wantEqual(t, "results so far", len(f.results(t, p).Tagged("numcount")), 0)
		info, err := os.Stat(p.Path("state/counts"))
		Must(t, err)
		wantEqual(t, "mode", info.Mode(), 0o600)

		// Other ranges count differently, so the saved counts are delivered.
		configure(p, f.section("numeric_counter", append(counter, "summary on")...)).Start()
		results := f.await(t, p, "numcount", 1)
		wantEqual(t, "a", results.Sum("a_any_count"), 3)
		wantEqual(t, "b", results.Sum("b_any_count"), 1)
	})
}

func TestInstancesKeepTheirOwnState(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p, flb, client := startWith(t,
			f.section("count_window", "match a", "size 2", "keep_input off", "store_file a.state"),
			f.section("count_window", "match b", "size 3", "keep_input off", "store_file b.state"))
		client.SendJSON("a", `{"a":1}`)
		client.SendJSON("b", `{"b":1}`)
		flb.Reload()
		p.Dial().SendJSON("b", `{"b":2}`)
		flb.Stop()
		flb, client = p.Start(), p.Dial()
		client.SendJSON("a", `{"a":2}`)
		client.SendJSON("b", `{"b":3}`)
		flb.Stop()
		wantJSON(t, f.results(t, p).Sorted(), `{"size":2,"window":[{"a":1},{"a":2}]}`, `{"size":3,"window":[{"b":1},{"b":2},{"b":3}]}`)
	})
}

func TestASecondFluentBitWaitsForTheStoreFile(t *testing.T) {
	old, first, client := startWith(t, Filter("count_window", "size 2", "keep_input off", "store_file state"))
	client.SendJSON("app", `{"n":1}`)
	successor := New(t)
	second := configure(successor, Filter("count_window", "size 2", "keep_input off", "store_file "+old.Path("state"))).Launch()
	second.AwaitLog("is locked; waiting up to 30s", 1)
	first.Stop()
	second.AwaitStart()
	successor.Dial().SendJSON("app", `{"n":2}`)
	wantJSON(t, successor.Await("app", 1), `{"size":2,"window":[{"n":1},{"n":2}]}`)
}

func TestADamagedStoreFileIsSetAside(t *testing.T) {
	p := newPipeline(t)
	p.Write("state", "WEIR\x00\x00\x00\x01 and then nonsense")
	flb := configure(p, Filter("sampling", "interval 2", "store_file state")).Start()
	p.Dial().SendJSON("app", numbered(1, 2)...)
	flb.Stop()
	wantJSON(t, p.Output(), `{"n":2}`)
	wantLogged(t, flb, "it is damaged", `it is now "state.unreadable-`)
}

func TestAReportedIntervalIsNotReportedAgainAfterAKill(t *testing.T) {
	counter := Filter("numeric_counter", "count_key n", "pattern1 any 0", "count_interval 1s", "store_file state", "store_interval 1h")
	p, flb, client := startWith(t, counter)
	client.SendJSON("app", numbered(1, 7)...)
	flb.Stop() // the file now has the counts, unless their interval has just ended
	flb = p.Start()
	Eventually(t, "the interval is reported", func() bool { return p.Output().Sum("app_any_count") == 7 })
	awaitHeld(t, p.Path("state"), 0) // until the output has acknowledged it, a kill repeats the report
	flb.Kill()
	flb = p.Start()
	time.Sleep(1500 * time.Millisecond)
	flb.Stop()
	wantEqual(t, "counted", p.Output().Sum("app_any_count"), 7)
}

func TestStateThatCannotBeSavedIsDelivered(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p, flb, client := startWith(t, f.section("transaction", "group_by n", "store_file gone/state"))
		client.SendJSON("app", `{"n":1}`)
		Must(t, os.RemoveAll(p.Path("gone")))
		flb.Stop()
		wantJSON(t, f.results(t, p), `{"complete":false,"reason":"shutdown","duration":0,"recs":[{"n":1}]}`)
		wantLogged(t, flb, "so the state is delivered")
		wantEqual(t, "reports a loss", strings.Contains(flb.Log(), "lost at exit"), false)
	})
}
