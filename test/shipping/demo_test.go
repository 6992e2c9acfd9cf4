package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// demo returns make demo, and the folder that it will write, beside links to the build under test.
func demo(t *testing.T) (command *exec.Cmd, folder string) {
	build := t.TempDir()
	for _, path := range append(Objects(t), Built(t, "weir")) {
		Must(t, os.Symlink(path, filepath.Join(build, filepath.Base(path))))
	}
	return makeFromBuild(t, "demo", "BUILD="+build), filepath.Join(build, "demo")
}

func requireDemo(t *testing.T, host string, variables ...string) {
	command, folder := demo(t)
	printed := run(t, with(command, variables...))
	for _, text := range []string{host, `  {"fast_count":`, `  {"keys":{"client":`, `  {"complete":true,`} {
		if !strings.Contains(printed, text) {
			t.Errorf("the demo did not print %q:\n%s", text, printed)
		}
	}
	log, err := os.ReadFile(filepath.Join(folder, "app.jsonl"))
	Must(t, err)
	results, err := os.ReadFile(filepath.Join(folder, "results.jsonl"))
	Must(t, err)
	requireMainResults(t, string(log), string(results))
	run(t, exec.Command(Built(t, "weir"), "report", filepath.Join(folder, "stats")))
}

func TestDemoInFluentBit(t *testing.T) {
	t.Parallel()
	Binary(t)
	requireDemo(t, "in Fluent Bit v")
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
	for program, message := range map[string]string{"/no/fluent-bit": "is not a program", "false": "did not get through the log"} {
		command, _ := demo(t)
		if output, err := with(command, "FLUENT_BIT="+program).CombinedOutput(); err == nil || !strings.Contains(string(output), message) {
			t.Errorf("with FLUENT_BIT=%s: %v\n%s", program, err, output)
		}
	}
}
