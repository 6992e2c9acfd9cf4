package main

import (
	"path/filepath"
	"strings"
	"testing"
)

const testedConfiguration = `service: {parsers_file: /etc/parsers.conf}
pipeline:
  inputs:
    - {name: tail, path: /var/log/*.log, tag: kube.*}
    - {name: tcp, tag: app}
  filters: [{name: sampling, match: "*", interval: "${EVERY}"}]
  outputs: [{name: es, match: "*"}, {name: es, match: "*"}, {name: s3, match: "*"}, {name: prometheus_exporter, match: "*"}]
`

const goodTest = `config: main.yaml
env: {EVERY: 2}
paths: {/etc/: .}
cases:
  - name: one
    inputs:
      - tag: app
        lines: x
    expect:
      - output: s3
        count: 1
`

func runTest(t *testing.T, test string, flags ...string) (status int, stderr string) {
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "main.yaml"), testedConfiguration)
	writeFile(t, filepath.Join(folder, "parsers.conf"), "")
	got := weir("", append([]string{"test", writeFile(t, filepath.Join(folder, "t.yaml"), test)}, flags...)...)
	return got.status, got.stderr
}

func TestWithoutFluentBitOrThePluginsItSaysSo(t *testing.T) {
	for want, flags := range map[string][]string{
		"needs Fluent Bit, and found no /no/fluent-bit": {"--fluent-bit", "/no/fluent-bit"},
		"needs Weir's plugins, and found none in /no":   {"--fluent-bit", "true", "--plugins", "/no"},
	} {
		for _, test := range []string{goodTest, "\ufeff" + strings.ReplaceAll(goodTest, "\n", "\r\n"), strings.Replace(goodTest, "cases", "Cases", 1) + "---\n"} {
			if status, stderr := runTest(t, test, flags...); status != exitUsage || !strings.Contains(stderr, want) {
				t.Errorf("%q gives %d and %s", flags, status, stderr)
			}
		}
	}
}

func TestAWrongTestFileIsRefusedWithItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{goodTest, "# nothing", "t.yaml is empty"},
		{goodTest, goodTest + "---\n" + goodTest, "second YAML document"},
		{goodTest, testedConfiguration, `"pipeline" is no key here`},
		{"main.yaml", "other.yaml", "other.yaml: no such file"},
		{"env: {EVERY: 2}", "", "main.yaml:6: the variable ${EVERY} is not set; give it a value under env:"},
		{"paths: {/etc/: .}", "paths: {/et: .}", "/etc/parsers.conf does not exist here; say where it is under paths:"},
		{"expect:", "expects:", `did you mean expect?`},
		{"name: one", "wait: 1h", "t.yaml:5: the key name is missing"},
		{"name: one", "name: one\n    wait: soon", `t.yaml:6: "wait" must be a duration`},
		{"tag: app", "tag: web", `t.yaml:7: no input would read "web"; the inputs are tail.0, tag kube.*, path /var/log/*.log; tcp.0, tag app`},
		{"tag: app", "repeat: 2", "t.yaml:7: several inputs fit"},
		{"tag: app", "input: tail", "makes its tag from a file's path; give path"},
		{"lines: x", "file: absent.log", "no file matches"},
		{"lines: x", "lines: x\n        file: main.yaml", "either lines or file"},
		{"lines: x", "lines: [a, b]\n        repeat: 50001", "a case may have 100000 lines"},
		{"lines: x", "lines: {{time}}", "put quotes around text"},
		{"s3", "es", "t.yaml:10: output must name one of the configuration's outputs: es.0, es.1, s3.2"},
		{"s3", "prometheus_exporter", "takes only metrics"},
		{"count: 1", "count: 1-3", "must be a number or a range"},
		{"count: 1", "count: 0..", "must be a number or a range"},
		{"count: 1", "count: 1\n        count: 2", "count"},
		{"count: 1", "count: 1\n        all: true", "exactly one of all, none and count"},
		{"count: 1", "all:", `t.yaml:11: "all" has no value`},
		{"count: 1", "all: !complete && x", "put quotes around it"},
		{"count: 1", "all: ! complete", "put quotes around it"},
		{"count: 1", "all: status >", `t.yaml:10: "status >"`},
	} {
		status, stderr := runTest(t, strings.Replace(goodTest, c[0], c[1], 1), "--fluent-bit", "/no/fluent-bit")
		if status != exitUsage || !strings.Contains(stderr, c[2]) {
			t.Errorf("%.60q gives %d and %s", c[1], status, stderr)
		}
	}
}
