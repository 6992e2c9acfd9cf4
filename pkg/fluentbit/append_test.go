package fluentbit

import (
	"testing"

	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
)

func batchOf(size int, pace delivery.Pace, alone bool) *delivery.Batch {
	log := delivery.New(delivery.Settings{MaxMemory: 1 << 20})
	log.Add(&delivery.Entry{Tag: []byte("t"), Raw: make([]byte, size)})
	batch := log.Next(delivery.Burst)
	batch.Pace, batch.Alone = pace, alone
	return batch
}

func TestOnlyAForcedBatchTakesTheHostToALimit(t *testing.T) {
	burst, alone, forced := batchOf(100, delivery.Burst, false), batchOf(100, delivery.Burst, true), batchOf(100, delivery.Forced, true)
	traffic, huge := batchOf(100, delivery.Traffic, true), batchOf(600, delivery.Forced, true)
	type around = surroundings
	for name, c := range map[string]struct {
		batch *delivery.Batch
		around
		want way
	}{
		"no limit":                         {burst, around{}, returned},
		"under half of mem_buf_limit":      {burst, around{limit: 1000, backlog: 400}, returned},
		"over half":                        {burst, around{limit: 1000, backlog: 401}, later},
		"over half, with nothing to wait":  {alone, around{limit: 1000, backlog: 401}, carried},
		"traffic over half":                {traffic, around{limit: 1000, backlog: 700}, returned},
		"traffic at the limit":             {traffic, around{limit: 1000, backlog: 800}, carried},
		"forced past the limit":            {forced, around{limit: 1000, backlog: 999}, returned},
		"too large":                        {huge, around{limit: 1000}, carried},
		"too large in an outage":           {huge, around{limit: 1000, ownBacklog: 1}, returned},
		"paused":                           {alone, around{limit: 1000, paused: true}, carried},
		"paused, and enough is carried":    {alone, around{limit: 1000, paused: true, ownBacklog: 5000}, later},
		"paused, with routes":              {alone, around{limit: 1000, paused: true, mustReturn: true}, later},
		"paused, at a stop":                {burst, around{limit: 1000, paused: true, stopping: true}, returned},
		"a rate gate":                      {burst, around{gated: true}, carried},
		"far from max_chunks_up":           {burst, around{chunksUp: 48, mostChunksUp: 128}, returned},
		"half of max_chunks_up":            {burst, around{chunksUp: 64, mostChunksUp: 128}, later},
		"half of it, with nothing to wait": {alone, around{chunksUp: 64, mostChunksUp: 128}, carried},
		"only the input's own chunks fit":  {alone, around{mostChunksUp: 4}, carried},
		"a later filter is full":           {alone, around{laterIsFull: true}, later},
		"half of total_limit_size":         {burst, around{outputs: []storage{{401, 1000}}}, later},
		"nearly all of it":                 {alone, around{outputs: []storage{{801, 1000}}}, later},
		"all of one output's":              {alone, around{outputs: []storage{{1000, 1000}, {0, 0}}}, returned},
		"forced past it":                   {forced, around{outputs: []storage{{1000, 1000}}}, returned},
	} {
		c.canReturn, c.ownLimit = true, 5000
		if got := wayFor(c.batch, c.around); got != c.want {
			t.Errorf("%s: got way %d, want %d", name, got, c.want)
		}
	}
}

func TestAChunkThatLeavesIsGivenUpOnlyIfAnOutputHasDroppedIt(t *testing.T) {
	var output abi.Destination
	working, retrying := sighting{records: 5, outputs: 1, working: 1}, sighting{records: 5, outputs: 1, retrying: []abi.Destination{output}}
	besideHealthy := sighting{records: 5, outputs: 2, retrying: []abi.Destination{output}}
	for name, c := range map[string]struct {
		last    sighting
		dropped int
		want    delivery.Outcome
	}{
		"taken":                         {working, 0, delivery.Delivered},
		"refused":                       {working, 5, delivery.GivenUp},
		"a smaller one was refused":     {working, 4, delivery.Delivered},
		"taken at a retry":              {retrying, 0, delivery.Refused | delivery.Retried | delivery.Delivered},
		"out of retries":                {retrying, 1, delivery.Refused | delivery.Retried | delivery.GivenUp},
		"out of retries for one of two": {besideHealthy, 5, delivery.Retried | delivery.GivenUp | delivery.Partly},
	} {
		f := followed{candidates: []abi.Destination{output}}
		f.note(c.last, nil)
		if f.noteGone(map[abi.Destination]int{output: c.dropped}); f.outcome != c.want {
			t.Errorf("%s: got %04b, want %04b", name, f.outcome, c.want)
		}
	}
}

func TestATicketEndsWithItsLastChunk(t *testing.T) {
	const delivered, givenUp, partly = delivery.Delivered, delivery.GivenUp, delivery.Partly
	for outcomes, want := range map[[2]delivery.Outcome]delivery.Outcome{
		{delivered, 0}: partly, {givenUp, 0}: 0, {delivered, delivered}: delivered, {delivered, givenUp}: givenUp | partly, {givenUp, givenUp}: givenUp,
	} {
		if got := (&ticket{chunks: []*followed{{outcome: outcomes[0]}, {outcome: outcomes[1]}}}).outcome(); got != want {
			t.Errorf("%04b: got %04b, want %04b", outcomes, got, want)
		}
	}
}
