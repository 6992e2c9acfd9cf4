package shipping

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"weir/pkg/metrics"
	. "weir/test/flbtest"
)

func TestContainers(t *testing.T) {
	p := newProject(t)
	t.Run("down loses nothing", p.testDown)
	t.Run("an aggregator restarts", p.testTiers)
}

func (p *project) testDown(t *testing.T) {
	var printed string
	for range 2 { // the second run must not read the first one's lines again
		p.compose(t, "up", "--build", "-d")
		console := Launch(t, exec.Command("docker", "logs", "--follow", p.container(t, "fluent-bit")))
		Eventually(t, "every plugin has done its job", func() bool {
			got := outcomeOf(t, console.Stdout())
			return got.fast > 0 && len(got.alerted) > 0 && len(got.lines) > 0 && p.dropped() > 0
		})
		p.requireMetricsOnLoopback(t)
		p.compose(t, "down")
		console.Wait()
		printed += console.Stdout()
	}

	saved, err := os.ReadFile(filepath.Join(p.stats(), "results.jsonl"))
	Must(t, err)
	outcomeOf(t, string(saved)).require(t, outcomeOf(t, printed))

	log, got := p.generated(t, "traffic", 1), outcomeOf(t, printed)
	got.require(t, mainOutcome(requestsIn(t, log), func(id string) bool { return got.lines[id] != nil }))
	written, shown, dropped := strings.Count(log, "\n"), 0, p.dropped()
	for _, lines := range got.lines {
		shown += lines[0]
	}
	t.Logf("%d lines written, %d shown, %d sampled away", written, shown, dropped)
	if written != shown+dropped {
		t.Error("lines were lost or repeated")
	}
	p.requireUserOwnsStatistics(t)
}

func (p *project) dropped() int {
	return total(p.stats(), "keep_failures", metrics.Dropped)
}

func (p *project) requireMetricsOnLoopback(t *testing.T) {
	address := fmt.Sprint("127.0.0.1:", p.port)
	if published := run(t, exec.Command("docker", "port", p.container(t, "fluent-bit"))); published != "2020/tcp -> "+address+"\n" {
		t.Errorf("the published ports are %q", published)
	}
	Eventually(t, "the metrics name a plugin", func() bool {
		response, err := http.Get("http://" + address + "/api/v2/metrics/prometheus")
		Must(t, err)
		defer response.Body.Close()
		metrics, err := io.ReadAll(response.Body)
		Must(t, err)
		return strings.Contains(string(metrics), "login_attack")
	})
}

func (p *project) requireUserOwnsStatistics(t *testing.T) {
	run(t, exec.Command(Built(t, "weir"), "report", p.stats()))
	command := exec.Command("sh", "-c", `cat "$1"/* && rm -r "$1"`, "sh", p.stats())
	if os.Getuid() != p.owner {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(p.owner), Gid: uint32(p.owner)}}
	}
	run(t, command)
}

func (p *project) testTiers(t *testing.T) {
	tiers := func(args ...string) { p.compose(t, append([]string{"--profile", "tiers"}, args...)...) }
	awaitMore := func(id string, lines int) {
		lines += linesIn(p.stats(), id)
		Eventually(t, id+" gets more lines", func() bool { return linesIn(p.stats(), id) >= lines })
	}
	printed := func() (both [2]string) {
		for i := range both {
			both[i] = run(t, exec.Command("docker", "logs", p.container(t, fmt.Sprint("aggregator-", i+1))))
		}
		return both
	}

	tiers("up", "--build", "-d", "tiers-traffic", "aggregator-1", "aggregator-2")
	awaitMore("aggregator1_requests", 50)
	tiers("stop", "aggregator-1")
	if held := statistic(p.stats(), "aggregator1_requests", metrics.Held); held[len(held)-1] == 0 {
		t.Fatal("the aggregator held no request at its stop")
	}
	awaitMore("aggregator2_requests", 200) // longer than the timeout of a request
	tiers("start", "aggregator-1")
	awaitMore("aggregator1_requests", 250)
	tiers("stop", "tiers-traffic")

	first, second := p.generated(t, "tiers-traffic", 1), p.generated(t, "tiers-traffic", 2)
	want, atFirst, atSecond, atBoth := tiersOutcome(requestsIn(t, first+second)), requestsIn(t, first), requestsIn(t, second), 0
	for id := range want.lines {
		if atFirst[id].lines > 0 && atSecond[id].lines > 0 {
			atBoth++
		}
	}
	t.Logf("%d requests were sampled, %d with lines from both agents", len(want.lines), atBoth)
	if 2*atBoth < len(want.lines) {
		t.Error("too few requests span the agents")
	}
	got := func() outcome { both := printed(); return outcomeOf(t, both[0]+both[1]) }
	Eventually(t, "the results arrive", func() bool { return got().reaches(want) })
	tiers("stop")
	got().require(t, want)
	requireEvenShards(t, printed())
	p.requireUserOwnsStatistics(t)
}
