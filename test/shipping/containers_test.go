package shipping

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
		p.requirePrometheusOnLoopback(t)
		p.requireGuideIsRight(t)
		p.compose(t, "exec", "-T", "fluent-bit", "weir", "test", "/usr/local/share/weir/conf/tests/kubernetes-tail-sampling.test.yaml")
		p.compose(t, "down")
		console.Wait()
		printed += console.Stdout()
	}

	for line := range strings.Lines(printed) {
		if !strings.HasPrefix(line, `{"about":"`) {
			t.Fatalf("a result has no label: %s", line)
		}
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

// awaitOnLoopback requires that a service publishes one port, on loopback, and waits until a page there has a text.
func (p *project) awaitOnLoopback(t *testing.T, service string, port int, path, text string) {
	address := fmt.Sprint("127.0.0.1:", port)
	published := run(t, exec.Command("docker", "port", p.container(t, service)))
	if strings.Count(published, "\n") != 1 || !strings.HasSuffix(published, " -> "+address+"\n") {
		t.Errorf("the published ports of %s are %q", service, published)
	}
	Eventually(t, path+" has "+text, func() bool {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		return err == nil && strings.Contains(string(page), text)
	})
}

func (p *project) requireMetricsOnLoopback(t *testing.T) {
	p.awaitOnLoopback(t, "fluent-bit", p.port, "/api/v2/metrics/prometheus", "login_attack")
}

func (p *project) requirePrometheusOnLoopback(t *testing.T) {
	for _, query := range []string{
		`sum(rate(shop_requests_total[1m])) > 0`,
		`histogram_quantile(0.5, sum by (le) (rate(shop_request_duration_seconds_bucket[1m]))) > 0.01 < 0.25`,
		`sum(up) == 2`,
	} {
		p.awaitOnLoopback(t, "prometheus", p.prometheusPort, "/api/v1/query?query="+url.QueryEscape(query), `"value":`)
	}
}

// requireGuideIsRight runs the command for the report that the demo prints.
func (p *project) requireGuideIsRight(t *testing.T) {
	guide := run(t, exec.Command("docker", "logs", p.container(t, "traffic")))
	report := regexp.MustCompile(` exec (fluent-bit .*)`).FindStringSubmatch(guide)
	if report == nil || !strings.Contains(guide, fmt.Sprint("http://127.0.0.1:", p.prometheusPort)) {
		t.Fatalf("the guide is:\n%s", guide)
	}
	p.compose(t, append([]string{"exec", "-T"}, strings.Fields(report[1])...)...)
	page, err := os.ReadFile(filepath.Join(p.stats(), "report.html"))
	if !strings.Contains(string(page), "keep_failures (sampling)") {
		t.Errorf("the report has %d bytes, and does not name the sampler: %v", len(page), err)
	}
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
