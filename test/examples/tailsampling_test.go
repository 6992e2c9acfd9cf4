package examples

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/test/flbtest"
)

// shopRecord is a line of the shop's log, or a result of its counter.
type shopRecord struct {
	Time, Date     time.Time
	ID             string `json:"request_id"`
	Event, Message string
	Status         int
	SampleRate     int `json:"sample_rate"`
	statusCounts
}

type statusCounts struct {
	OK       int `json:"ok_count"`
	Rejected int `json:"rejected_count"`
	Failed   int `json:"failed_count"`
}

func TestTailSamplingRecipe(t *testing.T) { inBothSyntaxes(t, "tail-sampling", testTailSampling) }

func testTailSampling(t *testing.T, e *example) {
	// Requests are decided in order. When this last one is out, a stop finds none undecided.
	lastID := strings.Repeat("f", 32)
	text := e.sample("app.jsonl")
	// Go's RFC 3339, for one, leaves out a fraction that is zero.
	for i, line := range text {
		text[i] = strings.Replace(line, ".000Z", "Z", 1)
	}
	e.rewriteSample("app.jsonl", append(text,
		fmt.Sprintf(`{"time":"2026-01-15T09:30:00.000Z","request_id":%q,"event":"start"}`, lastID)))
	input := decode[shopRecord](t, e.start().sample("app.jsonl"))
	printed := e.until(func(printed flbtest.Results) bool {
		return slices.ContainsFunc(printed, func(r flbtest.Result) bool { return strings.Contains(r.JSON, lastID) })
	})

	requests, counts := map[string][]shopRecord{}, map[time.Time]statusCounts{}
	for _, r := range decode[shopRecord](t, printed.JSON()) {
		if r.ID == "" {
			counts[r.Date] = r.statusCounts
		} else {
			requests[r.ID] = append(requests[r.ID], r)
		}
	}
	equalByKey(t, requests, sampledRequests(t, input))
	equalByKey(t, counts, countsByMinute(input))
}

func sampledRequests(t *testing.T, input []shopRecord) map[string][]shopRecord {
	failed := map[string]bool{}
	for _, r := range input {
		failed[r.ID] = failed[r.ID] || r.Status >= 500
	}
	requests := map[string][]shopRecord{}
	for _, r := range input {
		randomness, err := strconv.ParseUint(r.ID[32-14:], 16, 64)
		flbtest.Must(t, err)
		switch {
		case failed[r.ID]:
			r.SampleRate = 1
		case 20*randomness >= 19<<56:
			r.SampleRate = 20
		default:
			continue
		}
		r.Date = r.Time
		requests[r.ID] = append(requests[r.ID], r)
	}
	return requests
}

func countsByMinute(input []shopRecord) map[time.Time]statusCounts {
	byMinute := map[time.Time]statusCounts{}
	for _, r := range input {
		counts := byMinute[minuteEnd(r.Time)]
		switch {
		case r.Event != "end":
			continue
		case r.Status >= 500:
			counts.Failed++
		case r.Status >= 400:
			counts.Rejected++
		default:
			counts.OK++
		}
		byMinute[minuteEnd(r.Time)] = counts
	}
	return byMinute
}
