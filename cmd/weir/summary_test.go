package main

import (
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
