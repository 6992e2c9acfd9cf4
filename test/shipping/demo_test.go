package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"weir/cmd/loggen/sample"
	. "weir/test/flbtest"
)

// demo returns the script of make demo, and the folder that it will write, beside links to the build under test.
func demo(t *testing.T) (command *exec.Cmd, folder string) {
	build := t.TempDir()
	for _, path := range append(Objects(t), Built(t, "weir"), Built(t, "loggen")) {
		Must(t, os.Symlink(path, filepath.Join(build, filepath.Base(path))))
	}
	command = exec.Command("scripts/demo.sh", build)
	command.Dir = Root()
	return command, filepath.Join(build, "demo")
}

func requireDemo(t *testing.T, host string, variables ...string) (folder string) {
	command, folder := demo(t)
	printed := run(t, with(command, variables...))
	for _, text := range []string{host, `  {"fast_count":`, `  {"keys":{"client":`, `  {"complete":true,`} {
		if !strings.Contains(printed, text) {
			t.Errorf("the demo did not print %q:\n%s", text, printed)
		}
	}
	budget := regexp.MustCompile(`saves 9\d%\.\n.* kept (\S+) of their (\S+) lines\.\n +(19|20) of the 20 rare`).FindStringSubmatch(printed)
	if budget == nil || budget[1] != budget[2] {
		t.Errorf("the demo does not show what the budget keeps:\n%s", printed)
	}
	log, err := os.ReadFile(filepath.Join(folder, "app.jsonl"))
	Must(t, err)
	results, err := os.ReadFile(filepath.Join(folder, "results.jsonl"))
	Must(t, err)
	requireMainResults(t, string(log), string(results))

	failed := 0
	for _, r := range requestsIn(t, string(log)) {
		if r.status >= 500 {
			failed++
		}
	}
	gain := message.NewPrinter(language.English).Sprintf("%d lines became %d records, and all %d failed requests were kept.\n",
		strings.Count(string(log), "\n"), strings.Count(string(results), "\n"), failed)
	if !strings.HasSuffix(printed, gain) {
		t.Errorf("the demo does not end with %q:\n%s", gain, printed)
	}
	requireRatesByEventTime(t, string(results))
	return folder
}

// requireRatesByEventTime requires the rate at which the shop served requests, and not that at which its log was read.
func requireRatesByEventTime(t *testing.T, results string) {
	highest := 0.0
	for _, result := range decodeLines[struct {
		Fast float64 `json:"fast_rate"`
		Slow float64 `json:"slow_rate"`
	}](t, results) {
		highest = max(highest, result.Fast+result.Slow)
	}
	if highest < sample.App.Rate/2 || highest > 2*sample.App.Rate {
		t.Errorf("the highest rate is %v requests a second, and the shop serves %v", highest, sample.App.Rate)
	}
}

func TestDemoInFluentBit(t *testing.T) {
	t.Parallel()
	Binary(t)
	folder := requireDemo(t, "in Fluent Bit v")
	run(t, exec.Command(Built(t, "weir"), "report", filepath.Join(folder, "stats")))
}

func TestDemoWithoutFluentBit(t *testing.T) {
	t.Parallel()
	programs := t.TempDir()
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		files, _ := os.ReadDir(folder) // PATH may name folders that do not exist
		for _, file := range files {
			if file.Name() != "fluent-bit" {
				_ = os.Symlink(filepath.Join(folder, file.Name()), filepath.Join(programs, file.Name())) // the first of a name stays
			}
		}
	}
	requireDemo(t, "with weir run", "PATH="+programs, "FLUENT_BIT=")
}

func TestDemoSaysWhyItFails(t *testing.T) {
	t.Parallel()
	for program, reason := range map[string]string{"/no/fluent-bit": "is not a program", "false": "did not get through the log"} {
		command, _ := demo(t)
		if output, err := with(command, "FLUENT_BIT="+program).CombinedOutput(); err == nil || !strings.Contains(string(output), reason) {
			t.Errorf("with FLUENT_BIT=%s: %v\n%s", program, err, output)
		}
	}
}
