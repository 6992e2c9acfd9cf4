package examples

import (
	"maps"
	"math"
	"strings"
	"testing"
)

// figures is a result's counts and messages.
type figures map[string]float64

// counts names the figures of one input tag. The last count is unmatched.
func counts(prefix, patterns string, values ...float64) figures {
	f := figures{}
	for i, name := range strings.Fields(patterns + " unmatched") {
		f[prefix+name+"_count"] = values[i]
	}
	return f
}

func joined(parts ...figures) figures {
	all := figures{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func TestCounterExamples(t *testing.T) {
	const fiveSizes, twoSizes = "SMALL MIDDLE LARGE HUGE XXXX", "SMALL LARGE"
	perTag := map[string]figures{
		"byteslog.foo": counts("", fiveSizes, 16, 16, 16, 16, 8, 8),
		"byteslog.bar": counts("", fiveSizes, 16, 16, 0, 15, 0, 0),
	}
	for file, want := range map[string]map[string]figures{
		"counter-percentages.conf": {"numcount": counts("", "pattern1 pattern2", 20, 40, 20)},
		"counter-duration.conf":    {"numcount": counts("", "HIGHSPEED SEMIHIGHSPEED NORMAL STUPID MUSTDIE", 58, 66, 35, 36, 10, 0)},
		"counter-bytes.conf": {"numcount": joined(
			counts("accesslog.foo_", fiveSizes, 16, 16, 16, 16, 8, 8),
			counts("accesslog.bar_", fiveSizes, 16, 16, 0, 15, 0, 0),
			counts("accesslog.baz_", fiveSizes, 39, 39, 0, 0, 0, 0),
		)},
		"counter-per-tag.conf": perTag,
		"counter-per-tag.yaml": perTag,
		"counter-messages.conf": {"numcount": joined(
			counts("foo_", twoSizes, 16, 56, 8), counts("bar_", twoSizes, 16, 31, 0), figures{"foo_messages": 80, "bar_messages": 47},
		)},
		"counter-messages-per-tag.conf": {
			"num.foo": joined(counts("", twoSizes, 16, 56, 8), figures{"messages": 80}),
			"num.bar": joined(counts("", twoSizes, 16, 31, 0), figures{"messages": 47}),
		},
	} {
		t.Run(file, func(t *testing.T) {
			results := prepare(t, "examples/"+file).start().untilExit()
			// An interval may end while the input is read, so results are summed.
			got := map[string]figures{}
			for i, result := range decode[figures](t, results.JSON()) {
				checkRatesAndPercentages(t, result)
				tag := results[i].Tag
				got[tag] = joined(got[tag])
				for name, value := range result {
					if !strings.HasSuffix(name, "_rate") && !strings.HasSuffix(name, "_percentage") {
						got[tag][name] += value
					}
				}
			}
			equalByKey(t, got, want)
		})
	}
}

// checkRatesAndPercentages requires that both follow from the result's own counts.
func checkRatesAndPercentages(t *testing.T, result figures) {
	t.Helper()
	inputTag := func(name string) string { return name[:strings.LastIndex(name, "_")+1] }
	byName, totals, rates := figures{}, figures{}, figures{}
	for field, count := range result {
		if name, isCount := strings.CutSuffix(field, "_count"); isCount {
			byName[name] = count
			totals[inputTag(name)] += count
			rates[inputTag(name)] += result[name+"_rate"]
		}
	}
	for name, count := range byName {
		if total := totals[inputTag(name)]; total > 0 {
			share := count / total
			if !(math.Abs(result[name+"_percentage"]/100-share) < 1e-9 && math.Abs(result[name+"_rate"]/rates[inputTag(name)]-share) < 1e-9) {
				t.Errorf("the rate or percentage of %s is not that of %v in %v: %v", name, count, total, result)
			}
		}
	}
}
