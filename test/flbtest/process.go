// Package flbtest runs a real Fluent Bit for tests and benchmarks: $FLUENT_BIT, else the one on PATH.
package flbtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"weir/pkg/operators"
)

// Patience is how long a test waits for something that should happen. It is generous, and times nothing.
const Patience = 60 * time.Second

// Binary returns the path of Fluent Bit, or skips the test.
func Binary(t testing.TB) string {
	t.Helper()
	chosen := os.Getenv("FLUENT_BIT")
	path, err := exec.LookPath(cmp.Or(chosen, "fluent-bit"))
	if err != nil && chosen == "" {
		t.Skip("SKIPPED: this needs a real Fluent Bit; put fluent-bit on PATH or set FLUENT_BIT")
	}
	Must(t, err)
	return path
}

// root is found before any test can change the working directory, which starts inside the repository.
var root = func() string {
	folder, _ := os.Getwd() // without it, nothing is found
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
	}
	return folder
}()

// Root returns the top of the repository.
func Root() string { return root }

var build = sync.OnceValues(func() (string, error) {
	if folder := os.Getenv("WEIR_BUILD"); folder != "" {
		return filepath.Abs(folder)
	}
	if output, err := exec.Command("make", "-C", Root(), "build").CombinedOutput(); err != nil {
		return "", fmt.Errorf("make build: %w\n%s", err, output)
	}
	return filepath.Join(Root(), "build"), nil
})

// Built returns the path of a file that make build leaves, after running that, or of one in $WEIR_BUILD.
func Built(t testing.TB, name string) string {
	t.Helper()
	folder, err := build()
	Must(t, err)
	return filepath.Join(folder, name)
}

// Objects returns the paths of all four plugins, in both forms.
func Objects(t testing.TB) (paths []string) {
	for _, prefix := range []string{"flb-filter_", "out_"} {
		for _, definition := range operators.All {
			paths = append(paths, Built(t, prefix+definition.Name+".so"))
		}
	}
	return paths
}

// loadFlags returns the flags that load Objects.
func loadFlags(t testing.TB) (flags []string) {
	for _, path := range Objects(t) {
		flags = append(flags, "-e", path)
	}
	return flags
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Process is a running program. It is killed at the end of the test, and its log shown if that failed.
// A report of the race detector in its log fails the test.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	output  string
	exited  chan struct{}
}

// Launch starts a command, with its output going to files.
func Launch(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, output: t.TempDir(), exited: make(chan struct{})}
	stdout, stdoutErr := os.Create(filepath.Join(p.output, "stdout"))
	stderr, stderrErr := os.Create(filepath.Join(p.output, "stderr"))
	Must(t, errors.Join(stdoutErr, stderrErr))
	command.Stdout, command.Stderr = stdout, stderr
	// A test that panics cleans nothing up. The group is for the child of --supervisor.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	Must(t, errors.Join(command.Start(), stdout.Close(), stderr.Close()))
	go func() {
		_ = command.Wait() // Wait reads the status
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		log := p.Log()
		if _, report, found := strings.Cut(log, "WARNING: DATA RACE"); found {
			report, _, _ = strings.Cut(report, "==================")
			t.Errorf("process %d has a data race:%s", p.PID(), report)
		} else if t.Failed() {
			t.Logf("the log of process %d ends:\n%s", p.PID(), log[max(0, len(log)-6000):])
		}
	})
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

func (p *Process) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.output, name))
	Must(p.t, err)
	return string(data)
}

// Log returns what the process has written to stderr.
func (p *Process) Log() string { return p.read("stderr") }

// Stdout returns what the process has written to stdout.
func (p *Process) Stdout() string { return p.read("stdout") }

// Running reports whether the process has not yet exited.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	Must(p.t, p.command.Process.Signal(signal))
}

// Freeze sends SIGSTOP, and waits until every thread has stopped.
func (p *Process) Freeze() {
	p.t.Helper()
	p.Signal(syscall.SIGSTOP)
	Eventually(p.t, "every thread has stopped", func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", p.PID()))
		return !slices.ContainsFunc(threads, func(path string) bool {
			stat, _ := os.ReadFile(path)
			return !strings.Contains(string(stat), ") T ")
		})
	})
}

// Wait returns the exit status, which is -1 after a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, "the process exits", func() bool { return !p.Running() })
	return p.command.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if status := p.Wait(); status != 0 {
		p.t.Fatalf("exit status %d", status)
	}
}

// Kill ends the process as kill -9 does.
func (p *Process) Kill() {
	if p.Running() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // it may be exiting
	}
	<-p.exited
}

// AwaitLog waits until the log has the text at least the given number of times.
func (p *Process) AwaitLog(text string, times int) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprintf("the log has %q %d times", text, times), func() bool {
		running := p.Running()
		found := strings.Count(p.Log(), text) >= times
		if !found && !running {
			p.t.Fatalf("the process exited before logging %q", text)
		}
		return found
	})
}

// Pauses is how often an input has been paused at a limit since the last start or reload, and whether it is now.
type Pauses struct {
	Times int
	Now   bool
}

// Pauses reads that from the log. A stop counts as a pause.
func (p *Process) Pauses(input string) (pauses Pauses) {
	log := p.Log()
	log = log[max(0, strings.LastIndex(log, "[fluent bit] version=")):]
	for line := range strings.Lines(log) {
		switch {
		// Weir's own input may meet the limit in its place. Of a threaded input's pause, nothing else is then logged.
		case strings.Contains(line, "] emitter_for_") && strings.Contains(line, " paused ("),
			strings.Contains(line, input+" paused ("), strings.Contains(line, "] pausing "+input):
			if !pauses.Now {
				pauses = Pauses{pauses.Times + 1, true}
			}
		case strings.Contains(line, input+" resume ("):
			pauses.Now = false
		}
	}
	return pauses
}

// started is the last thing that every supported version logs as a pipeline starts.
const started = "stream processor started"

// AwaitStart waits until a Fluent Bit's pipeline runs.
func (p *Process) AwaitStart() *Process {
	p.t.Helper()
	p.AwaitLog(started, 1)
	// Fluent Bit ignores a signal until its main thread has reached its loop, where it sleeps.
	p.awaitMainLoop()
	return p
}

func (p *Process) awaitMainLoop() {
	Eventually(p.t, "the main thread sleeps", func() bool {
		waitingIn, err := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", p.PID()))
		return err != nil || string(waitingIn) == "0" || strings.Contains(string(waitingIn), "nanosleep") || !p.Running()
	})
}

// Reload sends SIGHUP, and waits until the new pipeline runs.
func (p *Process) Reload() {
	p.t.Helper()
	starts := strings.Count(p.Log(), started)
	p.Signal(syscall.SIGHUP)
	p.AwaitLog(started, starts+1)
	p.awaitMainLoop()
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Within(t, Patience, what, holds)
}

// Within is Eventually for what is known to be slow.
func Within(t testing.TB, patience time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline, pause := time.Now().Add(patience), time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
