// Under the race detector, the pools of regexp drop what they are given.
//go:build !race

package expression_test

import (
	"maps"
	"slices"
	"testing"
)

func TestTheDirectPathAllocatesNothing(t *testing.T) {
	for _, source := range slices.Concat(slices.Collect(maps.Keys(direct)), slices.Collect(maps.Keys(asTyped))) {
		holds, r := usual.with(t, source, body)
		if allocations := testing.AllocsPerRun(5, func() { holds(r) }); allocations > 0 {
			t.Errorf("%s: %v allocations", source, allocations)
		}
	}
}

func TestListsAllocateNothing(t *testing.T) {
	for source := range onLists {
		holds, r := usual.with(t, source, combined)
		if allocations := testing.AllocsPerRun(5, func() { holds(r) }); allocations > 0 {
			t.Errorf("%s: %v allocations", source, allocations)
		}
	}
}
