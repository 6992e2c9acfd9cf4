package flbtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// Pipeline is a folder for one Fluent Bit's configuration, state and output,
// which lasts over restarts. Fluent Bit runs in it, so paths can be relative.
type Pipeline struct {
	t   testing.TB
	Dir string
	// Port is a free loopback port, which configurations have as ${PORT}.
	Port int
	// Env is further variables for the configuration.
	Env map[string]string
	// Binary is Fluent Bit, and Flags what it gets before -c. They load every plugin, in both forms.
	Binary string
	Flags  []string

	file string
}

// Sections of a classic configuration that most tests want.
const (
	Service = "[SERVICE]\nflush 0.2\ngrace 30\nhot_reload on\n"
	// ForwardInput takes what Pipeline.Dial sends.
	ForwardInput = "[INPUT]\nname forward\nlisten 127.0.0.1\nport ${PORT}\nbuffer_max_size 64M\n"
	// FileOutput writes every chunk as it is, for Pipeline.Output to read.
	FileOutput = "[OUTPUT]\nname file\nmatch *\npath out\nformat msgpack\nworkers 1\n"
)

// New returns an empty pipeline, or skips the test if there is no Fluent Bit.
func New(t testing.TB) *Pipeline {
	t.Helper()
	p := &Pipeline{t: t, Binary: Binary(t), Flags: loadFlags(t), Dir: t.TempDir(), Port: FreePort(t), Env: map[string]string{}}
	Must(t, os.Mkdir(p.Path("out"), 0o755))
	return p
}

// Version returns Fluent Bit's version, such as 5.1.1.
func (p *Pipeline) Version() string {
	p.t.Helper()
	banner, err := exec.Command(p.Binary, "--version").Output()
	Must(p.t, err)
	return regexp.MustCompile(`\d+(\.\d+)+`).FindString(string(banner))
}

// Path returns the path of a file in the pipeline's folder.
func (p *Pipeline) Path(name string) string { return filepath.Join(p.Dir, name) }

// Write writes a file in the pipeline's folder.
func (p *Pipeline) Write(name, content string) {
	p.t.Helper()
	Must(p.t, os.WriteFile(p.Path(name), []byte(content), 0o644))
}

// Classic sets the configuration from sections, whose lines it indents.
func (p *Pipeline) Classic(sections ...string) *Pipeline {
	var text strings.Builder
	for line := range strings.Lines(strings.Join(sections, "\n")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			text.WriteString(line + "\n")
		} else if line != "" {
			text.WriteString("    " + line + "\n")
		}
	}
	p.Write("fluent-bit.conf", text.String())
	return p.Use(p.Path("fluent-bit.conf"))
}

// YAML sets the configuration.
func (p *Pipeline) YAML(text string) *Pipeline {
	p.Write("fluent-bit.yaml", text)
	return p.Use(p.Path("fluent-bit.yaml"))
}

// UseExample sets the configuration to a file in conf/, which loads the plugins from build/ by itself.
func (p *Pipeline) UseExample(name string) *Pipeline {
	Must(p.t, os.Symlink(Built(p.t, ""), p.Path("build")))
	p.Flags = nil
	return p.Use(filepath.Join(Root(), "conf", name))
}

// Use sets the configuration to a file that exists.
func (p *Pipeline) Use(path string) *Pipeline {
	p.file = path
	return p
}

// Filter returns a classic [FILTER] that matches every tag, unless an option says otherwise.
func Filter(name string, options ...string) string { return section("FILTER", name, options) }

// Output is as Filter, for an [OUTPUT].
func Output(name string, options ...string) string { return section("OUTPUT", name, options) }

func section(kind, name string, options []string) string {
	lines := strings.Join(options, "\n")
	if !strings.Contains("\n"+strings.ToLower(lines), "\nmatch") {
		lines += "\nmatch *"
	}
	return fmt.Sprintf("[%s]\nname %s\n%s\n", kind, name, lines)
}

// Command returns the command that runs the pipeline.
func (p *Pipeline) Command(flags ...string) *exec.Cmd {
	command := exec.Command(p.Binary, append(append(flags, p.Flags...), "-c", p.file)...)
	command.Dir, command.Env = p.Dir, append(os.Environ(), fmt.Sprint("PORT=", p.Port))
	for name, value := range p.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// Launch starts Fluent Bit, and does not wait for it.
func (p *Pipeline) Launch(flags ...string) *Process {
	p.t.Helper()
	return Launch(p.t, p.Command(flags...))
}

// Start starts Fluent Bit, and waits until it runs.
func (p *Pipeline) Start() *Process {
	p.t.Helper()
	return p.Launch().AwaitStart()
}

var portsGiven atomic.Int32

// FreePort returns a loopback port that is free, and that stays so over a
// restart: it is below those that the kernel gives to connections, and test
// processes draw from different parts of the range.
func FreePort(t testing.TB) int {
	t.Helper()
	const first, count = 10000, 22000
	for range count {
		port := first + (os.Getpid()*701+int(portsGiven.Add(1)))%count
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}
