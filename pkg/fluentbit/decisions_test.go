package fluentbit

import (
	"strings"
	"testing"

	"weir/pkg/config"
	"weir/pkg/operators"
	"weir/pkg/runner"
)

// The rest of this package is tested inside a real Fluent Bit, by test/e2e.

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
		{filterConfig{match: "*", properties: []config.Property{{Key: "Active", Value: "FALSE"}}}, false},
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
