// Under the race detector, the pools of regexp drop what they are given.
//go:build !race

package expression_test

import (
	"maps"
	"slices"
	"testing"
)

func TestCommonExpressionsAllocateNothing(t *testing.T) {
	for _, source := range slices.Concat(slices.Collect(maps.Keys(comparisons)), slices.Collect(maps.Keys(asTyped))) {
		holds, r := compiled(t, source, body)
		if allocations := testing.AllocsPerRun(5, func() { holds(r) }); allocations > 0 {
			t.Errorf("%s: %v allocations", source, allocations)
		}
	}
}

func TestListsAllocateNothing(t *testing.T) {
	for source := range onLists {
		holds, r := compiled(t, source, combined)
		if allocations := testing.AllocsPerRun(5, func() { holds(r) }); allocations > 0 {
			t.Errorf("%s: %v allocations", source, allocations)
		}
	}
}

func TestReadingLinesAllocatesNothing(t *testing.T) {
	for source := range onLines {
		holds, r := compiled(t, source, errorLine)
		if allocations := testing.AllocsPerRun(5, func() { holds(r) }); allocations > 0 {
			t.Errorf("%s: %v allocations", source, allocations)
		}
	}
}
