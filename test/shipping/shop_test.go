package shipping

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/cmd/loggen/sample"
	"weir/pkg/metrics"
	. "weir/test/flbtest"
)

// shopLog returns the lines of a web shop's log, each with its newline.
func shopLog(requests int) (lines []string) {
	for line := range sample.New(sample.App, 1, sample.Epoch, sample.App.Rate, requests).Lines() {
		lines = append(lines, line.String()+"\n")
	}
	return lines
}

func appendLines(t *testing.T, path string, lines []string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	Must(t, err)
	_, err = file.WriteString(strings.Join(lines, ""))
	Must(t, err)
	Must(t, file.Close())
}

// wholeLines leaves out a last line that is still being written.
func wholeLines(text string) string { return text[:strings.LastIndexByte(text, '\n')+1] }

func decodeLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(wholeLines(text)) {
		values = append(values, *new(T))
		Must(t, json.Unmarshal([]byte(line), &values[len(values)-1]))
	}
	return values
}

// request is what a log says about one request, worked out without Weir.
type request struct {
	id, client        string
	lines, status, ms int
}

func requestsIn(t *testing.T, log string) map[string]request {
	t.Helper()
	requests := map[string]request{}
	for _, line := range decodeLines[struct {
		ID         string `json:"request_id"`
		Client     string
		Status, MS int
	}](t, log) {
		r := requests[line.ID]
		requests[line.ID] = request{line.ID, line.Client, r.lines + 1, max(r.status, line.Status), max(r.ms, line.MS)}
	}
	if len(requests) == 0 {
		t.Fatal("the log is empty")
	}
	return requests
}

// sampled reports whether the id's last 14 digits are in the top Nth of their range.
func (r request) sampled(interval int64) bool {
	digits, _ := new(big.Int).SetString(r.id[18:], 16)
	return digits.Int64() >= 1<<56-1<<56/interval
}

// outcome is the sum of the results that a pipeline printed.
type outcome struct {
	fast, slow int
	// lines has, for each request id, the number of lines in each of its results.
	lines   map[string][]int
	alerted []string
}

func outcomeOf(t *testing.T, printed string) outcome {
	t.Helper()
	sum := outcome{lines: map[string][]int{}}
	for _, result := range decodeLines[struct {
		Fast  float64 `json:"fast_count"`
		Slow  float64 `json:"slow_count"`
		ID    string  `json:"request_id"`
		Event []string
		Recs  []json.RawMessage
		Keys  *struct{ Client string }
	}](t, printed) {
		sum.fast, sum.slow = sum.fast+int(result.Fast), sum.slow+int(result.Slow)
		if result.ID != "" {
			sum.lines[result.ID] = append(sum.lines[result.ID], len(result.Event)+len(result.Recs))
		}
		if result.Keys != nil {
			sum.alerted = append(sum.alerted, result.Keys.Client)
		}
	}
	return sum
}

// count adds a request to the expected counts, as standing for weight requests.
func (o *outcome) count(r request, weight int) {
	if r.ms < 100 {
		o.fast += weight
	} else {
		o.slow += weight
	}
}

// keep expects a request once, and whole.
func (o *outcome) keep(r request) {
	if o.lines == nil {
		o.lines = map[string][]int{}
	}
	o.lines[r.id] = []int{r.lines}
}

// reaches reports whether as much has arrived as is wanted.
func (o outcome) reaches(want outcome) bool {
	return o.fast+o.slow >= want.fast+want.slow && len(o.lines) >= len(want.lines)
}

func (o outcome) require(t *testing.T, want outcome) {
	t.Helper()
	if o.fast != want.fast || o.slow != want.slow {
		t.Errorf("counted %d fast and %d slow, want %d and %d", o.fast, o.slow, want.fast, want.slow)
	}
	if len(o.lines) != len(want.lines) || len(want.lines) == 0 {
		t.Errorf("results for %d requests, want %d", len(o.lines), len(want.lines))
	}
	for _, id := range slices.Sorted(maps.Keys(want.lines)) {
		if !slices.Equal(o.lines[id], want.lines[id]) {
			t.Fatalf("request %s came out in results of %v lines, want %v", id, o.lines[id], want.lines[id])
		}
	}
}

// statistic returns the values of an instance's statistics file so far.
func statistic(dir, id, series string) (values []int) {
	rows, _ := os.ReadFile(filepath.Join(dir, id+series+".csv")) // it may not be there yet
	for row := range strings.Lines(string(rows)) {
		var second, value int
		if _, err := fmt.Sscanf(row, "%d,%d\n", &second, &value); err == nil && strings.HasSuffix(row, "\n") {
			values = append(values, value)
		}
	}
	return values
}

// total adds up an instance's statistics file.
func total(dir, id, series string) (sum int) {
	for _, value := range statistic(dir, id, series) {
		sum += value
	}
	return sum
}

// linesIn returns how many records an instance's statistics say it got.
func linesIn(dir, id string) int { return total(dir, id, metrics.In) }
