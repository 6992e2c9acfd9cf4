package main

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestResultsOnly(t *testing.T) {
	const window = `{"size":2,"window":[{"n":2},{"n":4}]}` + "\n"
	sample := []string{"run", "--results-only", "-F", "sampling", "-p", "interval=2", "-p", "pick=last"}
	weir(numberedLines(4), sample...).want(t, exitOK, "{\"n\":2}\n{\"n\":4}\n")
	weir(numberedLines(4), append(sample, "-F", "count_window", "-p", "size=2")...).want(t, exitOK, window)
	// The window passes through a later plugin, and is still a result.
	weir(numberedLines(4), append(sample, "-F", "count_window", "-p", "size=2", "-F", "sampling", "-p", "interval=9", "-p", "condition=size == 0")...).
		want(t, exitOK, window)
	// A result may have the input's own tag.
	weir("{\"n\":2}\n{\"n\":3}\n{\"n\":4}\n", "run", "--results-only", "-F", "count_window", "-p", "size=2", "-p", "keep_input=no", "-p", "condition=n != 3").
		want(t, exitOK, window)
}

func TestTheSummary(t *testing.T) {
	got := weir("", "run", "--summary", fileOf(t, numberedLines(2000)),
		"-F", "sampling", "-p", "interval=10", "-p", "keep=n > 1990",
		"-F", "count_window", "-p", "id=batches", "-p", "size=2", "-m", "other")
	table := regexp.MustCompile(`\s+`).ReplaceAllString(got.stderr, " ")
	// A record is a header of 17 bytes, a map's of 5, a key of 2, and a number of 1 to 3.
	for _, row := range []string{
		"sampling_0 (sampling) records bytes in 2,000 53,618 out 209 5,605 passed 209 because keep was true 10 chosen by count, rate or budget 199 dropped (89.5% of the bytes) 1,791 48,013 batches",
		`batches (count_window) records bytes in 0 0 out 0 0 warning: match "other" fits no tag`,
	} {
		if !strings.Contains(table, row) {
			t.Errorf("the summary lacks %q:\n%s", row, got.stderr)
		}
	}
	if strings.Count(got.stderr, "warning") != 1 || strings.Contains(got.stderr, "weir:") || strings.Count(got.stdout, "\n") != 209 {
		t.Errorf("got %+v", got)
	}
}

func TestTheSummaryOfADryRunHasNamesOfItsOwn(t *testing.T) {
	var log strings.Builder
	for n := range 1200 {
		log.WriteString(criLine(time.Duration(n)*100*time.Millisecond, []string{`{"team":"a"}`, `{"team":"b","path":"/health"}`}[n%2]))
	}
	inFolderWith(t, map[string]string{"log": log.String(), "rules.yaml": `rules: [{name: health, when: 'log.path == "/health"', drop: true}]`})
	summary := func(dryRun string) string {
		got := weir("", "run", "--summary", "--format=cri", "log", "-F", "sampling",
			"-p", "budget_per_min=1M", "-p", "share_by=log.team", "-p", "rules_file=rules.yaml", "-p", "dry_run="+dryRun)
		return regexp.MustCompile(`\s+`).ReplaceAllString(got.stderr, " ")
	}
	for dryRun, verb := range map[string]string{"on": "would drop", "off": "dropped"} {
		got := summary(dryRun)
		for _, want := range []string{
			verb + " (54.8% of the bytes) 600 59,400 budget used (2.33% of 2 minutes) 48,960",
			" records bytes " + verb + " bytes share b 600 58 KB 600 58 KB 100% a 600 47.8 KB 0 0 B 0%",
			" records bytes " + verb + " bytes share health 600 58 KB 600 58 KB 100%",
		} {
			if !strings.Contains(got, want) || dryRun == "on" && strings.Contains(got, "dropped") {
				t.Errorf("want %q in\n%s", want, got)
			}
		}
	}
}
