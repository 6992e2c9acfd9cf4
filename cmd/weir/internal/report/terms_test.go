package report

import (
	"slices"
	"strings"
	"testing"

	"weir/pkg/metrics"
)

func TestEveryRowIsExplained(t *testing.T) {
	dir := t.TempDir()
	totals := metrics.Totals{
		In: 4, Passed: 4, PassedByKeep: 1, PassedByHash: 1, PassedByCount: 1, PassedByLimit: 1, MissingKey: 1, FailedHaving: 1,
		PassedAsContext: 1, Lost: 1, Sampled: metrics.Sampled{All: metrics.Flow{Dropped: metrics.Amount{Records: 1, Bytes: 1}}, BudgetUsed: 1},
	}
	recorder, err := metrics.Start(metrics.Settings{Dir: dir, ID: "web", Plugin: "sampling", Samples: true, Sample: func() metrics.Totals { return totals }})
	if err == nil {
		err = recorder.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	found, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range found.Instances[0].sections() {
		for _, row := range s.Rows {
			if !slices.ContainsFunc(found.Terms(), func(t term) bool { return t.Name == row.Cells[0] }) {
				t.Errorf("%q has no explanation", row.Cells[0])
			}
		}
	}
	var page strings.Builder
	err = found.WriteHTML(&page)
	for _, shown := range []string{page.String(), found.Text() + found.TermsText()} {
		if err != nil || !strings.Contains(shown, "web (sampling)") || !strings.Contains(shown, "Results that wait to be delivered.") {
			t.Errorf("the plugin or a term is missing (%v):\n%s", err, shown)
		}
	}
}
