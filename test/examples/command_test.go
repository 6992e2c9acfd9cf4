package examples

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

// example is a configuration, with the command that its opening comment shows.
type example struct {
	*flbtest.Process
	t       *testing.T
	folder  string
	samples string
	command string
}

var shownLine = regexp.MustCompile(`(?m)^#   (.*\n)`)

// prepare reads the command of a file in conf/, and runs the part before && that makes the sample.
func prepare(t *testing.T, file string) *example {
	t.Helper()
	flbtest.Binary(t)
	// The command runs in a folder that looks like a checkout, wherever the build is.
	e := &example{t: t, samples: t.TempDir(), folder: t.TempDir()}
	flbtest.Must(t, os.Symlink(flbtest.Built(t, ""), filepath.Join(e.folder, "build")))
	flbtest.Must(t, os.Symlink(filepath.Join(flbtest.Root(), "conf"), filepath.Join(e.folder, "conf")))
	for _, line := range shownLine.FindAllStringSubmatch(read(t, filepath.Join(flbtest.Root(), "conf", file)), -1) {
		e.command += line[1]
	}
	if !strings.HasSuffix(e.command, "-c conf/"+file+"\n") {
		t.Fatalf("%s shows no command that runs it:\n%s", file, e.command)
	}
	e.command = strings.NewReplacer(
		"fluent-bit ", `"$TEST_BINARY" `, "build/samples/", `"$TEST_SAMPLES"/`, "go run ./cmd/loggen", "build/loggen",
	).Replace(e.command)
	if generate, run, found := strings.Cut(e.command, "&&\n"); found {
		if output, err := e.shell(generate).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", generate, err, output)
		}
		e.command = run
	}
	return e
}

// inBothSyntaxes runs a test on the YAML file of a recipe, and on its classic file.
func inBothSyntaxes(t *testing.T, recipe string, test func(*testing.T, *example)) {
	t.Parallel()
	for _, syntax := range []string{"yaml", "conf"} {
		t.Run(syntax, func(t *testing.T) { test(t, prepare(t, "recipes/"+recipe+"."+syntax)) })
	}
}

// replace changes a part of the command, such as a port.
func (e *example) replace(shown, used string) {
	e.t.Helper()
	if !strings.Contains(e.command, shown) {
		e.t.Fatalf("the command has no %s: %s", shown, e.command)
	}
	e.command = strings.Replace(e.command, shown, used, 1)
}

// edit runs a changed copy of the configuration.
func (e *example) edit(shown, used string) {
	e.t.Helper()
	name := strings.TrimSpace(e.command[strings.LastIndex(e.command, "-c ")+3:])
	text := read(e.t, filepath.Join(e.folder, name))
	if !strings.Contains(text, shown) {
		e.t.Fatalf("%s has no %s", name, shown)
	}
	text = strings.ReplaceAll(strings.Replace(text, shown, used, 1), " ../", " "+e.folder+"/conf/")
	flbtest.Must(e.t, os.WriteFile(filepath.Join(e.folder, "edited"+filepath.Ext(name)), []byte(text), 0o644))
	e.replace(name, "edited"+filepath.Ext(name))
}

func (e *example) shell(script string) *exec.Cmd {
	command := exec.Command("sh", "-c", script)
	command.Dir = e.folder
	command.Env = append(os.Environ(), "TEST_BINARY="+flbtest.Binary(e.t), "TEST_SAMPLES="+e.samples)
	return command
}

// start launches Fluent Bit before the test queues for a parallel slot, so the examples' waits overlap.
func (e *example) start() *example {
	e.Process = flbtest.Launch(e.t, e.shell("exec env "+e.command))
	e.t.Parallel()
	return e
}

// sample returns the lines of a generated file.
func (e *example) sample(name string) []string {
	return lines(read(e.t, filepath.Join(e.samples, name)))
}

func (e *example) rewriteSample(name string, lines []string) {
	flbtest.Must(e.t, os.WriteFile(filepath.Join(e.samples, name), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

// untilExit returns the output of an example that ends with its input.
func (e *example) untilExit() flbtest.Results {
	e.t.Helper()
	if status := e.Wait(); status != 0 {
		e.t.Fatalf("exit status %d", status)
	}
	return e.printed()
}

// until stops an example once its output is enough, and returns all of it.
func (e *example) until(enough func(flbtest.Results) bool) flbtest.Results {
	e.t.Helper()
	e.AwaitStart()
	flbtest.Eventually(e.t, "the results arrive", func() bool { return enough(e.printed()) })
	e.Stop()
	return e.printed()
}

func (e *example) untilCount(count int) flbtest.Results {
	e.t.Helper()
	return e.until(func(results flbtest.Results) bool { return len(results) >= count })
}

// taggedLine is the default format of the file output.
var taggedLine = regexp.MustCompile(`^(\S+): \[[\d.]+, (\{.*\})\]$`)

func (e *example) printed() (results flbtest.Results) {
	for _, line := range lines(e.Stdout()) {
		if parts := taggedLine.FindStringSubmatch(line); parts != nil {
			results = append(results, flbtest.Result{Tag: parts[1], JSON: parts[2]})
		} else if strings.HasPrefix(line, "{") {
			results = append(results, flbtest.Result{JSON: line})
		}
	}
	return results
}

// lines returns the lines that are whole.
func lines(text string) []string {
	all := strings.Split(text, "\n")
	return all[:len(all)-1]
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	flbtest.Must(t, err)
	return string(text)
}

func decode[T any](t *testing.T, texts []string) []T {
	t.Helper()
	values := make([]T, len(texts))
	for i, text := range texts {
		flbtest.Must(t, json.Unmarshal([]byte(text), &values[i]))
	}
	return values
}

func parseTime(t *testing.T, layout, text string) time.Time {
	t.Helper()
	at, err := time.Parse(layout, text)
	flbtest.Must(t, err)
	return at.UTC()
}

func minuteEnd(at time.Time) time.Time { return at.Truncate(time.Minute).Add(time.Minute) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// equalByKey reports each key that differs, and requires that there are some to compare.
func equalByKey[K comparable, V any](t *testing.T, got, want map[K]V) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("got %d keys, want %d", len(got), len(want))
	}
	reported := 0
	for key := range want {
		if !reflect.DeepEqual(got[key], want[key]) && reported < 10 {
			reported++
			t.Errorf("%v:\n got %+v\nwant %+v", key, got[key], want[key])
		}
	}
}
