// Command docgen fills in the parts of the docs that come from the code and from conf/.
// It runs at the top of the repository, and rewrites what lies between a marker and <!-- end -->:
//
//	<!-- options PLUGIN -->       the plugin's option table, or with "shared" the common one
//	<!-- include FILE -->         the file
//	<!-- include FILE SECTION --> its [SECTION]s, if it is a classic configuration, or that function of a Go file
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"weir/pkg/config"
	"weir/pkg/operators"
	"weir/pkg/runner"
)

func main() {
	stale, err := stalePages(".")
	for page, text := range stale {
		err = errors.Join(err, os.WriteFile(page, []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func pages(root string) []string {
	found, _ := filepath.Glob(filepath.Join(root, "docs", "*.md")) // the pattern is valid
	top, _ := filepath.Glob(filepath.Join(root, "*.md"))
	return append(top, found...)
}

var generated = regexp.MustCompile(`(?s)(<!-- (options|include) (\S+)(?: (\S+))? -->).*?<!-- end -->`)

// stalePages returns the new text of each page that differs from it.
func stalePages(root string) (stale map[string]string, failure error) {
	stale = map[string]string{}
	for _, page := range pages(root) {
		old, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		text := generated.ReplaceAllStringFunc(string(old), func(block string) string {
			parts := generated.FindStringSubmatch(block)
			content, err := optionTable(parts[3])
			if parts[2] == "include" {
				content, err = include(filepath.Join(root, parts[3]), parts[4])
			}
			if err != nil {
				failure = errors.Join(failure, fmt.Errorf("%s: %w", page, err))
				return block
			}
			return parts[1] + "\n" + content + "<!-- end -->"
		})
		if text != string(old) {
			stale[page] = text
		}
	}
	return stale, failure
}

func optionTable(name string) (string, error) {
	options := runner.SharedOptions()
	if definition, found := operators.Find(name); found {
		options = runner.Options(definition)
	} else if name != "shared" {
		return "", fmt.Errorf("no plugin is called %s", name)
	}
	return "\n" + config.Markdown(options) + "\n", nil
}

func include(path, section string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text := string(data)
	if section != "" {
		text = sections(text, sectionStart(path, section))
		if text == "" {
			return "", fmt.Errorf("%s has no %s", path, section)
		}
	}
	language := map[string]string{".go": "go", ".conf": "ini", ".yaml": "yaml", ".yml": "yaml"}[filepath.Ext(path)]
	return "```" + language + "\n" + strings.TrimSpace(text) + "\n```\n", nil
}

func sectionStart(path, section string) *regexp.Regexp {
	if filepath.Ext(path) == ".go" {
		return regexp.MustCompile(`(?m)^func .*\b` + regexp.QuoteMeta(section) + `\(`)
	}
	return regexp.MustCompile(`(?m)^\[` + regexp.QuoteMeta(section) + `\]$`)
}

// sections returns the paragraphs that have the start, and so the comments above it too.
func sections(text string, start *regexp.Regexp) string {
	var kept []string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if start.MatchString(paragraph) {
			kept = append(kept, paragraph)
		}
	}
	return strings.Join(kept, "\n\n")
}
