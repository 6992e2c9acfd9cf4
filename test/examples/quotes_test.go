package examples

import (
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
	for _, page := range []string{"alerts.md", "fluentd.md"} {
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
