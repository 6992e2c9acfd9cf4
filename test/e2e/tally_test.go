package e2e

import (
	"sync"
	"testing"

	. "weir/test/flbtest"
)

// tally counts how often each numbered record has arrived, alone or in a transaction.
type tally struct {
	mu      sync.Mutex
	seen    map[float64]int
	reasons map[any]int
}

func newTally() *tally { return &tally{seen: map[float64]int{}, reasons: map[any]int{}} }

func (a *tally) take(tag string, chunk []byte) { a.add(Decode(tag, chunk)) }

func (a *tally) add(results Results) *tally {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range results {
		fields := r.Fields()
		members, joined := fields["recs"].([]any)
		if !joined {
			members, joined = fields["window"].([]any)
		}
		a.reasons[fields["reason"]]++
		if !joined {
			members = []any{fields}
		}
		for _, member := range members {
			a.seen[member.(map[string]any)["n"].(float64)]++
		}
	}
	return a
}

func (a *tally) distinct() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.seen)
}

func (a *tally) wantEachOnce(t *testing.T, count int) {
	t.Helper()
	wantEqual(t, "distinct records", a.distinct(), count)
	for n, times := range a.seen {
		if times != 1 {
			t.Fatalf("record %v arrived %d times", n, times)
		}
	}
}
