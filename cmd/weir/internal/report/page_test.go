package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func pageOf(t testing.TB, report *Report) string {
	var page strings.Builder
	must(t, report.WriteHTML(&page))
	return page.String()
}

func chartOf(t *testing.T, title string, moments ...moment) chart {
	charts := read(t, folderOf(t, moments...)).Instances[0].charts()
	return charts[slices.IndexFunc(charts, func(c chart) bool { return c.Title == title })]
}

func labels(ticks []tick) string {
	var all []string
	for _, t := range ticks {
		all = append(all, t.Label)
	}
	return strings.Join(all, "|")
}

func TestIdleSecondsAreGapsAndRestartsAreMarked(t *testing.T) {
	c := chartOf(t, "Time a record", working(0, 1, 10).with(1, 0), moment{1, nil}, working(3, 1, 1000).with(1, 0))
	got := []string{c.Lines[1].Means, c.Stopped, c.Restarts, c.Failure, labels(c.YTicks)}
	want := []string{"M72 152H191M429 12H548", "M310 12H429V152H310Z", "M429 6V152", "", "10 ns|100 ns|1 µs"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheFirstFailingSecondIsMarked(t *testing.T) {
	if c := chartOf(t, "Throughput", holding(0, 0, 0, 0), holding(1, 1, 0, 0)); c.Failure != "M310 6V152" {
		t.Errorf("got %q", c.Failure)
	}
}

func TestDownsamplingKeepsAPeakOfOneSecond(t *testing.T) {
	moments := make([]moment, 10*mostSlots)
	for i := range moments {
		moments[i].second = int64(i)
	}
	moments[1234].values = passing(4000)
	c := chartOf(t, "Throughput", moments...)
	wantText(t, labels(c.YTicks), "0|1k|2k|3k|4k")
	wantText(t, c.Lines[0].Peaks, "V12H")
	wantText(t, c.Lines[0].Means, "V138H")
	wantText(t, read(t, folderOf(t, moments...)).Text(), "4,000  _______________█______________\n")
}

func TestTimeAxis(t *testing.T) {
	for length, want := range map[int64]string{
		1:        "00:00:00",
		10:       "00:00:00|00:00:02|00:00:04|00:00:06|00:00:08",
		day:      "Jan 1|06:00|12:00|18:00",
		7 * day:  "Jan 1|Jan 2|Jan 3|Jan 4|Jan 5|Jan 6|Jan 7",
		hour + 1: "Jan 1|00:10|00:20|00:30|00:40|00:50|01:00",
	} {
		if got := labels(span{newYear, newYear + length - 1}.timeTicks()); got != want {
			t.Errorf("%d s: got %s, want %s", length, got, want)
		}
	}
}

func TestThePageNeedsNothingElseAndKeepsTextAsText(t *testing.T) {
	dir := folderOf(t, moment{0, nil})
	writeFiles(t, dir, "b%s.csv", working(0, 5, 10))
	writeFile(t, dir, "<img src=x>.csv", "")
	report := read(t, dir)
	report.Dir = "<script>"
	page := pageOf(t, report)
	wantText(t, page, "&lt;script&gt;", "&lt;img src=x&gt;", `<a href="#b">`, "time (UTC)", "records a second")
	if found := regexp.MustCompile(`<script|<img|://|url\(|NaN|Inf|ZgotmplZ`).FindString(page); found != "" {
		t.Errorf("the page has %q", found)
	}
	if got := fmt.Sprint(strings.Count(page, "<section"), strings.Count(page, "<svg")); got != "2 8" {
		t.Errorf("sections and charts: %s, want 2 8", got)
	}
}
