package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
	. "weir/test/flbtest"
)

// newPipeline returns a pipeline for a test that runs beside the others.
func newPipeline(t *testing.T) *Pipeline {
	t.Parallel()
	return New(t)
}

// startWith starts a forward input, the given sections and the file output.
func startWith(t *testing.T, sections ...string) (*Pipeline, *Process, *Client) {
	t.Helper()
	p := newPipeline(t)
	flb := configure(p, sections...).Start()
	return p, flb, p.Dial()
}

func configure(p *Pipeline, sections ...string) *Pipeline {
	return p.Classic(Service, ForwardInput, strings.Join(sections, "\n"), FileOutput)
}

// form is a way to host a plugin, for the tests that both must pass.
type form runner.Form

var (
	asFilter = form(runner.Filter)
	asOutput = form(runner.Output)
)

func inBothForms(t *testing.T, test func(t *testing.T, f form)) {
	t.Parallel()
	t.Run("filter", func(t *testing.T) { test(t, asFilter) })
	t.Run("output", func(t *testing.T) { test(t, asOutput) })
}

func (f form) section(plugin string, options ...string) string {
	if f == asFilter {
		return Filter(plugin, options...)
	}
	return Output(plugin, append(slices.Clone(options), "sink file:sink.jsonl", "workers 1")...)
}

// results returns what has left: through the file output, or through the sink.
func (f form) results(t *testing.T, p *Pipeline) Results {
	if f == asFilter {
		return p.Output()
	}
	return ParseLines(t, read(t, p.Path("sink.jsonl")))
}

func (f form) await(t *testing.T, p *Pipeline, pattern string, count int) (results Results) {
	t.Helper()
	Eventually(t, "the results arrive", func() bool {
		results = f.results(t, p).Tagged(pattern)
		return len(results) >= count
	})
	return results
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

// numbered returns the bodies {"n":first} to {"n":last}.
func numbered(first, last int) []string { return ot.Numbered(`{"n":%d}`, first, last) }

// wantJSON compares _offsets only if they are wanted, since most tests stamp their records with the present time.
func wantJSON(t *testing.T, results Results, want ...string) {
	t.Helper()
	got := results.JSON()
	if slices.Equal(want, WithoutOffsets(want)) {
		got = WithoutOffsets(got)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantLogged(t *testing.T, flb *Process, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(flb.Log(), text) {
			t.Errorf("the log lacks %q", text)
		}
	}
}

// wantRefusal requires that Fluent Bit exits with an error, not a crash, and logs the texts.
func wantRefusal(t *testing.T, flb *Process, texts ...string) {
	t.Helper()
	if status := flb.Wait(); status <= 0 || strings.Contains(flb.Log(), "SIGSEGV") {
		t.Errorf("exit status %d, want a refusal", status)
	}
	wantLogged(t, flb, texts...)
}

// longInterval keeps a counter from reporting before the stop, on all but one day in ten years.
const longInterval = "count_interval 3650d"
