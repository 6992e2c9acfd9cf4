package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/pkg/config"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/runner"
)

func TestWrongSharedOptionsAreRefused(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	messages := map[string]string{}
	for options, message := range map[string]string{
		"id 9lives":                            `option id "9lives": must be a letter`,
		"max_key 1":                            "the nearest is max_keys",
		"max_keys 0":                           `option max_keys "0": must be a whole number from 1`,
		"condition a = 1":                      `option condition "a = 1": `,
		`condition a matches "(\n"`:            "`(\\n`; write it in RE2 syntax",
		"time_format %Y":                       `option time_format "%Y": needs time_field`,
		"time_field t; time_format yyyy":       "is not a strptime format",
		"stats_metric1 slow":                   "must be NAME EXPRESSION",
		"stats_metric1 in a > 1":               "is the name of a standard file",
		"stats_metric1 ../x a > 1":             "must be a letter",
		"stats_metric1 m a; stats_metric2 m b": `an earlier metric is called "m"`,
		"emitter_storage.type disk":            "must be one of: memory, filesystem",
		"sink tcp://127.0.0.1":                 "must be stdout, file:PATH",
		"store_file " + folder:                 "is not a regular file",
		"store_file " + folder + "/new/":       "is not a regular file",
		"store_file " + file + "/below/state":  "choose a folder that this user can write",
		"stats_dir " + file:                    "choose a folder that this user can write",
	} {
		messages["interval 2; "+options] = message
	}
	operatortest.Refuses(t, runner.Filter, sampling.Definition, messages)
	operatortest.Refuses(t, runner.OutputProcessor, transaction.Definition, map[string]string{"group_by k": "move it to filters:"})
}

func TestSharedOptionsWithoutEffectAreWarnedOf(t *testing.T) {
	operatortest.Warns(t, sampling.Definition, map[string]string{
		"interval 2; time_field t":      `option time_field "t": has no effect since nothing here depends on event time`,
		"interval 2; store_interval 1s": `option store_interval "1s": has no effect without store_file or a journal`,
		"interval 2; stats_max_size 1M": `option stats_max_size "1M": has no effect without stats_dir`,
		"interval 2; sink stdout":       `option sink "stdout": has no effect outside the output form`,
	})
}

func TestTheOutputFormSendsUnfilledWindowsUnlessToldNotTo(t *testing.T) {
	for options, want := range map[string]int{"keep_input false": 1, "keep_input false; emit_partial false": 0, "keep_input true": 0} {
		in := operatortest.StartAs(t, runner.Output, countwindow.Definition, "size 2; "+options)
		in.Feed("app", `{"n":1}`)
		in.Stop()
		if got := in.Take(); len(got) != want {
			t.Errorf("%s: got %v", options, got)
		}
	}
}

func TestADefaultIDIsSafeInAFileName(t *testing.T) {
	for alias, want := range map[string]string{
		"": "sampling_3", "///": "sampling_3", "web": "web", "../a b": "a_b", "9": "sampling_9", strings.Repeat("a", 200): strings.Repeat("a", 100),
	} {
		if got := (runner.Request{Definition: sampling.Definition, Alias: alias, Ordinal: 3}).ID(); got != want {
			t.Errorf("the alias %q gives %q, want %q", alias, got, want)
		}
	}
}

func TestInstancesMayNotShareFilesOrMetrics(t *testing.T) {
	request := func(alias, option, value string) runner.Request {
		return runner.Request{Definition: sampling.Definition, Alias: alias, Properties: []config.Property{{Key: option, Value: value}}}
	}
	for _, c := range []struct {
		a, b runner.Request
		want bool
	}{
		{request("a", "store_file", "x/state"), request("b", "Store-File", "./x//state # why"), true},
		{request("a", "store_file", "x/one"), request("b", "store_file", "x/two"), false},
		{request("a b", "stats_dir", "x"), request("a_b", "stats_dir", "x/"), true},
		{request("a", "stats_dir", "x"), request("b", "stats_dir", "x"), false},
		{request("a", "metric_name", "hits"), request("b", "metric_name", "hits_total"), true},
		{request("a", "metric_name", "hits"), request("b", "metric_name", "bytes"), false},
		{request("a", "interval", "2"), request("a", "interval", "2"), false},
	} {
		if err := c.a.Conflict(c.b); (err != nil) != c.want {
			t.Errorf("%v and %v: %v", c.a.Properties, c.b.Properties, err)
		}
	}
}
