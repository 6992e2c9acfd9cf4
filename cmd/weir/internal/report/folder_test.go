package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weir/pkg/metrics"
)

// newYear is 2026-01-01 00:00:00 UTC. The tests count seconds from it.
const newYear = 1767225600

// values is a second's rows by suffix. The other standard files have an idle row.
type values map[string]int64

type moment struct {
	second int64
	values values
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, dir, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

// writeFiles writes the standard files, naming each by a format such as "a%s.csv".
func writeFiles(t testing.TB, dir, format string, moments ...moment) {
	t.Helper()
	for _, series := range metrics.Standard {
		var text []byte
		for _, m := range moments {
			value, given := m.values[series.Suffix]
			if !given && series.Kind == metrics.Mean {
				value = metrics.Idle
			}
			text = append(strconv.AppendInt(text, newYear+m.second, 10), ',')
			text = append(strconv.AppendInt(text, value, 10), '\n')
		}
		writeFile(t, dir, fmt.Sprintf(format, series.Suffix), string(text))
	}
}

// folderOf returns a folder with the instance "a".
func folderOf(t testing.TB, moments ...moment) string {
	dir := t.TempDir()
	writeFiles(t, dir, "a%s.csv", moments...)
	return dir
}

func read(t *testing.T, dir string) *Report {
	t.Helper()
	report, err := Read(dir)
	must(t, err)
	return report
}

func passing(records int64) values { return values{metrics.In: records, metrics.Passed: records} }

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestIDsWithUnderscoresAreToldApart(t *testing.T) {
	dir := t.TempDir()
	ids := []string{"a", "a_b", "b_sink", "c_source"}
	for i, id := range ids {
		writeFiles(t, dir, id+"%s.csv", moment{0, passing(int64(i))})
	}
	writeFile(t, dir, "a_b.slow.csv", "1767225600,4\n")
	report := read(t, dir)
	var got []string
	for _, in := range report.Instances {
		got = append(got, fmt.Sprint(in.ID, " ", in.In.Total, len(in.Metrics)))
	}
	if want := []string{"a 0 0", "a_b 1 1", "b_sink 2 0", "c_source 3 0"}; !slices.Equal(got, want) || len(report.Notes) > 0 {
		t.Errorf("got %q with the notes %q, want %q", got, report.Notes, want)
	}
}

func TestWhatTheRecorderWritesIsRead(t *testing.T) {
	dir := t.TempDir()
	for _, totals := range []metrics.Totals{
		{In: 10, Passed: 3, Held: 7, Matched: []int64{2}},
		{In: 5, Absorbed: 11, Held: 1, Restored: 7, Matched: []int64{1}},
	} {
		settings := metrics.Settings{Dir: dir, ID: "a", Matched: []string{"slow"}, Sample: func() metrics.Totals { return totals }}
		recorder, err := metrics.Start(settings)
		must(t, err)
		settings.ID = "a_source"
		if _, err := metrics.Start(settings); err == nil {
			t.Fatal("a_source started beside a")
		}
		must(t, recorder.Close())
	}
	report := read(t, dir)
	in := report.Instances[0]
	got := []int64{int64(len(report.Instances)), in.In.Total, in.Held.Total, in.Restarts.Total, in.Metrics[0].Total, in.Balance.Proved}
	if want := []int64{1, 15, 1, 1, 3, in.Running}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCountsFromGoCodeNeedNoStandardFiles(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "shop.items.csv.1", "1767225600,3\n")
	writeFile(t, dir, "shop.items.csv", "1767225601,6\n")
	report := read(t, dir)
	want := "shop: 2026-01-01 00:00:00 to 2026-01-01 00:00:01 UTC\n\n" +
		"  User-defined  total  mean/s  peak/s\n  items             9     4.5       6  ▄█\n"
	if got := report.Text(); got != want || !report.Balances() {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	wantText(t, pageOf(t, report), "<svg", ">items<")
}

func TestAMetricNoLongerConfiguredDoesNotStretchTheTime(t *testing.T) {
	dir := folderOf(t, moment{0, values{metrics.Starts: 1}})
	writeFile(t, dir, "a.old.csv", "1700000000,3\n")
	if in := read(t, dir).Instances[0]; in.length() != 1 || in.Metrics[0].Total != 3 || *in.Balance != (Balance{Proved: 1}) || in.Restarts.Total != 0 {
		t.Errorf("got:\n%s", in.text())
	}
}

func TestOneUnreadableInstanceDoesNotHideTheOthers(t *testing.T) {
	dir := folderOf(t, moment{0, nil})
	writeFiles(t, dir, "b%s.csv", moment{0, nil})
	must(t, os.Remove(filepath.Join(dir, "a.HELD.csv")))
	report, err := Read(dir)
	wantText(t, err, "a.HELD.csv: no such file")
	if len(report.Instances) != 1 || report.Instances[0].ID != "b" {
		t.Errorf("got:\n%s", report.Text())
	}
}

func TestAFolderWithoutRowsIsAnError(t *testing.T) {
	dir := folderOf(t)
	writeFile(t, dir, "a.IN copy.csv", "1767225600,3\n")
	report, err := Read(dir)
	wantText(t, err, "has no rows of statistics")
	wantText(t, report.Notes, "a.IN.csv has no rows", `a.IN copy.csv" is not named`)
}

func TestTimesFarApartTakeNoRoom(t *testing.T) {
	report := read(t, folderOf(t, moment{latestSecond - newYear, passing(1)}, moment{-newYear, passing(2)}))
	wantText(t, report.Text(), "1970-01-01 00:00:00 to 9999-12-31 23:59:59 UTC, running for 2 s")
	if size := len(pageOf(t, report)); size > 100_000 {
		t.Errorf("the page of two rows has %d bytes", size)
	}
}

func BenchmarkWeek(b *testing.B) {
	busy := values{
		metrics.In: 123456, metrics.Out: 23456, metrics.Rate: 123456, metrics.Exec: 120, metrics.SourceRate: 123456,
		metrics.SourceExec: 85, metrics.SinkRate: 23456, metrics.SinkExec: 310, metrics.Passed: 23456, metrics.Absorbed: 100000,
	}
	moments := make([]moment, 7*day)
	for i := range moments {
		moments[i] = moment{int64(i), busy}
	}
	dir := folderOf(b, moments...)
	b.ReportAllocs()
	for b.Loop() {
		report, err := Read(dir)
		must(b, err)
		if got := report.Instances[0].In.Total; got != 123456*7*day || pageOf(b, report) == "" {
			b.Fatalf("IN is %d", got)
		}
	}
}
