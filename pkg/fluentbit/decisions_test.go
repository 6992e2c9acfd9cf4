package fluentbit

import (
	"strings"
	"testing"

	"weir/pkg/config"
	"weir/pkg/fluentbit/internal/abi"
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

func TestMultilineBeforeWeir(t *testing.T) {
	own := filterConfig{plugin: "sampling", match: "app.*"}
	for _, c := range []struct {
		version  abi.Version
		match    string
		option   config.Property
		warnings int
	}{
		{"5.0.9", "*", config.Property{}, 1},
		{"5.0.10", "*", config.Property{}, 1},
		{"5.1.0", "app.web", config.Property{Key: "emitter_mem_buf_limit", Value: "50M"}, 1},
		{"5.0.8", "*", config.Property{}, 0},
		{"4.2.3.1", "*", config.Property{}, 0},
		{"5.1.1", "db.*", config.Property{}, 0},
		{"5.1.1", "*", config.Property{Key: "Emitter_Mem_Buf_Limit", Value: "0"}, 0},
		{"5.1.1", "*", config.Property{Key: "Buffer", Value: "Off"}, 0},
		{"5.1.1", "*", config.Property{Key: "Active", Value: "false"}, 0},
	} {
		earlier := filterConfig{plugin: "multiline", match: c.match, properties: []config.Property{c.option}}
		if got := lossyNeighbours([]filterConfig{earlier, own}, 1, c.version); len(got) != c.warnings {
			t.Errorf("%+v: %q", c, got)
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

func TestTheRateOfAThrottleFilter(t *testing.T) {
	for settings, want := range map[[2]string]float64{{"", ""}: 1, {"800", ""}: 800, {"800", "2s"}: 400, {"600", "1m"}: 10, {"900", "0.25H"}: 1, {"5", "0.1"}: 5} {
		f := filterConfig{properties: []config.Property{{Key: "Rate", Value: settings[0]}, {Key: "Interval", Value: settings[1]}}}
		if got := f.throttleRate(); got != want {
			t.Errorf("%q: got %v, want %v", settings, got, want)
		}
	}
}
