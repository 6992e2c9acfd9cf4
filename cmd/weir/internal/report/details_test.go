package report

import (
	"regexp"
	"strings"
	"testing"

	"weir/pkg/metrics"
)

func writeRun(t *testing.T, dir string, totals metrics.Totals) {
	recorder, err := metrics.Start(metrics.Settings{Dir: dir, ID: "a", Plugin: "sampling", Sample: func() metrics.Totals { return totals }})
	must(t, err)
	must(t, recorder.Close())
}

func TestReportNamesThePluginAndTheReasonsThatApplied(t *testing.T) {
	dir := t.TempDir()
	writeRun(t, dir, metrics.Totals{In: 10, Passed: 10, PassedByKeep: 3, PassedByCount: 7, MissingKey: 2, BytesIn: 4000, BytesOut: 900})
	report := read(t, dir)
	text := regexp.MustCompile(" +").ReplaceAllString(report.Text(), " ")
	wantText(t, text, "a (sampling): ", "passed by keep 3 ", "passed by count 7 ", "lacked a key 2 ", "in 4,000 ", "out 900 ")
	if strings.Contains(text, "hash") || strings.Contains(text, "User-defined") || len(report.Notes) > 0 {
		t.Errorf("got the notes %q and:\n%s", report.Notes, text)
	}
}

func TestFolderWithoutDetailsOpensWholeAndContinues(t *testing.T) {
	dir := folderOf(t, moment{0, values{metrics.In: 5, metrics.Passed: 5, metrics.Starts: 1}})
	writeFile(t, dir, "a.bytes_in.csv", "1767225600,4\n")
	report := read(t, dir)
	if in := report.Instances[0]; in.In.Total != 5 || in.Title() != "a" || len(in.Bytes)+len(report.Notes) > 0 {
		t.Fatalf("got the notes %q and:\n%s", report.Notes, report.Text())
	}
	writeRun(t, dir, metrics.Totals{In: 1, Passed: 1, BytesIn: 50})
	report = read(t, dir)
	if in := report.Instances[0]; in.In.Total != 6 || in.Bytes[0].Total != 50 || in.Metrics[0].Total != 4 || !report.Balances() {
		t.Errorf("got:\n%s", report.Text())
	}
	wantText(t, report.Notes, "a has bytes and reasons only from ")
}
