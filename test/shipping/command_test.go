package shipping

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// run returns what a command prints to stdout, and ends the test if it fails.
func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var messages strings.Builder
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &messages)
	}
	return string(output)
}

func with(command *exec.Cmd, variables ...string) *exec.Cmd {
	command.Env = append(command.Environ(), variables...)
	return command
}

// makeCommand runs make in a folder, unaffected by a make that runs the tests.
func makeCommand(dir string, args ...string) *exec.Cmd {
	return with(exec.Command("make", append([]string{"-s", "-C", dir}, args...)...), "MAKEFLAGS=", "DESTDIR=")
}

// makeFromBuild runs a target on the build under test, which it does not build again.
func makeFromBuild(t *testing.T, args ...string) *exec.Cmd {
	return makeCommand(Root(), append([]string{"-o", "build", "BUILD=" + filepath.Dir(Built(t, "weir"))}, args...)...)
}

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("SKIPPED: this needs %s", name)
	}
}

func needRepository(t *testing.T) {
	if exec.Command("git", "-C", Root(), "ls-files", "--error-unmatch", "go.mod").Run() != nil {
		t.Skip("SKIPPED: this needs git, and a checkout that is a git repository")
	}
}
