package functions

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestPatternOnLoghub measures on the labelled samples of Loghub (github.com/logpai/loghub; Zhu, He,
// He, Liu and Lyu, ISSRE 2023). WEIR_LOGHUB names a folder with its *_structured.csv files.
func TestPatternOnLoghub(t *testing.T) {
	folder := os.Getenv("WEIR_LOGHUB")
	if folder == "" {
		t.Skip("WEIR_LOGHUB is not set")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*_structured.csv"))
	if len(files) == 0 {
		t.Fatalf("%s has no *_structured.csv files", folder)
	}
	// The sources share one set of patterns, as in a mixed log.
	patterns, kept := map[string]bool{}, map[string]bool{}
	kinds := map[string]bool{}
	lines := 0
	for _, file := range files {
		rows := readCSV(t, file)
		content, template := slices.Index(rows[0], "Content"), slices.Index(rows[0], "EventTemplate")
		patternsBefore, keptBefore, kindsBefore := len(patterns), len(kept), len(kinds)
		for _, row := range rows[1:] {
			lines++
			kinds[row[template]] = true
			pattern := string(new(LineReader).AppendPattern(nil, []byte(row[content])))
			if !patterns[pattern] {
				patterns[pattern] = true
				kept[row[template]] = true
			}
		}
		source, _, _ := strings.Cut(filepath.Base(file), "_")
		t.Logf("%-12s %4d patterns, %3d of %3d kinds", source, len(patterns)-patternsBefore, len(kept)-keptBefore, len(kinds)-kindsBefore)
	}
	lineShare, kindShare := 100*float64(len(patterns))/float64(lines), 100*float64(len(kept))/float64(len(kinds))
	t.Logf("first lines are %.2f%% of %d lines, and have %.2f%% of %d kinds", lineShare, lines, kindShare, len(kinds))
	if lineShare > 6 || kindShare < 98 {
		t.Error("want at most 6% of the lines, with at least 98% of the kinds")
	}
}

func readCSV(t *testing.T, path string) [][]string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}
