package shipping

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// tiersOutcome is what conf/tiers makes of a log: one request in four, each standing for four.
func tiersOutcome(requests map[string]request) (want outcome) {
	for _, r := range requests {
		if r.sampled(4) {
			want.count(r, 4)
			want.keep(r)
		}
	}
	return want
}

// requireEvenShards requires that each aggregator printed a fair part of the requests.
func requireEvenShards(t *testing.T, printed [2]string) {
	first, second := len(outcomeOf(t, printed[0]).lines), len(outcomeOf(t, printed[1]).lines)
	t.Logf("the aggregators stitched %d and %d requests", first, second)
	if 6*min(first, second) < first+second {
		t.Error("the shards are uneven")
	}
}

// splitAtStarts deals a log to two agents, so that every request has lines at both.
func splitAtStarts(lines []string) (starts, others []string) {
	for _, line := range lines {
		if strings.Contains(line, `"event":"start"`) {
			starts = append(starts, line)
		} else {
			others = append(others, line)
		}
	}
	return starts, others
}

func TestTiersSurviveRestarts(t *testing.T) {
	t.Parallel()
	prefix, port := t.TempDir(), fmt.Sprint(FreePort(t))
	run(t, makeFromBuild(t, "install", "PREFIX="+prefix))
	node := func(config, listen string) *Pipeline {
		p := New(t).Use(filepath.Join(prefix, "share/weir/conf/tiers", config))
		p.Env = map[string]string{"NODE": "node", "LISTEN": listen, "PORT": port, "AGGREGATOR_1": "127.0.0.1", "AGGREGATOR_2": "127.0.0.2"}
		p.Flags = nil
		return p
	}
	received := func(aggregator *Pipeline) int { return linesIn(aggregator.Path("stats"), "node_requests") }
	agents := [2]*Pipeline{node("agent.conf", ""), node("agent.conf", "")}
	aggregators := [2]*Pipeline{node("aggregator.conf", "127.0.0.1"), node("aggregator.conf", "127.0.0.2")}

	// Every request has lines at both agents, and lines before and after the restarts.
	lines := shopLog(600)
	starts, others := splitAtStarts(lines)
	want := tiersOutcome(requestsIn(t, strings.Join(lines, "")))
	appendLines(t, agents[0].Path("app.jsonl"), starts)
	appendLines(t, agents[1].Path("app.jsonl"), nil)
	stopped, steady := aggregators[0].Start(), aggregators[1].Start()
	agents[0].Start()
	sender := agents[1].Start()
	Eventually(t, "the first lines reach the aggregators", func() bool { return received(aggregators[0])+received(aggregators[1]) >= len(want.lines) })

	stopped.Stop()
	appendLines(t, agents[1].Path("app.jsonl"), others)
	sender.AwaitLog("failed to flush chunk", 1)
	sender.Stop() // what it could not send stays in its buffer
	agents[1].Start()
	restarted := aggregators[0].Start()

	printed := func() [2]string { return [2]string{stopped.Stdout() + restarted.Stdout(), steady.Stdout()} }
	got := func() outcome { return outcomeOf(t, wholeLines(printed()[0])+printed()[1]) }
	Eventually(t, "the results arrive", func() bool { return got().reaches(want) })
	got().require(t, want)
	requireEvenShards(t, printed())
}
