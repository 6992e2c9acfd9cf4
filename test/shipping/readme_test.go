package shipping

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"weir/pkg/metrics"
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
	records, filter := blocksOf(t, "README.md", "json"), blocksOf(t, "README.md", "yaml")[2]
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

func TestTheReadmeAndTheGuideLeadFromAFolderToASaving(t *testing.T) {
	t.Parallel()
	for page, script := range map[string]string{"README": blocksOf(t, "README.md", "sh")[1], "guide": strings.Join(blocksOf(t, "docs/guide.md", "sh"), "")} {
		t.Run(page, func(t *testing.T) {
			folder := t.TempDir()
			Must(t, os.Symlink(Binary(t), filepath.Join(folder, "fluent-bit")))
			command := with(exec.Command("sh", "-ec", "loggen node -n 9000 -rate 30 -o logs\n"+script), "PATH="+folder+":"+Built(t, "")+":"+os.Getenv("PATH"))
			command.Dir = folder
			output, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			total := func(series string) (sum float64) {
				rows, err := os.ReadFile(filepath.Join(folder, "weir-stats", "sampling_0"+series+".csv"))
				Must(t, err)
				for row := range strings.FieldsSeq(string(rows)) {
					value, _ := strconv.ParseFloat(row[strings.Index(row, ",")+1:], 64)
					sum += value
				}
				return sum
			}
			// The statistics have both runs.
			if would, saved := 2*total(metrics.BytesWouldDrop)/total(metrics.BytesIn), 2*total(metrics.BytesDropped)/total(metrics.BytesIn); math.Abs(would-saved) > 0.01 || saved < 0.63 || saved > 0.77 {
				t.Errorf("the dry run would save %.3f, and the real one saved %.3f", would, saved)
			}
		})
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
