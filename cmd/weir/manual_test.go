package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryPipelineInTheManualIsAccepted(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md") // the pattern is valid
	block := regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	accepted := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range block.FindAllStringSubmatch(string(text), -1) {
			if !strings.Contains("\n"+found[1], "\npipeline:\n") {
				continue
			}
			got := weir("", "run", "-c", writeFile(t, filepath.Join(t.TempDir(), "shown.yaml"), found[1]))
			if got.status == exitOK {
				accepted++
			} else if !strings.Contains(got.stderr, "has no Weir filter") { // it may show only outputs
				t.Errorf("%s:\n%s%s", page, found[1], got.stderr)
			}
		}
	}
	if accepted == 0 {
		t.Error("the manual shows no pipeline")
	}
}
