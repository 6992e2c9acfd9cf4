package shipping

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// fromAnalysisToSaving does what a new user does: it runs the written configuration as it is, and then with dry_run off.
func fromAnalysisToSaving(t *testing.T, logs string) {
	Binary(t)
	folder := t.TempDir()
	weir := func(args ...string) string {
		command := exec.Command(Built(t, "weir"), args...)
		command.Dir = folder
		return run(t, command)
	}
	var predicted struct {
		Saved float64 `json:"bytes_saved_in_backlog"`
	}
	Must(t, json.Unmarshal([]byte(weir("analyze", logs, "--save", "70%", "--write", "weir.yaml", "--json")), &predicted))
	config := filepath.Join(folder, "weir.yaml")
	for _, finding := range []string{"Dry run", "Saving"} {
		if status := Launch(t, exec.Command(Binary(t), "-c", config)).Wait(); status != 0 {
			t.Fatalf("exit status %d", status)
		}
		report := weir("report", "weir-stats")
		var saved float64
		if found := regexp.MustCompile(finding + ` .* which is ([\d.]+)%`).FindStringSubmatch(report); found != nil {
			saved, _ = strconv.ParseFloat(found[1], 64)
		}
		if math.Abs(saved/100-predicted.Saved) > predicted.Saved/10+0.005 {
			t.Fatalf("the analysis says %.3f, and Fluent Bit:\n%s", predicted.Saved, report)
		}
		text, err := os.ReadFile(config)
		Must(t, err)
		Must(t, os.WriteFile(config, []byte(strings.Replace(string(text), "dry_run: on", "dry_run: off", 1)), 0o644))
		time.Sleep(time.Second) // two runs in one second share a row, which the report can only divide roughly
	}
}

func TestFluentBitSavesWhatTheAnalysisSays(t *testing.T) {
	t.Parallel()
	for kind, flags := range map[string]string{"node": "-n 12600 -rate 20", "nginx": "-n 6000", "app": "-n 4000"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			logs := filepath.Join(t.TempDir(), "logs")
			run(t, exec.Command(Built(t, "loggen"), append([]string{kind, "-o", logs}, strings.Fields(flags)...)...))
			fromAnalysisToSaving(t, logs)
		})
	}
}

// WEIR_LOGS is a pattern, such as that of Loghub's files.
func TestFluentBitSavesWhatTheAnalysisSaysOfOtherLogs(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(os.Getenv("WEIR_LOGS"))
	if len(paths) == 0 {
		t.Skip("SKIPPED: WEIR_LOGS names no files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			fromAnalysisToSaving(t, path)
		})
	}
}
