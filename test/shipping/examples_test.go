package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

var (
	commandLine  = regexp.MustCompile(`(?m)^#   (.*\n)`)
	checkoutPath = regexp.MustCompile(`[ =]['"]?(build|conf|\./cmd)/`)
)

// requireExamplesRun runs the command that opens each installed example and recipe, in an empty folder.
// test/examples checks their results. Here each must load, and one of each kind must print a record.
func requireExamplesRun(t *testing.T, prefix string) {
	programs := t.TempDir()
	Must(t, os.Symlink(Binary(t), filepath.Join(programs, "fluent-bit")))
	launch := func(path, flags string) *Process {
		text, err := os.ReadFile(path)
		Must(t, err)
		script := ""
		for _, line := range commandLine.FindAllStringSubmatch(string(text), -1) {
			script += line[1]
		}
		if !strings.Contains(script, "fluent-bit ") || checkoutPath.MatchString(script) {
			t.Fatalf("%s has no command that works outside a checkout:\n%s", path, script)
		}
		// With exec, the test's signals reach Fluent Bit itself.
		prepare, last := "", strings.TrimSpace(script)
		if end := strings.LastIndex(script, "&&\n"); end >= 0 {
			prepare, last = script[:end+3], strings.TrimSpace(script[end+3:])
		}
		command := with(exec.Command("sh", "-c", prepare+"exec env "+last+flags), "PATH="+programs+":"+os.Getenv("PATH"))
		command.Dir = t.TempDir()
		return Launch(t, command)
	}

	for _, kind := range []string{"examples/*.*", "recipes/*.*"} {
		paths, err := filepath.Glob(filepath.Join(prefix, "share/weir/conf", kind))
		if len(paths) == 0 {
			t.Fatalf("nothing is installed as %s: %v", kind, err)
		}
		for _, path := range paths {
			if process := launch(path, " --dry-run"); process.Wait() != 0 {
				t.Errorf("%s does not load:\n%s", path, process.Log())
			}
		}
	}
	for _, name := range []string{"examples/sampling-tag.*", "recipes/tail-sampling.*"} {
		paths, err := filepath.Glob(filepath.Join(prefix, "share/weir/conf", name))
		if len(paths) == 0 {
			t.Fatalf("nothing is installed as %s: %v", name, err)
		}
		process := launch(paths[0], "")
		Eventually(t, name+" prints a record", func() bool { return strings.Contains(process.Stdout(), `{"`) })
	}
}
