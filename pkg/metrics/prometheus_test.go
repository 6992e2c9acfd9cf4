package metrics

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPrometheusNamesAndValues(t *testing.T) {
	totals := Totals{
		In: 1, Out: 2, Used: 3, Passed: 4, Absorbed: 5, Dropped: 6, Restored: 7, Evicted: 8, Errors: 9, Held: 10, HeldBytes: 11,
		Queued: 12, ReadTime: 250 * time.Millisecond, WorkTime: 500 * time.Millisecond, SendTime: 1500 * time.Millisecond,
		PassedByKeep: 13, PassedByHash: 14, PassedByCount: 15, PassedByLimit: 16, MissingKey: 17, FailedHaving: 18, BytesIn: 19, BytesOut: 20, Lost: 21,
	}
	want := map[string]float64{
		"in_records_total": 1, "out_records_total": 2, "used_records_total": 3, "passed_records_total": 4,
		"absorbed_records_total": 5, "dropped_records_total": 6, "restored_records_total": 7, "evicted_groups_total": 8,
		"errors_total": 9, "held_records": 10, "held_bytes": 11, "queued_records": 12,
		"source_seconds_total": 0.25, "operator_seconds_total": 0.5, "sink_seconds_total": 1.5,
		"passed_by_keep_records_total": 13, "passed_by_hash_records_total": 14, "passed_by_count_records_total": 15,
		"passed_by_limit_records_total": 16, "missing_key_records_total": 17, "failed_having_results_total": 18,
		"in_bytes_total": 19, "out_bytes_total": 20, "lost_results_total": 21,
	}
	got := map[string]float64{}
	for _, metric := range Prometheus {
		got[metric.Name] += metric.Value(&totals)
		if metric.IsGauge == strings.HasSuffix(metric.Name, "_total") {
			t.Errorf("%s: counters, and only they, end in _total", metric.Name)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheManualNamesEachMetricAndFile(t *testing.T) {
	page, err := os.ReadFile("../../docs/statistics.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, metric := range slices.Concat(Prometheus, PrometheusSampling) {
		names = append(names, "`"+metric.Name+"`")
	}
	for _, series := range slices.Concat(Standard, Details, Sampling) {
		if name, isShort := strings.CutPrefix(series.Suffix, "."); isShort {
			names = append(names, "`"+name+"`")
		} else {
			names = append(names, "<id>"+name)
		}
	}
	for _, name := range names {
		if !strings.Contains(string(page), name) {
			t.Errorf("the page lacks %s", name)
		}
	}
}
