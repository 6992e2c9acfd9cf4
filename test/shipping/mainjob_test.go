package shipping

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/pkg/metrics"
	"weir/pkg/runner"
	. "weir/test/flbtest"
)

// mainOutcome is what conf/fluent-bit.conf makes of a log. Sampling passes every request that is undecided.
func mainOutcome(requests map[string]request, undecided func(id string) bool) (want outcome) {
	for _, r := range requests {
		want.count(r, 1)
		if r.status >= 500 || r.sampled(100) || undecided(r.id) {
			want.keep(r)
		}
	}
	return want
}

// requireMainResults checks the results of conf/fluent-bit.conf, once sampling has decided on every request.
func requireMainResults(t *testing.T, log, printed string) {
	t.Helper()
	requests, got := requestsIn(t, log), outcomeOf(t, printed)
	got.require(t, mainOutcome(requests, func(string) bool { return false }))
	failures := map[string]int{}
	var attackers []string
	for _, r := range requests {
		if r.status == 401 {
			failures[r.client]++
			if failures[r.client] == 5 {
				attackers = append(attackers, r.client)
			}
		}
	}
	slices.Sort(attackers)
	slices.Sort(got.alerted)
	if len(attackers) == 0 || !slices.Equal(got.alerted, attackers) {
		t.Errorf("alerts for %v, want %v", got.alerted, attackers)
	}
}

// requireInstallationWorks runs the installed conf/fluent-bit.conf, with nothing from the checkout.
func requireInstallationWorks(t *testing.T, prefix string) {
	t.Helper()
	p, lines := New(t), shopLog(500)
	p.Flags = nil
	appendLines(t, p.Path("app.jsonl"), lines)
	flb := p.Use(filepath.Join(prefix, "share/weir/conf/fluent-bit.conf")).Start()
	Eventually(t, "sampling has decided on every line", func() bool {
		return total(p.Path("stats"), "keep_failures", metrics.Passed)+total(p.Path("stats"), "keep_failures", metrics.Dropped) == len(lines)
	})
	flb.Stop()
	requireMainResults(t, strings.Join(lines, ""), flb.Stdout())
	if named := strings.Count(flb.Log(), "Weir "+runner.Version); named != 4 {
		t.Errorf("%d plugins logged the version, want 4", named)
	}

	weir := filepath.Join(prefix, "bin/weir")
	run(t, exec.Command(weir, "report", p.Path("stats")))
	if got := run(t, exec.Command(weir, "version")); got != "weir "+runner.Version+"\n" {
		t.Errorf("weir version printed %q", got)
	}

	p.Classic("[SERVICE]\nflush 0.2\nplugins_file "+filepath.Join(prefix, "share/weir/conf/plugins.conf"),
		"[INPUT]\nname dummy", Output("sampling", "interval 1"))
	flb = p.Start()
	Eventually(t, "the output form prints a record", func() bool { return strings.Contains(flb.Stdout(), `"dummy"`) })
}
