package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// Each case has what the Fluentd plugin gave. Rates are left to the tests with a controlled clock.
func TestResultsAgreeWithFluentd(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		cases := operatortest.RecordedCases(t)
		wantEqual(t, "cases", len(cases), 48)
		for i, c := range cases {
			t.Run(fmt.Sprint(i+1), func(t *testing.T) {
				var options []string
				for name, value := range c.Options {
					options = append(options, name+" "+value)
				}
				if c.Plugin == "numeric_counter" {
					options = append(options, longInterval)
				}
				p, flb, client := startWith(t, f.section(c.Plugin, options...))
				sent := 0
				for _, chunk := range c.Input {
					var bodies []string
					for _, body := range chunk.Records {
						bodies = append(bodies, string(body))
					}
					// Outputs get records by tag, so one tag's must be flushed before the next's are sent.
					client.SendJSON(chunk.Tag, bodies...)
					if f == asOutput && c.Plugin == "sampling" {
						sent += len(bodies)
						p.Await("*", sent)
					}
				}
				flb.Stop()
				got, want := map[string][]map[string]any{}, map[string][]map[string]any{}
				for _, r := range f.results(t, p) {
					if c.Plugin == "sampling" || isCount(r) {
						got[r.Tag] = append(got[r.Tag], withoutRates(t, []byte(r.JSON)))
					}
				}
				for _, w := range c.Want {
					want[w.Tag] = append(want[w.Tag], withoutRates(t, w.Record))
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("got  %v\nwant %v", got, want)
				}
			})
		}
	})
}

func isCount(r Result) bool { return strings.Contains(r.JSON, `unmatched_count"`) }

// withoutRates drops the rates, and the last bits in which two ways to a percentage differ.
func withoutRates(t *testing.T, body []byte) (fields map[string]any) {
	Must(t, json.Unmarshal(body, &fields))
	for name, value := range fields {
		if strings.HasSuffix(name, "_rate") {
			fields[name] = "a rate"
		} else if strings.HasSuffix(name, "_percentage") {
			fields[name] = math.Round(value.(float64) * 1e9)
		}
	}
	return fields
}

// The log is 10,000 lines of a real Apache server, whose totals were counted by other means.
func TestTotalsOfARealAccessLog(t *testing.T) {
	path := filepath.Join(Root(), "..", "shared", "data", "access.log")
	log, err := os.ReadFile(path)
	if err != nil {
		t.Skip("SKIPPED: the access log is not part of the repository")
	}
	wantEqual(t, "lines", bytes.Count(log, []byte("\n")), 10000)
	inBothForms(t, func(t *testing.T, f form) {
		p := newPipeline(t)
		// The pattern stops at the size, since one line has an unclosed quote after it.
		p.Write("parsers.conf", "[PARSER]\n    Name access\n    Format regex\n    Time_Key time\n    Time_Format %d/%b/%Y:%H:%M:%S %z\n"+
			`    Regex ^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "(?<request>[^"]*)" (?<status>\d+) (?<size>\S+)`+"\n")
		flb := p.Classic(Service+"parsers_file parsers.conf",
			"[INPUT]\nname tail\ntag access\nparser access\nread_from_head on\nexit_on_eof on\npath "+path,
			f.section("numeric_counter", "match access", "count_key size", "aggregate all", longInterval,
				"pattern1 small 0 1k", "pattern2 middle 1k 1m", "pattern3 large 1m 10m", "patternZ huge 10m"),
			f.section("count_window", "match access", "condition status == 404", "key_fields client", "size 5"),
			f.section("sampling", "match access", "interval 10", "pick last", "sample_unit client", "add_prefix sampled", "keep_input on"),
			f.section("transaction", "match access", "condition status == 404", "group_by client", "timeout 3650d", "tag notfound", "keep_input on"),
			FileOutput).Launch()
		wantEqual(t, "exit status", flb.Wait(), 0)
		results := f.results(t, p)
		for name, count := range map[string]float64{"unmatched": 669, "small": 1202, "middle": 7986, "large": 98, "huge": 45} {
			wantEqual(t, name, results.Tagged("numcount").Sum(name+"_count"), count)
		}
		wantEqual(t, "windows of five", len(results.Tagged("window.access")), 18)
		wantEqual(t, "every tenth line of each client", len(results.Tagged("sampled.access")), 461)
		notFound, leftOver := 0, 0
		for _, r := range results.Tagged("notfound") {
			lines := len(r.Fields()["recs"].([]any))
			notFound, leftOver = notFound+lines, leftOver+lines%5
		}
		wantEqual(t, "lines with status 404", notFound, 213)
		wantEqual(t, "those in no window", leftOver, 123)
		wantEqual(t, "lines that go on", len(p.Output().Tagged("access")), 10000)
	})
}
