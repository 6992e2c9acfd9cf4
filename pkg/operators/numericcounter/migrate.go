package numericcounter

import (
	"math"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// migrateToBins turns state version 1 into 2. A group's quantile bins leave
// its numbers, and the counter gains those of closing.
func migrateToBins(_ operator.Settings, state *keyed.Image) error {
	const countsAt = 6 // after the end, counted, and the four figures of the summary
	if len(state.Tables) != 1 {
		return keyed.ErrImage
	}
	state.Numbers = append(state.Numbers, 0, 0)
	for i := range state.Tables[0] {
		entry := &state.Tables[0][i]
		numbers := entry.Numbers
		if len(numbers) <= countsAt || numbers[countsAt] < 0 || numbers[countsAt] > int64(len(numbers)-countsAt-2) {
			return keyed.ErrImage
		}
		binsAt := countsAt + 1 + int(numbers[countsAt])
		pairs := numbers[binsAt+1:]
		if len(pairs)%2 != 0 || int64(len(pairs)/2) != numbers[binsAt] {
			return keyed.ErrImage
		}
		var bins []keyed.Bin
		for ; len(pairs) > 0; pairs = pairs[2:] {
			bins = append(bins, keyed.Bin{Index: int32(pairs[0]), Weight: math.Float64frombits(uint64(pairs[1]))})
		}
		entry.Numbers, entry.Bins = numbers[:binsAt], [][]keyed.Bin{bins}
	}
	return nil
}

// migrateToSilences turns state version 2 into 3, in which a counter has the table of silent_after, and its number.
func migrateToSilences(saved operator.Settings, state *keyed.Image) error {
	if !saved.(*settings).isMetric() {
		state.Numbers, state.Tables = append(state.Numbers, 0), append(state.Tables, nil)
	}
	return nil
}
