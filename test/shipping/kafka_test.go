package shipping

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

func needKafkaPlugins(t *testing.T) {
	plugins := run(t, exec.Command(Binary(t), "--help"))
	if len(regexp.MustCompile(`(?m)^  kafka `).FindAllString(plugins, -1)) < 2 {
		t.Skip("SKIPPED: this needs a Fluent Bit with the kafka input and output")
	}
}

// startMockKafka returns the address of librdkafka's mock cluster, which is no real broker.
// It runs on loopback, inside a Fluent Bit of its own, and gives each topic four partitions.
func startMockKafka(t *testing.T) string {
	host := New(t)
	host.Flags = nil
	process := host.Classic("[INPUT]\nname dummy\nsamples 1",
		Output("kafka", "brokers 127.0.0.1:1", "topics shop", "rdkafka.test.mock.num.brokers 1")).Start()
	process.AwaitLog("Mock cluster enabled", 1)
	return regexp.MustCompile(`Mock cluster enabled.* (127\.0\.0\.1:\d+)`).FindStringSubmatch(process.Log())[1]
}

func TestKafkaTier(t *testing.T) {
	t.Parallel()
	needKafkaPlugins(t)
	prefix, brokers := t.TempDir(), startMockKafka(t)
	run(t, makeFromBuild(t, "install", "PREFIX="+prefix))
	start := func(config, name string) (*Pipeline, *Process) {
		p := New(t).Use(filepath.Join(prefix, "share/weir/conf/tiers", config))
		p.Env, p.Flags = map[string]string{"NODE": name, "BROKERS": brokers}, nil
		appendLines(t, p.Path("app.jsonl"), nil)
		return p, p.Start()
	}
	first, firstProcess := start("kafka-aggregator.yaml", "first")
	second, secondProcess := start("kafka-aggregator.yaml", "second")
	starts, _ := start("kafka-agent.yaml", "starts")
	others, _ := start("kafka-agent.yaml", "others")

	// A partition that moves splits its open requests, so lines without an id come first, until both aggregators have partitions.
	Eventually(t, "both aggregators read", func() bool {
		appendLines(t, starts.Path("app.jsonl"), slices.Repeat([]string{`{"time":"2026-01-15T09:00:00Z"}` + "\n"}, 8))
		return linesIn(first.Path("stats"), "first_requests") > 0 && linesIn(second.Path("stats"), "second_requests") > 0
	})

	lines := shopLog(600)
	startLines, otherLines := splitAtStarts(lines)
	appendLines(t, starts.Path("app.jsonl"), startLines)
	appendLines(t, others.Path("app.jsonl"), otherLines)

	want := tiersOutcome(requestsIn(t, strings.Join(lines, "")))
	got := func() outcome { return outcomeOf(t, wholeLines(firstProcess.Stdout())+secondProcess.Stdout()) }
	Eventually(t, "the results arrive", func() bool { return got().reaches(want) })
	got().require(t, want)
	requireEvenShards(t, [2]string{firstProcess.Stdout(), secondProcess.Stdout()})
}
