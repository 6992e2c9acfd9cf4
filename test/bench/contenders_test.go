package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// contender is a filter, or none, doing one of the jobs.
type contender struct {
	job, name, section string
}

const (
	noJob   = "none"
	count   = "count"
	sample  = "sample"
	window  = "window"
	collect = "transaction"
)

// recordsPerResult is how many records go in for each that comes out.
var recordsPerResult = map[string]int{noJob: 1, count: 1, sample: 10, window: 5, collect: 5}

func lua(job string) contender {
	script := filepath.Join(Root(), "pkg", "e2e", "bench", "lua", job+".lua")
	return contender{job, "Lua", Filter("lua", "match app", "script "+script, "call filter")}
}

func counter(name string, options ...string) contender {
	return contender{count, name, Filter("numeric_counter", append(options, "match app", "count_key size",
		"pattern1 small 0 1k", "pattern2 middle 1k 1m", "pattern3 large 1m 10m", "pattern4 huge 10m", "aggregate all")...)}
}

var (
	noFilter      = contender{noJob, "no filter", ""}
	weirCounter   = counter("numeric_counter")
	withCondition = counter("numeric_counter with a condition", `condition status >= 500 || method == "GET"`)
	withStats     = counter("numeric_counter with stats_dir", "stats_dir stats")
	logToMetrics  = contender{count, "log_to_metrics", Filter("log_to_metrics", "match app", "tag histogram", "metric_mode histogram",
		"metric_name size", "metric_description sizes", "value_field size", "bucket 1023", "bucket 1048575", "bucket 10485759", "flush_interval_sec 1")}
	weirSampling    = contender{sample, "sampling", Filter("sampling", "interval 10")}
	weirWindow      = contender{window, "count_window", Filter("count_window", "size 5", "key_fields client", "keep_input false")}
	weirTransaction = contender{collect, "transaction", Filter("transaction", "group_by request", "end phase ^end$")}

	weirFilters = []contender{weirCounter, weirSampling, weirWindow, weirTransaction}
	everyone    = []contender{
		noFilter, weirCounter, withCondition, withStats, logToMetrics, lua(count),
		weirSampling, lua(sample), weirWindow, lua(window), weirTransaction, lua(collect),
	}
)

func (c contender) String() string { return c.job + ": " + c.name }

// pipeline loads only what the contender needs.
func (c contender) pipeline(t testing.TB) *Pipeline {
	p := New(t)
	p.Flags = nil
	if plugin, _, _ := strings.Cut(c.name, " "); c.name != "Lua" && c != noFilter && c != logToMetrics {
		p.Flags = []string{"-e", Built(t, "flb-filter_"+plugin+".so")}
	}
	return p
}

// check runs the contender on the load once, and compares its output with what the job asks for.
func (c contender) check(t testing.TB) {
	p := c.pipeline(t)
	flb := p.Classic(Service, ForwardInput, c.section, strings.Replace(FileOutput, "match *", "match_regex ^(app|numcount)$", 1),
		Output("stdout", "match histogram")).Start()
	client := p.Dial()
	var input Results
	for _, chunk := range operatortest.AccessChunks() {
		client.Send("app", chunk)
		input = append(input, Decode("app", chunk)...)
	}
	var ranges [4]int
	for _, r := range input {
		size := r.Fields()["size"].(float64)
		for i, high := range []float64{1 << 10, 1 << 20, 10 << 20, 1 << 60} {
			if size < high {
				ranges[i]++
				break
			}
		}
	}
	switch c {
	case logToMetrics:
		want := fmt.Sprintf("1023=%d, 1.04858e+06=%d, 1.04858e+07=%d, +Inf=%d", ranges[0], ranges[0]+ranges[1], len(input)-ranges[3], len(input))
		Eventually(t, "the histogram is "+want, func() bool { return strings.Contains(flb.Stdout(), want) })
	case lua(count):
		client.Send("app", Chunk(time.Now(), `{}`))
	}
	flb.Stop()
	output := p.Output()
	for i, name := range []string{"small", "middle", "large", "huge"} {
		if got := int(output.Sum(name + "_count")); c.job == count && c != logToMetrics && got != ranges[i] {
			t.Errorf("%v counted %d in %s, want %d", c, got, name, ranges[i])
		}
	}
	c.checkRecords(t, input, output.Tagged("app"))
}

func (c contender) checkRecords(t testing.TB, input, output Results) {
	perResult := recordsPerResult[c.job]
	if c == lua(count) {
		output = output[:len(output)-2] // the record that set off the report, and the report
	}
	if len(output) != len(input)/perResult {
		t.Fatalf("%v gave %d records for %d", c, len(output), len(input))
	}
	list, key := map[string]string{window: "window", collect: "recs"}[c.job], map[string]string{window: "client", collect: "request"}[c.job]
	for i, r := range output {
		if list == "" {
			if want := input[(i+1)*perResult-1]; r.Fields()["path"] != want.Fields()["path"] {
				t.Fatalf("%v gave %s, want %s", c, r.JSON, want.JSON)
			}
			continue
		}
		keys := map[any]int{}
		for _, member := range r.Fields()[list].([]any) {
			keys[member.(map[string]any)[key]]++
		}
		if len(keys) != 1 || len(r.Fields()[list].([]any)) != perResult {
			t.Fatalf("%v gave %s, want five records of one %s", c, r.JSON, key)
		}
	}
}

func TestWeirsContendersDoTheJob(t *testing.T) {
	for _, c := range append(weirFilters, withCondition) {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			c.check(t)
		})
	}
}
