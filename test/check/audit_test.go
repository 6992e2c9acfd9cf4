package check

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "weir/test/flbtest"
)

// verdict is what weir test has printed, and its exit status.
type verdict struct {
	t      *testing.T
	text   string
	status int
}

// weirTest writes the files in a folder, and runs the one called test.yaml there. It requires that no temporary file is left.
func weirTest(t *testing.T, files map[string]string, env ...string) verdict {
	t.Helper()
	folder := t.TempDir()
	temporary, err := os.MkdirTemp("", "") // short enough for the path of a socket
	Must(t, err)
	for name, content := range files {
		Must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		Must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
	command := exec.Command(Built(t, "weir"), "test", "--fluent-bit", Binary(t), "--plugins", Built(t, ""), "test.yaml")
	command.Dir, command.Env = folder, append(append(os.Environ(), "TMPDIR="+temporary), env...)
	output, _ := command.CombinedOutput() // the status has it
	Must(t, os.Remove(temporary))
	return verdict{t, string(output), command.ProcessState.ExitCode()}
}

func (v verdict) want(status int, parts ...string) {
	v.t.Helper()
	rest := v.text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			v.t.Fatalf("the output lacks %q, or has it too early:\n%s", part, v.text)
		}
	}
	if v.status != status {
		v.t.Fatalf("the exit status is %d, and not %d:\n%s", v.status, status, v.text)
	}
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

func auditFiles(t *testing.T) map[string]string {
	return map[string]string{
		"test.yaml": readFile(t, "testdata/audit.test.yaml"), "fluent-bit.yaml": readFile(t, "testdata/fluent-bit.yaml"), "rules.yaml": readFile(t, "testdata/rules.yaml"),
	}
}

func TestTheShippedTestsPass(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(Root(), "conf/tests/*.yaml"))
	Must(t, err)
	command := exec.Command(Built(t, "weir"), append([]string{"test", "--plugins", Built(t, "")}, paths...)...)
	command.Env = append(os.Environ(), "FLUENT_BIT="+Binary(t))
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestEachEditThatDropsAuditLogsFails(t *testing.T) {
	t.Parallel()
	const audit = `of 40 records with kubernetes.namespace_name == "audit" did not reach archive`
	for name, edit := range map[string]struct {
		file, old, new string
		want           []string
	}{
		"a changed rule": {"rules.yaml", `== "audit"`, `== "auditing"`, []string{
			"38 " + audit, `20 dropped by the rule "health" of the filter sampling (fluent-bit.yaml:28)`, `"user":"u1","path":"/healthz"`, `18 dropped by the filter sampling`, `"count"`,
		}},
		"a changed match of the output": {"fluent-bit.yaml", "archive\n      match: kube.*", "archive\n      match: kube.*_shop_*", []string{
			"40 " + audit, "40 not routed to archive (fluent-bit.yaml:36), which has match kube.*_shop_*; no output takes the tag", `"tag":"kube.var.log.containers.api-1_audit_api-`,
		}},
		"a changed match of a filter": {"fluent-bit.yaml", "kubernetes\n      match: kube.*", "kubernetes\n      match: kube.*_shop_*", []string{
			`no record meets kubernetes.namespace_name == "audit"`,
		}},
		// The lines that it drops never get the field that the test reads.
		"a grep before all": {"fluent-bit.yaml", "# first", `- {name: grep, alias: probes, match: "*", exclude: log healthz}`, []string{
			"20 " + audit, "20 dropped by the filter grep probes (fluent-bit.yaml:21)", `\"user\":\"u1\",\"path\":\"/healthz\"`,
		}},
		"an excluded path": {"fluent-bit.yaml", "*_fluent-bit-*", "*_audit_*", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := auditFiles(t)
			files[edit.file] = strings.Replace(files[edit.file], edit.old, edit.new, 1)
			if edit.want == nil {
				weirTest(t, files).want(2, `test.yaml:6: no input would read "/var/log/containers/api-1_audit`, "exclude_path *_audit_*")
			} else {
				weirTest(t, files).want(1, append(append([]string{"FAIL  test.yaml:4: audit logs always arrive", "line 17: "}, edit.want...), "0 passed, 1 failed")...)
			}
		})
	}
}

// Every host and port of the configuration is one that this test listens on, so Fluent Bit could not listen there either.
func TestNoHostIsAskedAndNoStateIsTouched(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			conn.Close()
		}
	}()
	files, state := auditFiles(t), t.TempDir()
	files["test.yaml"] += `
  - name: labels and annotations
    inputs:
      - path: /var/log/containers/pay-1_shop_pay-{{id}}.log
        labels: {tier: gold}
        lines: &line '{{time}} stdout F {"n":{{n}}}'
        repeat: 20
      - {path: '/var/log/containers/web-1_shop_web-{{id}}.log', lines: *line, repeat: 20}
      - {path: '/var/log/containers/noisy-1_shop_web-{{id}}.log', lines: *line, repeat: 20, annotations: {fluentbit.io/exclude: true}}
    expect:
      - {output: archive, all: kubernetes.labels.tier == "gold"}
      - {output: archive, count: 2, where: kubernetes.pod_name == "web-1"}
      - {output: archive, none: kubernetes.pod_name == "noisy-1"}
`
	port := listener.Addr().(*net.TCPAddr).Port
	files["fluent-bit.yaml"] = strings.Replace(files["fluent-bit.yaml"], "# first", `- {name: ecs, match: "*", ecs_meta_host: 127.0.0.1, ecs_meta_port: "${PORT}"}`, 1)
	weirTest(t, files, fmt.Sprint("PORT=", port), "STATE="+state).want(0, "the filter ecs is left out", "2 passed, 0 failed")
	if left, err := os.ReadDir(state); len(left) > 0 || err != nil || connections.Load() > 0 {
		t.Errorf("%d connections, and the files %v: %v", connections.Load(), left, err)
	}
}
