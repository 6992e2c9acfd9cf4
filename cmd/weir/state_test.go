package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"weir/pkg/store"
)

// savedState returns a store_file in which a plugin has been given the input.
func savedState(t *testing.T, input string, plugin ...string) string {
	path := filepath.Join(t.TempDir(), "state")
	got := weir(input, append([]string{"run", "--results-only", "-t", "app", "-F"}, append(plugin, "-p", "store_file="+path)...)...)
	got.stderr = "" // a rule may warn that it has not matched yet
	got.want(t, exitOK, "")
	return path
}

func withOpenTransactions(t *testing.T) string {
	const input = `{"k":"secret1","t":100}` + "\n" + `{"k":"secret2","t":103}` + "\n" + `{"k":"secret1","t":110}` + "\n"
	return savedState(t, input, "transaction", "-p", "group_by=k", "-p", "end=last true", "-p", "time_field=t", "-p", "id=visits", "-p", "description=two\nlines")
}

func TestStateShowsWhatAFileHoldsButNoContents(t *testing.T) {
	got := weir("", "state", withOpenTransactions(t))
	for _, line := range []string{
		"Plugin +transaction", "Instance +visits", "(Options)? +group_by k", ` +description "two\\nlines"`, "Groups +2", "Held records +3",
		"Undelivered results +0", `Age of groups +7(\.\d+)?s to 10(\.\d+)?s`, `File +\d+ bytes, format version 3, state version \d`,
	} {
		if !regexp.MustCompile("(?m)^" + line + "$").MatchString(got.stdout) {
			t.Errorf("no line is %q in %+v", line, got)
		}
	}
	if got.status != exitOK || strings.Contains(got.stdout, "secret") {
		t.Errorf("got %+v", got)
	}
}

func TestDrainPrintsWhatAStopWouldHave(t *testing.T) {
	const want = `{"complete":false,"reason":"shutdown","duration":10000,"recs":[{"k":"secret1","t":100},{"k":"secret1","t":110}]}` + "\n" +
		`{"complete":false,"reason":"shutdown","duration":0,"recs":[{"k":"secret2","t":103}]}` + "\n"
	path := withOpenTransactions(t)
	weir("", "state", "--drain", path).want(t, exitOK, want)
	if got := weir("", "state", "--drain", "-T", path+".lock"); strings.Count(got.stdout, `{"tag":"app",`) != 2 {
		t.Errorf("with tags: %+v", got)
	}
	weir("", "state", "--drain", "--remove", path).want(t, exitOK, want)
	if left, _ := filepath.Glob(path + "*"); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}

func TestDrainPrintsAMetric(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	counted := weir(numberedLines(3), "run", "--results-only", "-F", "numeric_counter", "-p", "metric_name=lines", "-p", "store_file="+path)
	if !strings.Contains(counted.stdout, "} 3\n") {
		t.Fatalf("got %+v", counted)
	}
	weir("", "state", "--drain", path).want(t, exitOK, counted.stdout)
}

func TestStateReadsEveryFixture(t *testing.T) {
	paths, _ := filepath.Glob("../../pkg/runner/testdata/v*/*.store")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		shown, drained := weir("", "state", path), weir("", "state", "--drain", path)
		if shown.status != exitOK || drained.status != exitOK || drained.stdout == "" {
			t.Errorf("%s: got %+v and %+v", path, shown, drained)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestAFileIsRemovedOnlyAfterAllIsPrinted(t *testing.T) {
	path := withOpenTransactions(t)
	status := command([]string{"state", "--drain", "--remove", path}, nil, fullDisk{}, new(strings.Builder))
	if _, err := os.Stat(path); status != exitInput || err != nil {
		t.Errorf("got status %d, and %v", status, err)
	}
}

func TestStateSaysWhyItCannotReadAFile(t *testing.T) {
	weir("", "state", fileOf(t, "{}\n")).want(t, exitInput, "", "it is not a Weir store file")
	weir("", "state", t.TempDir()).want(t, exitInput, "", "is not a file")
	weir("", "state", "--drain", "--remove", filepath.Join(t.TempDir(), "none")).want(t, exitInput, "", "no such file")
	weir("", "state", "--remove", "state").want(t, exitUsage, "", "need --drain")

	path := withOpenTransactions(t)
	lock, err := store.TryLock(path)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Unlock()
	weir("", "state", "--drain", path).want(t, exitInput, "", "in use by a running instance")
}
