package main

import (
	"os"
	"strings"
	"testing"
)

// inFolderWith makes the files in a new working directory.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		writeFile(t, name, content)
	}
}

const oneWindow = `{"size":2,"window":[{"n":3},{"n":6}]}` + "\n"

func TestAClassicConfiguration(t *testing.T) {
	t.Setenv("SIZE", "2")
	t.Setenv("EVERY", "the file's own value wins")
	main := `# A comment
[INPUT]
    Name tail
    Tag  kube.*
    Parser docker

[filter]
    Name  grep
    Match *
@include filters/*.conf
[FILTER]
    Name     sampling
    Match    *
    interval 100
    Active   False
[FILTER]
    Name     sampling
    interval 100
[OUTPUT]
    Name stdout
@SET EVERY=3
`
	for _, saved := range []string{main, "\ufeff" + strings.ReplaceAll(main, "\n", "\r\n")} {
		inFolderWith(t, map[string]string{
			"etc/main.conf":      saved,
			"etc/filters/1.conf": "[FILTER]\n\tName Sampling\n\t# why\n\tMatch_Regex ^(?!host).*\n\tInterval ${EVERY} # one in three\n\tPick last\n\tLog_Level debug\n@INCLUDE window.conf",
			"etc/window.conf":    "[FILTER]\n  Name count_window\n  Match kube.stdin\n  size ${SIZE}${UNSET}\n  keep_input ${KEEP:-false}\n",
		})
		weir(numberedLines(6), "run", "-c", "etc/main.conf").want(t, exitOK, oneWindow,
			`main.conf:2: the files take the place of the input "tail", with the tag "kube.*"`,
			`main.conf:2: skipped the input's parser "docker"`,
			`main.conf:7: skipped the filter "grep"`,
			`main.conf:11: skipped the filter "sampling", which is not active`,
			`main.conf:16: skipped the filter "sampling", which has no match`,
			`main.conf:19: skipped the output "stdout"`,
			`window.conf:1: the variable ${UNSET} is not set`)
	}
}

func TestAYAMLConfiguration(t *testing.T) {
	inFolderWith(t, map[string]string{
		"etc/main.YML": `env:
  every: 3
includes:
  - more/window.yaml
pipeline:
  inputs:
    - name: cpu
    - name: tail
      tag: app
      processors:
        logs:
          - name: content_modifier
            condition:
              op: and
          - name: sampling
            match: ignored
            pick: last
            interval: ${every}
        traces:
          - name: sampling
    - name: tail
      processors:
        logs:
          - {name: sampling, interval: 5}
  outputs:
    - name: transaction
`,
		"etc/more/window.yaml": "includes: [size.yaml]\npipeline:\n  filters:\n    - name: count_window\n      match: app\n      size: ${size}\n      keepInput: false\n",
		"etc/more/size.yaml":   "env:\n  - name: size\n    uri: file://size.txt\n",
		"size.txt":             "2\n",
	})
	weir(numberedLines(6), "run", "--format", "jsonl", "-c", "etc/main.YML").want(t, exitOK, oneWindow,
		`main.YML:7: skipped the input "cpu"`, `main.YML:12: skipped the processor "content_modifier"`,
		`main.YML:21: skipped the input "tail"`, `main.YML:26: skipped the output "transaction"; try its options with -F transaction`)
	weir(numberedLines(6), "run", "--format", "jsonl", "-c", "etc/main.YML", "-t", "tail.1").want(t, exitOK, `{"n":5}`+"\n", `match "app" fits no tag that came`)
	weir(numberedLines(6), "run", "--format", "jsonl", "-F", "sampling", "-p", "interval=1", "-p", "rate_key=last", "-c", "etc/main.YML").
		want(t, exitOK, `{"size":2,"window":[{"n":3},{"n":6}],"last":1}`+"\n", "skipped")
}

func TestATrialTouchesNoFileOfTheService(t *testing.T) {
	inFolderWith(t, map[string]string{
		"state/windows": "the service's own",
		"main.yaml": `service:
  storage.path: buffer
pipeline:
  inputs:
    - name: forward
      processors:
        logs:
          - {name: sampling, pick: last, interval: 3, storeFile: state/samples, Stats-Dir: stats}
  filters:
    - {name: count_window, match: "app.*", size: 2, keep_input: no, Store_File: state/windows, journal: on, stats_dir: /proc/none}
`})
	weir(numberedLines(6), "run", "-c", "main.yaml").want(t, exitOK, "{\"n\":3}\n{\"n\":6}\n", "journal, stats_dir, store_file")
	weir(numberedLines(6), "run", "-c", "main.yaml", "-t", "app.x").want(t, exitOK, oneWindow, "journal, stats_dir, store_file")
	top, _ := os.ReadDir(".")
	state, _ := os.ReadDir("state")
	content, _ := os.ReadFile("state/windows")
	if len(top) != 2 || len(state) != 1 || string(content) != "the service's own" {
		t.Errorf("the folder has %v, state has %v, and the store has %q", top, state, content)
	}
}

