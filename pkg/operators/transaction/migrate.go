package transaction

import (
	"slices"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// migrateFromVersion1 gives the later records of each transaction the first one's
// time, metadata and group, since version 1 kept only their bodies.
func migrateFromVersion1(_ operator.Settings, state *keyed.Image) error {
	if len(state.Tables) != 1 {
		return keyed.ErrImage
	}
	scratch := keyed.NewTable[struct{}](new(keyed.Budget))
	for i := range state.Tables[0] {
		saved := &state.Tables[0][i]
		first, bodies := keyed.CutHeld(saved.Data)
		later := record.Entry{BodyAt: first.BodyAt}
		if len(first.Group) > 0 {
			later.Group = sameGroup
		}
		e := scratch.Insert(saved.Key, 0)
		scratch.Hold(e, &first.Entry, first.EventTime)
		for body := range record.Values(bodies) {
			later.Raw = append(append(later.Raw[:0], first.Header()...), body...)
			scratch.Hold(e, &later, 0)
		}
		saved.Data = slices.Clone(e.Data)
		scratch.Remove(e)
	}
	return nil
}
