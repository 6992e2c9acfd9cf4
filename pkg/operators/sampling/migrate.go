package sampling

import (
	"encoding/binary"
	"math"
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
	for _, request := range state.Tables[1] {
		request.Numbers[2] = 0 // it was the latest event time
	}
	for i := range spares {
		spares[i].Numbers = slices.Concat(spares[i].Numbers, []int64{int64(spares[i].Touched)})
	}
	return nil
}

// migrateFromVersion2 gives each gate its own part of a unit. Their minutes start anew, since those now follow event time.
func migrateFromVersion2(saved operator.Settings, state *keyed.Image) error {
	const unitNumbers, bucketNumbers = 18, 10
	if len(state.Tables) != 3 {
		return keyed.ErrImage
	}
	s, units, spares := saved.(*settings), state.Tables[0], state.Tables[2]
	waiting := map[string]float64{}
	for i := range spares {
		e := &spares[i]
		waiting[string(e.Key)], e.Numbers[1] = math.Float64frombits(uint64(e.Numbers[0])), 0
		remark(e.Data)
	}
	countOf := func(key string, unit []int64) []int64 {
		position, pending := unit[0], max(0, math.Float64frombits(uint64(unit[1]))-waiting[key])
		return []int64{0, position, int64(s.interval.fixed), int64(math.Float64bits(pending)), 0, 0, 0}
	}
	var counts []keyed.EntryImage
	for _, e := range units {
		if e.Numbers = countOf(string(e.Key), e.Numbers); s.counts() {
			counts = append(counts, e)
		}
	}
	shared, rest := state.Numbers[:unitNumbers], state.Numbers[unitNumbers:]
	state.Numbers = slices.Concat(rest, []int64{0}, countOf(sharedKey, shared))
	state.Tables = [][]keyed.EntryImage{joinSpellings(state.Tables[1]), counts}
	if s.limits() {
		state.Numbers, state.Tables = append(state.Numbers, make([]int64, 1+bucketNumbers)...), append(state.Tables, nil, spares)
	}
	return nil
}

// remark turns what held records had in place of an event time into a mark.
func remark(run []byte) {
	const unweighed = -1
	for len(run) > 0 {
		old, size := keyed.PeekHeld(run)
		var m mark
		if old == unweighed {
			m = lacksWeight
		}
		binary.LittleEndian.PutUint64(run, uint64(m))
		run = run[size:]
	}
}

// joinSpellings joins the requests that are now one, since they spell one id in different ways.
func joinSpellings(requests []keyed.EntryImage) []keyed.EntryImage {
	var joined []keyed.EntryImage
	places := map[string]int{}
	for _, e := range slices.Backward(requests) {
		remark(e.Data)
		e.Key, e.Numbers = respell(new([]byte), traceIDOr(e.Key)), slices.Concat(e.Numbers[:3], []int64{0, 0})
		place, known := places[string(e.Key)]
		if !known {
			places[string(e.Key)], joined = len(joined), append(joined, e)
			continue
		}
		later := &joined[place]
		later.Data = slices.Concat(e.Data, later.Data)
		later.Numbers[0], later.Numbers[1], later.Numbers[2] = later.Numbers[0]+e.Numbers[0], later.Numbers[1]|e.Numbers[1], later.Numbers[2]|e.Numbers[2]
	}
	slices.Reverse(joined)
	return joined
}
