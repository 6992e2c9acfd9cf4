package examples

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

func TestPodBudgetRecipe(t *testing.T) { inBothSyntaxes(t, "pod-budget", testPodBudget) }

func testPodBudget(t *testing.T, e *example) {
	const budget = 600
	type line struct {
		File       string
		SampleRate int `json:"sample_rate"`
	}
	podOf := func(file string) string { return strings.Split(filepath.Base(file), "_")[0] }
	began := time.Now()
	files, err := os.ReadDir(filepath.Join(e.start().samples, "containers"))
	flbtest.Must(t, err)
	written, total := map[string]int{}, 0
	for _, file := range files {
		count := len(e.sample("containers/" + file.Name()))
		written[podOf(file.Name())] += count
		total += count
	}
	printed := e.until(func(printed flbtest.Results) bool { return printed.Sum("sample_rate") >= float64(total) })

	passed, weights := map[string]int{}, map[string]int{}
	for _, l := range decode[line](t, printed.JSON()) {
		passed[podOf(l.File)]++
		weights[podOf(l.File)] += l.SampleRate
	}
	equalByKey(t, weights, written)
	// The budget refills while the files are read.
	most := budget + int(time.Since(began).Minutes()*budget)
	for pod, count := range written {
		if passed[pod] < min(count, budget) || passed[pod] > min(count, most) {
			t.Errorf("%d of the %d lines of %s passed, under a budget of %d to %d", passed[pod], count, pod, budget, most)
		}
	}
}
