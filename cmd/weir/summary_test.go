package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestResultsOnly(t *testing.T) {
	const window = `{"size":2,"window":[{"n":2},{"n":4}]}` + "\n"
	sample := []string{"run", "--results-only", "-F", "sampling", "-p", "interval=2"}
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
	// A record is a header of 13 bytes, a map's of 5, a key of 2, and a number of 1 to 3.
	for _, row := range []string{
		"sampling_0 (sampling) records bytes in 2,000 45,746 out 209 4,783 passed 209 because keep was true 10 chosen by count 199 dropped 1,791 batches",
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
