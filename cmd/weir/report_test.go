package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/pkg/metrics"
)

func recordedFolder(t *testing.T, totals metrics.Totals) string {
	dir := t.TempDir()
	recorder, err := metrics.Start(metrics.Settings{Dir: dir, ID: "web", Sample: func() metrics.Totals { return totals }})
	if err == nil {
		err = recorder.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestReportCommand(t *testing.T) {
	sound := metrics.Totals{In: 1234, Passed: 1234}
	good, losing := recordedFolder(t, sound), recordedFolder(t, metrics.Totals{In: 2, Passed: 1})
	withOut := func(text string) string {
		dir := recordedFolder(t, sound)
		if err := os.WriteFile(filepath.Join(dir, "web.OUT.csv"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	for name, c := range map[string]struct {
		args           []string
		status         int
		stdout, stderr string
		writesPage     bool
	}{
		"a folder":          {[]string{good}, 0, "1,234", "", false},
		"the flag after":    {[]string{good, "--html", "page.html"}, 0, "holds", "", true},
		"the flag before":   {[]string{"--html=page.html", good}, 0, "holds", "", true},
		"a failing balance": {[]string{losing, "--html", "page.html"}, 1, "FAILS", "", true},
		"a cut row":         {[]string{withOut("17672")}, 0, "holds", "web.OUT.csv:1: the last row", false},
		"a damaged row":     {[]string{withOut("1,x\n"), "--html", "page.html"}, 1, "", "web.OUT.csv:1: ", false},
		"no such folder":    {[]string{"missing"}, 1, "", "missing: no such file", false},
		"an empty folder":   {[]string{"."}, 1, "", "no rows of statistics", false},
		"a page not made":   {[]string{good, "--html", "missing/page.html"}, 1, "holds", "missing/page.html", false},
		"help":              {[]string{"--help"}, 0, "Usage", "", false},
		"no folder":         {nil, 2, "", "give one folder", false},
		"two folders":       {[]string{good, losing}, 2, "", "give one folder", false},
		"no file name":      {[]string{good, "--html="}, 2, "", "needs a file name", false},
		"an unknown flag":   {[]string{good, "--pdf"}, 2, "", "-pdf", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			var stdout, stderr strings.Builder
			status := command(append([]string{"report"}, c.args...), nil, &stdout, &stderr)
			has := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if status != c.status || !has(stdout.String(), c.stdout) || !has(stderr.String(), c.stderr) {
				t.Errorf("status %d, want %d\nstdout: %s\nstderr: %s", status, c.status, &stdout, &stderr)
			}
			if page, _ := os.ReadFile("page.html"); strings.HasSuffix(string(page), "</html>\n") != c.writesPage {
				t.Errorf("the page has %d bytes; wanted one: %v", len(page), c.writesPage)
			}
		})
	}
}
