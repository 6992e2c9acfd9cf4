package numericcounter

import (
	"weir/pkg/keyed"
	"weir/pkg/series"
)

// Past the limits, new groups are counted together in the overflow group, for which there is always room.
const (
	// overflowKey is no real key, each of which ends with a length and a class, or with labelEnd.
	overflowKey   = "+"
	overflowField = series.OverflowLabel
	limitReached  = "max_keys or max_memory is reached; new tags and groups are counted together in the overflow group"
)

// limits is max_keys and max_memory, for a counter's groups as for a meter's.
type limits struct {
	budget  *keyed.Budget
	maxKeys int
	room    int // the bytes up to which groups are added
}

// newLimits leaves memory for the overflow group, and much more if the groups may grow.
func newLimits(budget *keyed.Budget, groupsGrow bool) limits {
	l := limits{budget: budget, maxKeys: budget.MaxKeys, room: budget.MaxBytes - budget.MaxBytes/16}
	if groupsGrow {
		l.room = budget.MaxBytes / 2
	}
	return l
}

// admits reports whether a group of this size fits beside so many others.
func (l *limits) admits(groups, size int) bool {
	return groups < l.maxKeys && l.budget.Bytes+size <= l.room
}

func (l *limits) exceeded(groups int) bool {
	return groups > l.maxKeys+1 || l.budget.Bytes > l.budget.MaxBytes
}
