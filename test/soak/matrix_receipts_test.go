package soak

import (
	"strings"
	"sync"

	"weir/pkg/record"
)

// receipts is what has reached an output, by the records' numbers.
type receipts struct {
	mu              sync.Mutex
	arrived, copied []int
	// counts is numeric_counter's results, by their bytes, so that one that is repeated counts once.
	counts map[string]int
	bytes  int
}

func newReceipts(records int) *receipts {
	return &receipts{arrived: make([]int, records), copied: make([]int, records), counts: map[string]int{}}
}

func (r *receipts) take(tag string, chunk []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	record.NewReader(nil).Records([]byte(tag), chunk, func(result *record.Record) {
		switch {
		case result.Malformed != nil:
		case tag == "numcount":
			count, _ := record.Path{record.KeyStep("any_count")}.Lookup(result.Body()).Number()
			if count.Float == 0 {
				return // an idle counter goes on reporting, which is no progress
			}
			r.counts[string(result.Raw)] = int(count.Float)
		case strings.HasPrefix(tag, "window."):
			countNumbers(result.Body(), r.copied)
		default:
			countNumbers(result.Body(), r.arrived)
		}
		r.bytes += len(result.Raw)
	})
}

// countNumbers finds the numbered records in a result, however deep.
func countNumbers(value record.Value, times []int) {
	for item := range value.Items() {
		countNumbers(item, times)
	}
	for key, field := range value.Pairs() {
		if key.Is("n") {
			n, _ := field.Number()
			times[n.Int]++
		} else {
			countNumbers(field, times)
		}
	}
}

func (r *receipts) received() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes
}

func (r *receipts) countWanted(wanted []bool, is func(n int) bool) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n := range wanted {
		if wanted[n] && is(n) {
			count++
		}
	}
	return count
}

func (r *receipts) repeated(wanted []bool) int {
	return r.countWanted(wanted, func(n int) bool { return r.arrived[n] > 1 })
}

func (r *receipts) notArrived(wanted []bool) int {
	return r.countWanted(wanted, func(n int) bool { return r.arrived[n] == 0 })
}

// A request whose last line never came did not fail, and the user has asked to drop those.
func (r *receipts) notArrivedOfFailedRequests(wanted []bool) int {
	return r.countWanted(wanted, func(n int) bool { return r.arrived[n] == 0 && wanted[lastLineOfRequest(n)] })
}

func (r *receipts) notArrivedOrCopied(wanted []bool) int {
	return r.countWanted(wanted, func(n int) bool { return r.arrived[n] == 0 || n%copyEvery == 0 && r.copied[n] == 0 })
}

func (r *receipts) notCounted(wanted []bool) int {
	missing := r.countWanted(wanted, func(int) bool { return true })
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, count := range r.counts {
		missing -= count
	}
	return max(missing, 0)
}

func (r *receipts) notArrivedOrCounted(wanted []bool) int {
	return max(r.notArrived(wanted), r.notCounted(wanted))
}
