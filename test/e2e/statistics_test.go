package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// column returns a statistics file's values, after checking that no second has two rows.
func column(t *testing.T, p *Pipeline, name string) (values []int) {
	t.Helper()
	previous := 0
	for row := range strings.Lines(string(read(t, p.Path("stats/"+name+".csv")))) {
		var second, value int
		if _, err := fmt.Sscanf(row, "%d,%d\n", &second, &value); err != nil || second <= previous {
			t.Fatalf("%s has the row %q after second %d", name, row, previous)
		}
		previous, values = second, append(values, value)
	}
	return values
}

func columnSum(t *testing.T, p *Pipeline, name string) (sum int) {
	t.Helper()
	for _, value := range column(t, p, name) {
		sum += value
	}
	return sum
}

func TestColumnsSumToWhatWasSentAndReceived(t *testing.T) {
	// Each instance has a tag of its own, gets 1,001 records before a reload and 1,001 after, and is then stopped.
	instances := map[string]struct {
		options                   []string
		passed, absorbed, dropped int
	}{
		"numeric_counter": {[]string{"count_key n", "pattern1 any 0", "keep_input off", "tag numeric_counter", longInterval}, 0, 2002, 0},
		"sampling":        {[]string{"interval 10"}, 200, 0, 1802},
		"transaction":     {[]string{"end n 0$"}, 0, 2002, 0},
		"count_window":    {[]string{"size 5", "keep_input off", "emit_partial on"}, 0, 2002, 0},
	}
	inBothForms(t, func(t *testing.T, f form) {
		var sections []string
		for name, instance := range instances {
			common := []string{"match " + name, "id " + name, "stats_dir stats", "stats_metric1 big n > 1000"}
			sections = append(sections, f.section(name, append(common, instance.options...)...))
		}
		p, flb, _ := startWith(t, sections...)
		for _, end := range []func(){flb.Reload, flb.Stop} {
			client := p.Dial()
			for name := range instances {
				client.SendJSON(name, numbered(1, 1001)...)
			}
			end()
		}
		for name, instance := range instances {
			received := len(f.results(t, p).Tagged(name))
			for suffix, want := range map[string]int{
				".IN": 2002, ".RATE": 2002, "_source.RATE": 2002, ".OUT": received, "_sink.RATE": received, ".big": 2, ".STARTS": 2,
				".PASSED": instance.passed, ".ABSORBED": instance.absorbed, ".DROPPED": instance.dropped, ".ERRORS": 0, ".EVICTED": 0,
			} {
				wantEqual(t, name+suffix, columnSum(t, p, name+suffix), want)
			}
			for _, level := range []string{".HELD", ".QUEUED"} {
				values := column(t, p, name+level)
				wantEqual(t, "the last of "+name+level, values[len(values)-1], 0)
			}
		}
		if output, err := exec.Command(Built(t, "weir"), "report", p.Path("stats")).CombinedOutput(); err != nil {
			t.Errorf("weir report: %v\n%s", err, output)
		}
	})
}

func TestTheExitDoesNotWaitForTheIntervalAndFilesStayInTheirFolder(t *testing.T) {
	p, flb, client := startWith(t, Filter("numeric_counter", "count_key n", "pattern1 any 0", "unit hour", "alias ../a b", "stats_dir new/stats"))
	client.SendJSON("app", `{"n":1}`)
	flb.Stop()
	wantEqual(t, "counted", p.Output().Sum("app_any_count"), 1)
	inside, _ := filepath.Glob(p.Path("new/stats/a_b*.csv"))
	beside, err := os.ReadDir(p.Path("new"))
	Must(t, err)
	wantEqual(t, "files in the folder", len(inside), 26)
	wantEqual(t, "entries beside it", len(beside), 1)
}

func TestPrometheusShowsTheCounters(t *testing.T) {
	p := newPipeline(t)
	p.Env["HTTP_PORT"] = fmt.Sprint(FreePort(t))
	p.Env["STATS_DIR"] = "stats"
	flb := p.UseExample("statistics.conf").Start()
	p.Dial().SendJSON("app", `{"request_id":"a","status":500}`, `{"request_id":"a","event":"end"}`, `{"request_id":"b"}`, `{}`)
	want := []string{
		"# TYPE weir_in_records_total counter", "# TYPE weir_held_bytes gauge",
		`weir_in_records_total{id="requests",plugin="transaction"} 4`,
		`weir_out_records_total{id="requests",plugin="transaction"} 2`,
		`weir_absorbed_records_total{id="requests",plugin="transaction"} 2`,
		`weir_passed_records_total{id="requests",plugin="transaction"} 1`,
		`weir_held_records{id="requests",plugin="transaction"} 1`,
		`weir_matched_records_total{id="requests",plugin="transaction",metric="failed"} 1`,
		`weir_dropped_records_total{id="sampling_0",plugin="sampling"} 2`, // it has no stats_dir
	}
	var page []byte
	defer func() { t.Logf("%s", page) }()
	Eventually(t, "the endpoint has the counters", func() bool {
		response, err := http.Get("http://127.0.0.1:" + p.Env["HTTP_PORT"] + "/api/v2/metrics/prometheus")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, _ = io.ReadAll(response.Body)
		for _, line := range want {
			if !strings.Contains(string(page), line+"\n") && !strings.Contains(string(page), line+" ") {
				return false
			}
		}
		return true
	})
	wantEqual(t, "TYPE lines of one metric", strings.Count(string(page), want[0]), 1)
	flb.Stop()
	wantEqual(t, "the user's metric", columnSum(t, p, "requests.failed"), 1)
}

func TestReloadsTakeNewOptionsAndLeakNothing(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		sections := func(round int) []string {
			common := func(id string) string { return "id " + id + "\nstats_dir stats\nstore_file " + id }
			return []string{
				f.section("sampling", "interval 1", fmt.Sprint("add_prefix round", round), common("s")),
				f.section("numeric_counter", "count_key n", "pattern1 any 0", longInterval, common("c")),
				f.section("transaction", "group_by none", common("t")),
				f.section("count_window", "size 1000", common("w")),
			}
		}
		rounds := 20
		if testing.Short() {
			rounds = 6
		}
		p, flb, _ := startWith(t, sections(0)...)
		var threads, descriptors, memory int
		for round := 1; round <= rounds; round++ {
			configure(p, sections(round)...)
			flb.Reload()
			client := p.Dial()
			client.SendJSON("app", `{"n":1}`)
			f.await(t, p, fmt.Sprintf("round%d.app", round), 1)
			if round == 4 {
				threads, descriptors, memory = flb.Status("Threads"), flb.Descriptors(), flb.Status("VmRSS")
			}
			if round < rounds {
				client.Close()
			}
		}
		t.Logf("from reload 4 to %d: threads %d to %d, descriptors %d to %d, memory %d to %d kB", rounds,
			threads, flb.Status("Threads"), descriptors, flb.Descriptors(), memory, flb.Status("VmRSS"))
		// Go starts a thread when it needs one more at once than ever before, and a save has a file open for a moment.
		wantEqual(t, "threads are flat", flb.Status("Threads") <= threads+10, true)
		wantEqual(t, "descriptors are flat", flb.Descriptors() <= descriptors+4, true)
		wantEqual(t, "memory is flat", flb.Status("VmRSS") <= memory+12<<10, true)
		time.Sleep(time.Second)
		flb.Stop()
		wantEqual(t, "records in", columnSum(t, p, "s.IN"), rounds)
		wantEqual(t, "starts", columnSum(t, p, "s.STARTS"), rounds+1)
	})
}
