package countwindow

import (
	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// migrateFromVersion1 counts the settled records, which version 1 marked one by one.
// It had no leaving or waiting records, and one time for a cooldown.
func migrateFromVersion1(_ operator.Settings, state *keyed.Image) error {
	if len(state.Tables) != 2 {
		return keyed.ErrImage
	}
	windows, cooldowns := state.Tables[0], state.Tables[1]
	for i := range windows {
		var admitted, settled, previous int64
		for held := range keyed.HeldIn(windows[i].Data) {
			admitted, previous = admitted+1, held.EventTime
			if held.Settled() {
				settled++
			}
		}
		windows[i].Numbers = []int64{0, admitted, settled, 0, 0, previous, 0, 0}
	}
	for i := range cooldowns {
		cooldowns[i].Numbers = append([]int64{cooldowns[i].Numbers[0]}, cooldowns[i].Numbers[0], 0)
	}
	return nil
}
