package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var morning = time.Date(2026, 1, 15, 9, 0, 0, 0, time.UTC)

func criLine(after time.Duration, text string) string {
	return morning.Add(after).Format(time.RFC3339Nano) + " stdout F " + text + "\n"
}

func logsOf(printed string) (logs []string) {
	for line := range strings.Lines(printed) {
		_, log, _ := strings.Cut(line, `"log":"`)
		log, _, _ = strings.Cut(log, `"`)
		logs = append(logs, log)
	}
	return logs
}

func TestFilesShareALimitAsLiveTrafficWould(t *testing.T) {
	var logs [31]strings.Builder
	for n := range 31 * 600 {
		logs[n%31].WriteString(criLine(time.Duration(n)*32*time.Millisecond, fmt.Sprint(n)))
	}
	inFolderWith(t, nil)
	for i := range logs {
		writeFile(t, fmt.Sprintf("logs/%d.log", i), logs[i].String())
	}
	got := weir("", "run", "--format", "cri", "-F", "sampling", "-p", "max_rate_per_min=100", "logs")
	// A full bucket, and then nearly ten minutes' worth.
	if passed := len(logsOf(got.stdout)); passed < 1080 || passed > 1100 {
		t.Errorf("%d lines passed\n%s", passed, got.stderr)
	}
}

func TestFilesAreMergedByTheirTimeField(t *testing.T) {
	const a, b, c = `{"t":100}` + "\n" + `{"trace":1}` + "\n", `{"t":200}` + "\n", `{"t":300}` + "\n"
	first, second := fileOf(t, a+c), fileOf(t, b)
	weir("", append(passAll, "--time-field", "t", first, second)...).want(t, exitOK, a+b+c)
	weir("", append(passAll, "-p", "max_rate_per_min=9", "-p", "time_field=t", first, second)...).want(t, exitOK, a+b+c, "is missing")
	weir("", append(passAll, first, second)...).want(t, exitOK, a+c+b)
}

func TestAStrayDateHoldsUpNoFile(t *testing.T) {
	const years = 30 * 365 * 24 * time.Hour
	for _, stray := range []time.Duration{years, -years} {
		inFolderWith(t, map[string]string{
			"a": criLine(0, "1") + criLine(time.Second, "2") + criLine(stray, "3") + criLine(2*time.Second, "4") + criLine(9*time.Second, "6"),
			"b": criLine(5*time.Second, "5"),
		})
		if got := logsOf(weir("", append(passAll, "--format", "cri", "a", "b")...).stdout); strings.Join(got, "") != "123456" {
			t.Errorf("got %v", got)
		}
	}
}

func TestARemainderLeavesInTheRecordsTime(t *testing.T) {
	log := criLine(0, "again") + criLine(time.Second, "again") + criLine(30*time.Second, "soon") + criLine(10*time.Minute, "late")
	for _, flags := range [][]string{nil, {"--time-field", "time"}} {
		got := weir("", append([]string{"run", "--format", "cri", "-F", "sampling", "-p", "deduplicate=1m", fileOf(t, log)}, flags...)...)
		if order := strings.Join(logsOf(got.stdout), " "); order != "again soon again late" {
			t.Errorf("%v: got %s", flags, order)
		}
	}
}

func TestASamplerDecidesOnTheLastRequestsOfAReplay(t *testing.T) {
	weir("", "run", "--format", "cri", "-F", "sampling", "-p", "interval=1000000", "-p", "hash_key=log", "-p", `keep=log == "x"`, "-p", "hold=5s",
		fileOf(t, criLine(0, "a"))).want(t, exitOK, "")
}

func TestACounterCountsByTheRecordsMinutesOverAGapOfYears(t *testing.T) {
	log := criLine(0, "1") + criLine(time.Second, "2") + criLine(61*time.Second, "3") + criLine(20*365*24*time.Hour, "4")
	got := weir("", "run", "--results-only", "--format", "cri", "-F", "numeric_counter", "-p", "count_key=log", "-p", "pattern1=any 0", "-p", "unit=minute", fileOf(t, log))
	var counts []string
	for _, after := range strings.Split(got.stdout, `any_count":`)[1:] {
		if after[0] != '0' {
			counts = append(counts, after[:1])
		}
	}
	if strings.Join(counts, "") != "211" {
		t.Errorf("got %.2000s%s", got.stdout, got.stderr)
	}
}
