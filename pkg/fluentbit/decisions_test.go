package fluentbit

import (
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/config"
	"weir/pkg/operators"
	"weir/pkg/runner"
)

// The rest of this package is tested inside a real Fluent Bit, by test/e2e.

func TestVersions(t *testing.T) {
	for version, known := range map[string]bool{
		"3.2.0": true, "3.10.1": true, "4.0.0": true, "4.2.3.1": true, "5.1.1": true,
		"3.1.10": false, "2.2.3": false, "6.0.0": false, "15.0.0": false, "": false,
	} {
		if err := checkVersion(`fluentbit_build_info{hostname="a",version="` + version + `",os="linux"} = 1`); (err == nil) != known {
			t.Errorf("%q: %v", version, err)
		}
	}
}

func TestWeirPluginsAreTheCatalog(t *testing.T) {
	var names []string
	for _, definition := range operators.All {
		names = append(names, definition.Name)
	}
	if !slices.Equal(names, slices.Sorted(slices.Values(weirPlugins))) {
		t.Errorf("the catalog has %v", names)
	}
}

// simulate appends 10 bytes a tick, and lets the output take what drain says. It returns when the inputs pause.
func simulate(drain func(tick, backlog int) int) (pausedAt time.Duration) {
	p, start, backlog := newPressure(25, time.Second), time.Unix(1, 0), 0
	for tick := range 600 {
		now := start.Add(time.Duration(tick) * 100 * time.Millisecond)
		backlog -= min(backlog, drain(tick, backlog))
		p.observe(now, backlog)
		if !p.blocked() {
			backlog += 10
		}
		p.delivered(now, backlog, p.blocked())
		if p.pausesInputs(now) {
			return now.Sub(start)
		}
	}
	return 0
}

func TestOnlyABacklogThatStaysPausesTheInputs(t *testing.T) {
	everySecond := func(take func(backlog int) int) func(int, int) int {
		return func(tick, backlog int) int {
			if tick%10 != 0 {
				return 0
			}
			return take(backlog)
		}
	}
	if at := simulate(everySecond(func(backlog int) int { return backlog })); at != 0 {
		t.Errorf("a healthy output paused the inputs at %v", at)
	}
	if at := simulate(everySecond(func(backlog int) int { return max(0, backlog-100) })); at != 0 {
		t.Errorf("an output that is a second late, and so never under the limit, paused the inputs at %v", at)
	}
	if at := simulate(everySecond(func(int) int { return 0 })); at != 3300*time.Millisecond {
		t.Errorf("an output that is down paused the inputs at %v, not 3 s after the limit was passed", at)
	}
	if at := simulate(everySecond(func(int) int { return 50 })); at == 0 {
		t.Error("an output that takes half of the load never paused the inputs")
	}
}

func TestALaterFiltersPauseReachesTheInputsOnlyIfItLasts(t *testing.T) {
	p, start := newPressure(25, time.Second), time.Unix(1, 0)
	p.pausedByHost = true
	p.delivered(start, 0, true)
	if !p.blocked() || p.pausesInputs(start.Add(2*time.Second)) || !p.pausesInputs(start.Add(3*time.Second)) {
		t.Errorf("got %+v", p)
	}
}

func TestMultilineAfterWeir(t *testing.T) {
	own := filterConfig{plugin: "sampling", match: "app.*"}
	for _, c := range []struct {
		later   filterConfig
		refused bool
	}{
		{filterConfig{match: "*"}, true},
		{filterConfig{match: "app.web"}, true},
		{filterConfig{hasMatchRegex: true}, true},
		{filterConfig{match: "db.*"}, false},
		{filterConfig{match: "*", inactive: true}, false},
		{filterConfig{match: "*", properties: []config.Property{{Key: "Buffer", Value: "Off"}}}, false},
	} {
		c.later.plugin = "multiline"
		if err := checkNeighbours([]filterConfig{own, c.later}, 0); (err != nil) != c.refused {
			t.Errorf("%+v: %v", c.later, err)
		}
	}
}

func TestDefaultIDsDifferAndAreGivenBack(t *testing.T) {
	claim := func() (string, func()) {
		request := runner.Request{Definition: operators.All[2]}
		release := claimID(&request)
		return request.ID(), release
	}
	first, releaseFirst := claim()
	second, releaseSecond := claim()
	releaseFirst()
	third, releaseThird := claim()
	releaseSecond()
	releaseThird()
	if got := strings.Join([]string{first, second, third}, " "); got != "sampling_0 sampling_1 sampling_0" {
		t.Error(got)
	}
}

func TestALogLineStaysOneLine(t *testing.T) {
	if got := oneLine("a\n[error] b\x1b"); got != "a [error] b " {
		t.Errorf("got %q", got)
	}
}
