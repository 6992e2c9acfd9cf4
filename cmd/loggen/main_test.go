package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestWrongUsageNamesTheCause(t *testing.T) {
	for args, want := range map[string]string{
		"":              "name a kind",
		"apache":        `"apache" is not a kind`,
		"app nginx":     `"nginx" is one argument too many`,
		"app -n 0":      "-n must be",
		"app -rate 0":   "-rate must be",
		"app -rate NaN": "-rate must be",
		"app -count 3":  "-count",
		"pods":          "name a folder",
	} {
		var stderr strings.Builder
		status := generate(t.Context(), strings.Fields(args), io.Discard, &stderr)
		if message, _, _ := strings.Cut(stderr.String(), "\n"); status != 2 || !strings.Contains(message, want) {
			t.Errorf("loggen %s: status %d, %q; want %q", args, status, message, want)
		}
	}
}

func TestFileIsReplacedButFollowAppends(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "access.log")
	for _, step := range []struct {
		args  string
		lines int
	}{{"nginx -n 5", 5}, {"-n 3 NGINX", 3}, {"nginx -n 1 -follow", 4}} {
		status := generate(t.Context(), append(strings.Fields(step.args), "-o", path), io.Discard, os.Stderr)
		log, err := os.ReadFile(path)
		if lines := strings.Count(string(log), "\n"); status != 0 || err != nil || lines != step.lines {
			t.Errorf("loggen %s: status %d, %d lines, %v; want %d lines", step.args, status, lines, err, step.lines)
		}
	}
}

func TestUnwritableOutputFails(t *testing.T) {
	var stderr strings.Builder
	if status := generate(t.Context(), []string{"app", "-o", t.TempDir()}, io.Discard, &stderr); status != 1 || !strings.Contains(stderr.String(), "is a directory") {
		t.Errorf("status %d, %q", status, stderr.String())
	}
}

// stoppingWriter ends the run once it has been given some requests.
type stoppingWriter struct {
	strings.Builder
	stop func()
}

func (w *stoppingWriter) Write(data []byte) (int, error) {
	if strings.Count(w.String(), `"start"`) > 20 {
		w.stop()
	}
	return w.Builder.Write(data)
}

func TestFollowEndsAfterWholeRequests(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out, began := &stoppingWriter{stop: stop}, time.Now().Truncate(time.Millisecond)
	status := generate(ctx, strings.Fields("app -follow -rate 200"), out, os.Stderr)
	starts, ends := strings.Count(out.String(), `"start"`), strings.Count(out.String(), `"end"`)
	if status != 0 || starts <= 20 || starts != ends {
		t.Errorf("status %d, %d starts, %d ends", status, starts, ends)
	}
	for _, stamp := range regexp.MustCompile(`"time":"(.*?)"`).FindAllStringSubmatch(out.String(), -1) {
		if at, err := time.Parse(time.RFC3339, stamp[1]); err != nil || at.Before(began) || at.After(time.Now()) {
			t.Fatalf("%s is not within the run: %v", stamp[1], err)
		}
	}
}
