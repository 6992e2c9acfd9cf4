package fluentbit

import (
	"testing"

	"weir/pkg/runner"
)

func (r *receipts) issue() *runner.Receipt {
	r.open.Used = true
	return r.open
}

func TestAReceiptWaitsOnlyForTheChunksThatWereThere(t *testing.T) {
	r := receipts{open: new(runner.Receipt)}
	first := r.issue()
	r.observe([]uintptr{1, 2})
	second := r.issue()
	if r.observe([]uintptr{3, 2}) || first.Confirmed {
		t.Error("confirmed while one of its chunks is there")
	}
	if !r.observe([]uintptr{3, 4}) || !first.Confirmed || second.Confirmed {
		t.Errorf("first %v, second %v", first, second)
	}
	r.observe([]uintptr{4})
	if !second.Confirmed || r.waiting() {
		t.Errorf("second %v, and %d watches are left", second, len(r.watches))
	}
}

func TestALongOutageCostsFewReceiptsAndItsEndConfirmsThemAll(t *testing.T) {
	for _, growsFor := range []int{0, 100} {
		r, issued, chunks := receipts{open: new(runner.Receipt)}, map[*runner.Receipt]bool{}, []uintptr{0}
		for round := range 3 * mostWatches * mostReceipts {
			issued[r.issue()] = true
			if round < growsFor {
				chunks = append(chunks, uintptr(round+1))
			}
			if r.observe(chunks) {
				t.Fatal("confirmed during the outage")
			}
		}
		if len(issued) > mostWatches*mostReceipts+1 {
			t.Errorf("%d receipts", len(issued))
		}
		r.observe(nil)
		for receipt := range issued {
			if !receipt.Confirmed {
				t.Fatal("a receipt is left")
			}
		}
	}
}
