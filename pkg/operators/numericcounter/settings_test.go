package numericcounter

import (
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

func TestWrongOptionsStopTheStart(t *testing.T) {
	const key, valid = "count_key v; ", "count_key v; pattern1 a 0; "
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"pattern1 a 0":                        `option count_key: is required`,
		key:                                   `option pattern1: is required`,
		key + "pattern1 a":                    `option pattern1 "a": must be NAME LOW HIGH`,
		key + "pattern1 a 0 1 2":              `option pattern1 "a 0 1 2": must be NAME LOW HIGH`,
		key + "pattern1 a 0 1x":               `"1x" is not a bound`,
		key + "pattern1 a 1k 1024":            `option pattern1 "a 1k 1024": LOW must be less than HIGH`,
		key + "pattern1 unmatched 0":          `"unmatched" cannot name a pattern`,
		key + "pattern1 a 0 1; pattern2 a 1":  `option pattern2 "a 1": an earlier pattern is called "a"`,
		key + "pattern1 a 0 1; pattern3 b 1":  `option pattern3 "b 1": pattern2 is missing`,
		valid + "pattern2 b 1 2":              `option pattern2 "b 1 2": follows "a", which has no HIGH`,
		valid + "pattern101 b 1 2":            `option pattern101 "b 1 2": no such option`,
		valid + "count_interval 0":            `option count_interval "0": must be a duration`,
		valid + "unit week":                   `option unit "week": must be one of: minute, hour, day`,
		valid + "unit hour; count_interval 5": `option unit "hour": count_interval is set too`,
		valid + "aggregate host":              `option aggregate "host": must be one of: tag, all`,
		valid + "clock wall":                  `option clock "wall": must be one of: arrival, event`,
		valid + "output_per_tag true":         `option output_per_tag "true": needs tag_prefix`,
		valid + "tag_prefix n":                `option tag_prefix "n": needs output_per_tag true`,
		valid + "quantiles 99":                `option quantiles "99": "99" is not a quantile`,
		valid + "quantiles 0.5 .50":           `p50 is asked for twice`,
		valid + "group_by tag":                `option group_by "tag": the result would have two fields called "tag"`,
		valid + "group_by a_count":            `two fields called "a_count"`,
		valid + "group_by max; summary true":  `two fields called "max"`,
	})
	ot.Refuses(t, runner.OutputProcessor, Definition, map[string]string{valid: "move it to filters:"})
}

func TestOptionsWithoutEffectWarn(t *testing.T) {
	const valid = "count_key v; summary true; "
	ot.Warns(t, Definition, map[string]string{
		valid + "output_per_tag on; tag_prefix n; tag t":   `option tag "t": has no effect with output_per_tag`,
		valid + "aggregate all; input_tag_remove_prefix p": `option input_tag_remove_prefix "p": has no effect with aggregate all`,
		valid + "lateness 1s":                              `option lateness "1s": has no effect without clock event`,
		valid + "time_field t":                             `option time_field "t": has no effect without clock event; set that to count each record in the interval of its own time`,
		valid + "clock event; time_field t; lateness 1s":   "",
		valid + "aggregate all; group_by tag":              "",
	})
}

func TestPatternsThatMayNotMeanWhatTheySayAreNamed(t *testing.T) {
	for patterns, want := range map[string]string{
		"pattern1 a 0 0.1; pattern2 b 0 0.5":             `option pattern2 "b 0 0.5": leaves out the values that "a" takes`,
		"pattern1 over_5 5 99; patternZ over_1 1 99":     `option patternZ "over_1 1 99": leaves out the values that "over_5" takes`,
		"pattern1 a 0 0.5; pattern2 b 0 0.1":             `option pattern2 "b 0 0.1": never counts`,
		"pattern1 a 0 5; pattern2 b 5 9; pattern3 c 3 7": `option pattern3 "c 3 7": never counts`,
		"pattern1 0 100":                      `option pattern1 "0 100": is a range called "0" that takes 100 and more`,
		"pattern1 small 0 1k; pattern2 1k 1m": `is a range called "1k"`,
		"pattern1 404 404 405; pattern2 4xx 400 500; patternZ 500 500": "",
		"pattern1 low -inf 0; pattern2 high 0 +Inf":                    "",
	} {
		got := start(t, patterns).Problems()
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got the warnings %q, want %q", patterns, got, want)
		}
	}
	ot.Refuses(t, runner.Filter, Definition, map[string]string{
		"count_key v; pattern1 0 100; pattern2 100 200": "follows a pattern that has no NAME; write each as NAME LOW HIGH",
		"count_key v; pattern1 missing 404 404":         "for the one value 404, write 404 405",
		"group_by count":                                `two fields called "count"`,
		"group_by overflow":                             `two fields called "overflow"`,
		"tag $TAG.n; aggregate all":                     "cannot use $TAG with aggregate all",
	})
}
