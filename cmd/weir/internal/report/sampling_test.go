package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"weir/pkg/metrics"
)

func squeezed(r *Report) string { return regexp.MustCompile(" +").ReplaceAllString(r.Text(), " ") }

func samplerFolder(t *testing.T, moments ...moment) string {
	dir := folderOf(t, moments...)
	for _, series := range details {
		var rows strings.Builder
		for _, m := range moments {
			fmt.Fprintf(&rows, "%d,%d\n", newYear+m.second, m.values[series.Suffix])
		}
		writeFile(t, dir, "a"+series.Suffix+".csv", rows.String())
	}
	return dir
}

func TestDryRunsAndRealRunsAreCountedApart(t *testing.T) {
	report := read(t, samplerFolder(t,
		moment{0, values{metrics.Starts: 1, metrics.BytesIn: 100}},
		moment{1, values{metrics.BytesIn: 100, metrics.WouldDrop: 3, metrics.BytesWouldDrop: 150}},
		moment{60, values{metrics.Starts: 1, metrics.BytesIn: 300, metrics.Budget: 400, metrics.BudgetUsed: 300}},
		moment{120, values{metrics.BytesIn: 200, metrics.BytesDropped: 100, metrics.Budget: 400, metrics.BudgetUsed: 100, metrics.PassedAsContext: 2, metrics.Lost: 7}}))
	for _, shown := range []string{squeezed(report), pageOf(t, report)} {
		wantText(t, shown, "would have dropped 150 B of 200 B, which is 75%", "dropped 100 B of 500 B, which is 20%",
			"400 B a minute; 50% used on average, 75% in the busiest minute", "7 results, which an output", "passed as context", "bytes it would drop")
	}
	if len(report.Notes) > 0 {
		t.Errorf("got the notes %q", report.Notes)
	}
}

func TestASecondWithTwoRunsIsSharedByWhatEachDropped(t *testing.T) {
	for want, restart := range map[[2]string]values{
		{"300 B of 400 B", "100 B of 200 B"}: {metrics.Starts: 1, metrics.BytesIn: 200, metrics.BytesWouldDrop: 150},
		{"300 B of 400 B", "250 B of 400 B"}: {metrics.Starts: 1, metrics.BytesIn: 400, metrics.BytesWouldDrop: 150, metrics.BytesDropped: 150},
	} {
		report := read(t, samplerFolder(t,
			moment{0, values{metrics.Starts: 1, metrics.BytesIn: 200, metrics.BytesWouldDrop: 150}},
			moment{1, restart},
			moment{2, values{metrics.BytesIn: 200, metrics.BytesDropped: 100}}))
		wantText(t, squeezed(report), "would have dropped "+want[0], "Saving dropped "+want[1])
	}
}

func TestTheTablesHaveWhatTheRecorderWrote(t *testing.T) {
	dir := t.TempDir()
	flow := func(name string, in, dropped int64) metrics.Flow {
		return metrics.Flow{Name: name, In: metrics.Amount{Records: in, Bytes: 10 * in}, Dropped: metrics.Amount{Records: dropped, Bytes: 10 * dropped}}
	}
	sampled := metrics.Sampled{Groups: []metrics.Flow{flow(`=a,"<b>"`, 50, 10)}, Rules: []metrics.Flow{flow("debug", 4, 3)}}
	for i := range 25 {
		sampled.Groups = append(sampled.Groups, flow(fmt.Sprint("quiet", i), 1, 0))
	}
	for _, sampled.DryRun = range []bool{true, false} {
		recorder, err := metrics.Start(metrics.Settings{Dir: dir, ID: "a", Samples: true, Sample: func() metrics.Totals { return metrics.Totals{Sampled: sampled} }})
		must(t, err)
		must(t, recorder.Close())
	}
	writeFile(t, dir, "a.BY-RULE.csv.1", "time,name\r\n1767225600;debug;6;60;0;0;6;\"60\"\r\n1767225610,debug,1")
	report := read(t, dir)
	wantText(t, squeezed(report), "would drop bytes share\n =a,\"<b>\" 50 500 B 10 100 B 20%\n", "(7 more) 7 70 B 0",
		"would drop bytes share\n debug 4 40 B 3 30 B 75%\n", "dropped bytes share\n debug 10 100 B 9 90 B 90%\n")
	wantText(t, pageOf(t, report), "=a,&#34;&lt;b&gt;&#34;", "quiet24")
	wantText(t, report.Notes, "a.BY-RULE.csv.1:3: ")

	writeFile(t, dir, "a.BY-RULE.csv", `1767225600,debug,6,"6,000",0,0,6`+"\n")
	if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), "a.BY-RULE.csv:1: ") {
		t.Errorf("got %v", err)
	}
}
