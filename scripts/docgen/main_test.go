package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../.."

func TestDocsAreCurrent(t *testing.T) {
	stale, err := stalePages(root)
	if err != nil {
		t.Fatal(err)
	}
	for page := range stale {
		t.Errorf("%s is out of date; run make docs", page)
	}
}

func eachPage(t *testing.T, check func(page, text string)) {
	for _, page := range pages(root) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		check(page, string(text))
	}
}

// The tests of cmd/weir run each YAML pipeline that a page shows.
func TestEveryClassicConfigShownComesFromAFile(t *testing.T) {
	config := regexp.MustCompile(`(?m)^\[(SERVICE|INPUT|FILTER|OUTPUT|PLUGINS)\]$`)
	eachPage(t, func(page, text string) {
		if found := config.FindString(generated.ReplaceAllString(text, "")); found != "" {
			t.Errorf("%s shows %s outside an include", page, found)
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	notInAnchor := regexp.MustCompile("[^a-z0-9_ \n#-]")
	eachPage(t, func(page, text string) {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if found[2] != "" {
				content, _ := os.ReadFile(target)
				anchors := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(content)), ""), " ", "-")
				if !strings.Contains(anchors, "#-"+found[2]+"\n") {
					t.Errorf("%s: %s has no heading #%s", page, target, found[2])
				}
			}
		}
	})
}
