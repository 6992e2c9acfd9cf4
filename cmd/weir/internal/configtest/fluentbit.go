package configtest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"weir/pkg/tap"
)

// FluentBit is the program, and the folder of Weir's plugins.
type FluentBit struct{ program, plugins string }

// usualPrograms ends with where Fluent Bit's packages and its image have it.
var usualPrograms = []string{"fluent-bit", "/opt/fluent-bit/bin/fluent-bit", "/fluent-bit/bin/fluent-bit"}

// tapPlugin could be any of the four.
const tapPlugin = "transaction"

// Find returns the given program and folder or, for "", the usual ones.
func Find(program, plugins string) (*FluentBit, error) {
	programs, folders := usualPrograms, []string{plugins}
	if program = cmp.Or(program, os.Getenv("FLUENT_BIT")); program != "" {
		programs = []string{program}
	}
	if plugins == "" {
		own, _ := os.Executable() // without it, nothing is found
		folders = []string{filepath.Dir(own), filepath.Join(filepath.Dir(own), "../lib/weir")}
	}
	f := new(FluentBit)
	for _, program := range slices.Backward(programs) {
		if found, err := exec.LookPath(program); err == nil {
			f.program = absolute(found)
		}
	}
	for _, folder := range slices.Backward(folders) {
		if _, err := os.Stat(objectIn(folder, tapPlugin)); err == nil {
			f.plugins = absolute(folder)
		}
	}
	switch {
	case f.program == "":
		return nil, fmt.Errorf("weir test needs Fluent Bit, and found no %s; install it, name it with --fluent-bit, or use Weir's Docker image", strings.Join(programs, " or "))
	case f.plugins == "":
		return nil, fmt.Errorf("weir test needs Weir's plugins, and found none in %s; name their folder with --plugins", strings.Join(folders, " or "))
	}
	return f, nil
}

func objectIn(folder, plugin string) string { return filepath.Join(folder, "flb-filter_"+plugin+".so") }

// process is a Fluent Bit, with a folder for all that it is given and writes.
type process struct {
	*tap.Link
	folder  string
	command *exec.Cmd
	log     bytes.Buffer // for after the exit
	exited  chan struct{}
}

// patience is how long Fluent Bit may take over one thing.
const patience = time.Minute

// prepare makes the folder. The caller closes the process.
func prepare() (p *process, err error) {
	if len(absolute(os.TempDir())) > 70 {
		return nil, errors.New("the path of the temporary folder is too long for a socket; set TMPDIR to one of at most 70 bytes")
	}
	p = &process{exited: make(chan struct{})}
	if p.folder, err = os.MkdirTemp("", "weir-test-"); err != nil {
		return nil, err
	}
	p.folder = absolute(p.folder)
	if p.Link, err = tap.Open(p.folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.folder))
	}
	return p, nil
}

func (p *process) path(name string) string { return filepath.Join(p.folder, name) }

func (p *process) start(ctx context.Context, f *FluentBit, s *Suite, document []byte, workingDirectory string, plugins []string) error {
	args := []string{"-c", p.path("test.yaml")}
	for _, plugin := range plugins {
		args = append(args, "-e", objectIn(f.plugins, plugin))
	}
	command := exec.CommandContext(ctx, f.program, args...)
	command.Dir, command.Stderr, command.SysProcAttr = workingDirectory, &p.log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	command.Env = os.Environ()
	for name, value := range s.env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Env = append(command.Env, "FLB_LOG_LEVEL=warn", tap.Variable+"="+p.folder)
	if err := cmp.Or(os.WriteFile(args[1], document, 0o600), command.Start()); err != nil {
		return err
	}
	p.command = command
	go func() {
		_ = command.Wait() // the state has it
		close(p.exited)
	}()
	return nil
}

// await waits for a clean exit. It repeats a signal, since Fluent Bit ignores one that comes early.
func (p *process) await(signal syscall.Signal) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		_ = p.command.Process.Signal(signal) // it may have exited
		select {
		case <-p.exited:
			if p.command.ProcessState.Success() {
				return nil
			}
			return p.failure(errors.New(p.command.ProcessState.String()))
		case <-time.After(500 * time.Millisecond):
		}
	}
	return p.failure(errors.New("it did not stop"))
}

// failure ends the process, and adds its log to what went wrong.
func (p *process) failure(err error) error {
	select {
	case <-p.exited:
	case <-time.After(2 * time.Second): // one that refuses its configuration is still saying why
	}
	p.kill()
	return errors.New(strings.Join(append([]string{fmt.Sprintf("Fluent Bit failed (%v)", err)}, p.problems()...), "\n  "))
}

func (p *process) kill() {
	if p.command != nil {
		_ = p.command.Process.Kill() // it may have exited
		<-p.exited
	}
}

func (p *process) close() {
	p.kill()
	_ = errors.Join(p.Close(), os.RemoveAll(p.folder)) // nothing depends on a temporary folder
}

var (
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*m|^\[\d{4}/[^]]*\] `)
	problem    = regexp.MustCompile(`(?i)^\W*(warn|error|panic|fatal)|caught signal \(SIG[^T]`)
	// noProblem fits what any stop logs, an output that only routes lead to, and what keeps the kubernetes filter from its API server.
	noProblem = regexp.MustCompile(`service will shutdown|NO match for null\.|` + noClusterLog)
)

// problems returns the warnings and errors of a process that has exited.
func (p *process) problems() (lines []string) {
	for line := range strings.Lines(p.log.String()) {
		line = strings.TrimSpace(decoration.ReplaceAllString(line, ""))
		if problem.MatchString(line) && !noProblem.MatchString(line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
