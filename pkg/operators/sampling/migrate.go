package sampling

import (
	"slices"

	"weir/pkg/keyed"
	"weir/pkg/operator"
)

// migrateFromVersion1 adds what version 1 did not have, which all starts at zero but a spare's time.
func migrateFromVersion1(_ operator.Settings, state *keyed.Image) error {
	const clockNumbers, upstreamNumbers, suspectNumbers = 4, 9, 1
	if len(state.Tables) != 3 {
		return keyed.ErrImage
	}
	units, spares := state.Tables[0], state.Tables[2]
	state.Numbers = slices.Concat(state.Numbers, make([]int64, clockNumbers+upstreamNumbers+suspectNumbers))
	for i := range units {
		units[i].Numbers = slices.Concat(units[i].Numbers, make([]int64, clockNumbers))
	}
	state.Tables[1] = migrateRequests(state.Tables[1])
	for i := range spares {
		spares[i].Numbers = slices.Concat(spares[i].Numbers, []int64{int64(spares[i].Touched)})
	}
	return nil
}

// migrateRequests joins the requests that are now one, since they spell one trace id in different ways.
func migrateRequests(requests []keyed.EntryImage) []keyed.EntryImage {
	var joined []keyed.EntryImage
	places := map[string]int{}
	for _, e := range slices.Backward(requests) {
		held, kept := e.Numbers[0], e.Numbers[1]
		e.Key, e.Numbers = appendRequestKey(nil, traceIDOr(e.Key)), []int64{held, kept, 0}
		place, known := places[string(e.Key)]
		if !known {
			places[string(e.Key)], joined = len(joined), append(joined, e)
			continue
		}
		later := &joined[place]
		later.Data = slices.Concat(e.Data, later.Data)
		later.Numbers[0], later.Numbers[1] = later.Numbers[0]+held, later.Numbers[1]|kept
	}
	slices.Reverse(joined)
	return joined
}
