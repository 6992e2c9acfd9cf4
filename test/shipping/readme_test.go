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

// blocksOf returns a page's code blocks in one language.
func blocksOf(t *testing.T, page, language string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join(Root(), page))
	Must(t, err)
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, block[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}

func TestTheReadmesFilterGivesItsOutput(t *testing.T) {
	t.Parallel()
	records, filter := blocksOf(t, "README.md", "json"), blocksOf(t, "README.md", "yaml")[0]
	input, want := records[0], records[1]

	t.Run("weir run", func(t *testing.T) {
		config := filepath.Join(t.TempDir(), "readme.yaml")
		Must(t, os.WriteFile(config, []byte(filter), 0o644))
		command := exec.Command(Built(t, "weir"), "run", "-c", config)
		command.Stdin = strings.NewReader(input)
		if got := run(t, command); got != want {
			t.Errorf("got %s", got)
		}
	})

	t.Run("Fluent Bit", func(t *testing.T) {
		p := New(t)
		p.Write("app.jsonl", input)
		flb := p.YAML("parsers:\n  - {name: lines, format: json}\n" + filter +
			"  inputs:\n    - {name: tail, path: app.jsonl, parser: lines, read_from_head: on}\n" +
			"  outputs:\n    - {name: stdout, match: '*', format: json_lines, json_date_key: false}\n").Start()
		Eventually(t, "the result is printed", func() bool { return wholeLines(flb.Stdout()) != "" })
		if flb.Stdout() != want {
			t.Errorf("got %s", flb.Stdout())
		}
	})
}

func TestTheReadmesCommandsWorkAsPasted(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	Must(t, os.MkdirAll(checkout+"/build/demo", 0o755))
	Must(t, os.Symlink(Built(t, "weir"), checkout+"/build/weir"))
	Must(t, os.Symlink(filepath.Join(Root(), "conf"), checkout+"/conf"))
	appendLines(t, checkout+"/build/demo/app.jsonl", shopLog(200))
	lines := regexp.MustCompile(`(?m)^build/weir .*`).FindAllString(strings.Join(blocksOf(t, "README.md", "sh"), ""), -1)
	if len(lines) == 0 {
		t.Fatal("the README has no weir command")
	}
	for _, line := range lines {
		command := exec.Command("sh", "-c", line)
		command.Dir = checkout
		if run(t, command) == "" {
			t.Errorf("%s printed nothing", line)
		}
	}
}

func TestTheCommandsPageShowsRealOutput(t *testing.T) {
	t.Parallel()
	for _, block := range blocksOf(t, "docs/weir-command.md", "console") {
		script, want, _ := strings.Cut(strings.TrimPrefix(block, "$ "), "\nEND\n")
		got, err := with(exec.Command("sh", "-c", script+"\nEND\n"), "PATH="+Built(t, "")+":"+os.Getenv("PATH")).CombinedOutput()
		if err != nil || string(got) != want {
			t.Errorf("%s\ngave %v and\n%s", script, err, got)
		}
	}
}
