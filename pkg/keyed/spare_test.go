package keyed

import "testing"

func TestSpareBuffersAreReusedButStayNearTheLimit(t *testing.T) {
	budget := &Budget{MaxKeys: 1 << 20, MaxBytes: 1 << 20}
	buffers := make([][]byte, 0, 1<<10)
	fillAndEmpty := func(size int) {
		for budget.Bytes+size <= budget.MaxBytes {
			buffers = append(buffers, budget.take(size))
			if total := budget.Bytes + budget.spareBytes; total > budget.MaxBytes+budget.MaxBytes/spareShare {
				t.Fatalf("%d bytes are held or spare", total)
			}
		}
		for _, buffer := range buffers {
			budget.give(buffer)
		}
		buffers = buffers[:0]
	}
	for size := 1 << 10; size <= 1<<14; size *= 2 {
		if allocations := testing.AllocsPerRun(3, func() { fillAndEmpty(size) }); allocations > 0 {
			t.Errorf("%v allocations to fill the limit again with buffers of %d", allocations, size)
		}
	}
}
