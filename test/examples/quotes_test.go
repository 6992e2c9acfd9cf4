package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"weir/test/flbtest"
)

// The configurations are run by other tests, so a page that quotes one shows what works.
func TestPagesQuoteRealConfigurations(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(flbtest.Root(), "conf/*/*.yaml"))
	flbtest.Must(t, err)
	var files []string
	for _, path := range paths {
		files = append(files, read(t, path))
	}
	for _, page := range []string{"recipes.md", "fluentd.md", "patterns.md"} {
		quotes := regexp.MustCompile("(?s)```yaml\n(?:pipeline:\n)?(.*?)```").FindAllStringSubmatch(read(t, filepath.Join(flbtest.Root(), "docs", page)), -1)
		if len(quotes) == 0 {
			t.Errorf("%s shows no configuration", page)
		}
		for _, quote := range quotes {
			if !slices.ContainsFunc(files, func(file string) bool { return strings.Contains(file, quote[1]) }) {
				t.Errorf("%s shows this, which is in no file:\n%s", page, quote[1])
			}
		}
	}
}

func TestEveryPipelineInTheManualIsAccepted(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(flbtest.Root(), "docs/*.md"))
	flbtest.Must(t, err)
	shown, file := 0, filepath.Join(t.TempDir(), "shown.yaml")
	for _, page := range append(pages, filepath.Join(flbtest.Root(), "README.md")) {
		for _, quote := range regexp.MustCompile("(?s)```yaml\n((?:service:[^`]*?)?pipeline:\n.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			shown++
			flbtest.Must(t, os.WriteFile(file, []byte(quote[1]), 0o644))
			if output, err := exec.Command(flbtest.Built(t, "weir"), "run", "-c", file, "-").CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", page, err, output)
			}
		}
	}
	if shown == 0 {
		t.Error("no page shows a pipeline")
	}
}
