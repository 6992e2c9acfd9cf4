package shipping

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// project is a compose project in a copy of the checkout, so it shares nothing with a user's own.
type project struct {
	root, name string
	program    []string
	// The host ports of Fluent Bit's own metrics, and of Prometheus.
	port, prometheusPort int
	// owner is the user who has the copy, and never root.
	owner int
}

func newProject(t *testing.T) *project {
	if os.Getenv("WEIR_CONTAINERS") == "" {
		t.Skip("SKIPPED: make test-containers runs this")
	}
	needProgram(t, "docker")
	needRepository(t)
	needBaseImages(t)
	p := &project{root: t.TempDir(), name: fmt.Sprint("weirtest", os.Getpid()), port: FreePort(t), prometheusPort: FreePort(t), owner: os.Getuid()}
	p.program = []string{"docker", "compose"}
	if exec.Command("docker", "compose", "version").Run() != nil {
		needProgram(t, "docker-compose")
		p.program = []string{"docker-compose"}
	}
	run(t, exec.Command("sh", "-c", `cd "$1" && git ls-files -coz --exclude-standard | xargs -0 cp --parents -t "$2"`, "sh", Root(), p.root))
	if p.owner == 0 {
		p.owner = 54321
		run(t, exec.Command("chown", "-R", fmt.Sprint(p.owner), p.root))
		Must(t, os.Chmod(filepath.Dir(p.root), 0o755))
		Must(t, os.Chmod(p.root, 0o755))
	}
	t.Cleanup(func() { p.compose(t, "--profile", "tiers", "down", "--volumes", "--rmi", "local") })
	return p
}

// needBaseImages skips the test unless Docker has the default images, or those that their variables name.
func needBaseImages(t *testing.T) {
	dockerfile, err := os.ReadFile(filepath.Join(Root(), "docker/Dockerfile"))
	Must(t, err)
	services, err := os.ReadFile(filepath.Join(Root(), "docker/docker-compose.yml"))
	Must(t, err)
	for _, argument := range regexp.MustCompile(`(\w+_IMAGE)(?:=|:-)([^\s}]+)`).FindAllStringSubmatch(string(dockerfile)+string(services), -1) {
		image, set := os.LookupEnv(argument[1])
		if !set {
			image = argument[2]
		}
		if exec.Command("docker", "image", "inspect", image).Run() != nil {
			t.Skipf("SKIPPED: Docker has no image %s; pull it, or name another in %s", image, argument[1])
		}
	}
}

func (p *project) compose(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.Command(p.program[0], slices.Concat(p.program[1:], []string{"-f", "docker/docker-compose.yml", "-p", p.name}, args)...)
	command.Dir = p.root
	return run(t, with(command, fmt.Sprint("WEIR_METRICS_PORT=", p.port), fmt.Sprint("WEIR_PROMETHEUS_PORT=", p.prometheusPort)))
}

func (p *project) stats() string { return filepath.Join(p.root, "docker/stats") }

func (p *project) container(t *testing.T, service string) string {
	return strings.TrimSpace(run(t, exec.Command("docker", "ps", "-aq",
		"--filter", "label=com.docker.compose.project="+p.name, "--filter", "label=com.docker.compose.service="+service)))
}

// generated returns the log that a traffic service wrote for a node.
func (p *project) generated(t *testing.T, service string, node int) string {
	return p.compose(t, "--profile", "tiers", "run", "--rm", "--no-deps", "-T", "--entrypoint", "cat", service, fmt.Sprintf("/nodes/%d/app.jsonl", node))
}
