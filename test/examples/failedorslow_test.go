package examples

import (
	"strings"
	"testing"
	"time"
)

func TestFailedOrSlowRecipe(t *testing.T) {
	e := prepare(t, "recipes/failed-or-slow.yaml")
	e.rewriteSample("app.jsonl", append(e.sample("app.jsonl"),
		`{"time":"2026-01-15T10:00:00Z","request_id":"unfinished","event":"start"}`,
		`{"time":"2026-01-15T10:00:00Z","request_id":"slow","event":"start"}`,
		`{"time":"2026-01-15T12:00:02+02:00","request_id":"slow","event":"end","status":200}`,
		`{"time":"2026-01-15T10:00:03Z","request_id":"recovered","event":"step","level":"error"}`,
		`{"time":"2026-01-15T10:00:03Z","request_id":"recovered","event":"end","status":200}`))
	requests := map[string][]shopRecord{}
	for _, r := range decode[shopRecord](t, e.start().sample("app.jsonl")) {
		requests[r.ID] = append(requests[r.ID], r)
	}
	got, want := map[string]int{}, map[string]int{}
	for id, lines := range requests {
		end := lines[len(lines)-1]
		if end.Status >= 500 || end.Time.Sub(lines[0].Time) > time.Second || strings.Contains("unfinished recovered", id) {
			want[id] = len(lines)
		}
	}
	for _, r := range decode[struct {
		ID   string `json:"request_id"`
		Recs []shopRecord
	}](t, e.untilText("recovered", 1).JSON()) {
		got[r.ID] += len(r.Recs)
	}
	equalByKey(t, got, want)
}