func TestASendersTagIsTakenFromTheFirstFilter(t *testing.T) {
	inFolderWith(t, map[string]string{"c": "[INPUT]\n Name forward\n[FILTER]\n Name sampling\n Match app.*\n interval 2\n"})
	weir(numberedLines(2), "run", "-c", "c").want(t, exitOK, "{\"n\":2}\n", `the files get the tag "app.log"`)
}

func TestAMatchThatIsNarrowerThanTheInputsTagGivesTheTag(t *testing.T) {
	inFolderWith(t, map[string]string{"c": "[INPUT]\n Name tail\n Tag kube.*\n[FILTER]\n Name sampling\n Match kube.var.*_shop_*\n interval 2\n"})
	weir(numberedLines(2), "run", "--format", "jsonl", "-c", "c").want(t, exitOK, "{\"n\":2}\n", "take the place")
}

func TestTheTimeFieldOfATrial(t *testing.T) {
	inFolderWith(t, map[string]string{"c": "[FILTER]\n Name count_window\n Match *\n size 2\n within 1m\n keep_input no\n[FILTER]\n Name sampling\n Match *\n interval 1\n"})
	const lines = `{"t":"1.1.2026"}` + "\n" + `{"t":"2.1.2026"}` + "\n"
	got := weir(lines, "run", "-c", "c")
	if !strings.Contains(got.stdout, "window") || strings.Count(got.stderr, "--time-field") != 1 {
		t.Errorf("without the flag: %+v", got)
	}
	got = weir(lines, "run", "-c", "c", "--time-field", "t", "--time-format", "%d.%m.%Y")
	if got.status != exitOK || strings.Contains(got.stdout, "window") || strings.Contains(got.stderr, "time") {
		t.Errorf("with it: %+v", got)
	}
}

func TestAWrongConfigurationIsRefusedWithItsPlace(t *testing.T) {
	for _, c := range []struct{ name, content, message string }{
		{"a.conf", "[FILTER]\n Name sampling\n Match *\n interval 0\n", `a.conf:1: sampling_0: option interval "0"`},
		{"a.conf", "[FILTER]\n Name sampling\n Match_Regex (\n", "a.conf:1: match_regex: "},
		{"a.conf", "[FILTER]\n Name\n", `a.conf:2: "Name" has no value`},
		{"a.conf", "[FILTER]\n Match *\n", "a.conf:1: this filter has no name"},
		{"a.conf", "[FILTER\n", "lacks its ]"},
		{"a.conf", "@SET x\n", "NAME=VALUE"},
		{"a.conf", "\n@INCLUDE a.conf\n", "a.conf:2: a.conf is included twice"},
		{"a.conf", "@INCLUDE b*.conf\n", "no file matches"},
		{"a.conf", "@INCLUDE b.conf\n", "b.conf: no such file"},
		{"a.conf", "pipeline:\n", "must end in .yaml"},
		{"a.conf", "[FILTER]\n Name grep\n", "has no Weir filter"},
		{"a.yaml", "", "has no Weir filter"},
		{"a.yaml", "pipeline: [", "a.yaml: "},
		{"a.yaml", "includes: [a.yaml]", "included twice"},
		{"a.yaml", "pipeline:\n  filter: []\n", `a.yaml:2: a pipeline has inputs, filters and outputs, and no "filter"`},
		{"a.yaml", "pipeline:\n  filters:\n    name: sampling\n", "a.yaml:3: expected a list, and found a mapping"},
		{"a.yaml", "env: {a: &x 1, b: *x}", "an alias"},
		{"a.yaml", "pipeline:\n  filters:\n    - {name: sampling, match: a, condition: {op: and}}\n", "condition is a nested block"},
	} {
		inFolderWith(t, map[string]string{c.name: c.content})
		weir("", "run", "-c", c.name).want(t, exitUsage, "", c.message)
	}
}

func TestAMatchThatFitsNoInputGetsNoRecords(t *testing.T) {
	inFolderWith(t, map[string]string{"c": "[INPUT]\n Name stdin\n Tag app\n[FILTER]\n Name sampling\n Match ap\n interval 2\n"})
	weir(numberedLines(2), "run", "-c", "c").want(t, exitOK, numberedLines(2), `no Weir filter's match fits an input's tag, such as "app"`)
}

func TestAProcessorsConditionIsRefusedAsFluentBitRefusesIt(t *testing.T) {
	inFolderWith(t, map[string]string{"c.yaml": "pipeline:\n  inputs:\n    - name: stdin\n      processors:\n        logs:\n" +
		"          - {name: sampling, interval: 2, condition: a == 1}\n"})
	weir("", "run", "-c", "c.yaml").want(t, exitUsage, "", "condition is Fluent Bit's own key")
}
