package fluentbit

import (
	"slices"

	"weir/pkg/delivery"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// way is how a batch gets into the host.
type way uint8

const (
	later way = iota
	// returned is to the input that fed it, so that it counts against that input's limits and follows its routes.
	returned
	// charged is by the private input, but against the same limits. It is for where no such append is possible.
	charged
	// carried is by the private input alone, for a burst that the input has no room for.
	carried
)

// mostFailures is how often a batch is offered to an input that may have taken a part of it each time.
const mostFailures = 3

// inputChunks is what an input needs of storage.max_chunks_up even when it has none up: one chunk to fill, and one in flight.
const inputChunks = 2

// send is the runner's Send during a tick.
func (d *driver) send(batch *delivery.Batch) (delivery.Receipt, error) {
	if batch.NewChunk {
		d.site.Engine.Flush()
		batch.NewChunk = false
	}
	if batch.Records == 0 {
		return delivery.Receipt{}, nil
	}
	f := batch.Source.Owner.(*feeder)
	by := wayFor(batch, d.surroundings(f, batch))
	receipt, err := d.append(f, batch, by, true)
	if err == abi.ErrRefused && f.Durable && !f.routed && !f.input.Paused() {
		by = carried // its disk is full, which is no reason for the outputs to wait
		receipt, err = d.append(f, batch, by, true)
	}
	if err == nil && by == carried && f != d.own {
		d.site.Engine.Flush() // so that the input's later records do not overtake it
	}
	return receipt, err
}

// spill is the runner's Send from inside the filter, where the host is in the middle of the input's own append.
// A processor comes before that append.
func (d *driver) spill(batch *delivery.Batch) (delivery.Receipt, error) {
	f := batch.Source.Owner.(*feeder)
	by := wayFor(batch, d.surroundings(f, batch))
	if by == returned && !d.site.Filter.IsProcessor() {
		by = charged
	}
	if batch.NewChunk || by == charged && f.routed && f.takes(batch) {
		by = later
	}
	return d.append(f, batch, by, false)
}

func (f *feeder) takes(batch *delivery.Batch) bool {
	return batch.Retagged && f.newTags || !batch.Retagged && f.ownTags
}

// surroundings is what the host's limits are for a batch, and how near they are.
type surroundings struct {
	// canReturn is true if the batch can go back to its input, and mustReturn if only that leads to its outputs.
	isOwn, canReturn, mustReturn bool
	stopping                     bool
	// The input's.
	paused, gated  bool
	backlog, limit int
	// mostChunksUp is storage.max_chunks_up, or 0 if the batch cannot make that pause an input.
	chunksUp, mostChunksUp int
	// The private input's. It has no limit in the host, so this is emitter_mem_buf_limit.
	ownBacklog, ownLimit int
	// laterIsFull is true if a later filter has no room.
	laterIsFull bool
	outputs     []storage
}

// storage is an output's storage.total_limit_size, and what the host buffers for it.
type storage struct{ used, limit int }

func (d *driver) surroundings(f *feeder, batch *delivery.Batch) surroundings {
	r, size := batch.Route.Owner.(*route), len(batch.Chunk())
	s := surroundings{
		isOwn: f == d.own, canReturn: f.takes(batch), mustReturn: f.routed && f.takes(batch), stopping: d.stopping.Load(),
		paused: f.input.Paused(), gated: f.input.HasRateGate(), limit: f.Limit, ownLimit: d.plan.QueueLimit,
		laterIsFull: d.pipeline.nextIsFull(r),
	}
	if f.Limit > 0 {
		s.backlog = f.input.Backlog()
	}
	if s.isOwn || f.Limit > 0 || s.gated || s.paused || d.pipeline.pausesOnChunks {
		s.ownBacklog = d.private.Backlog()
	}
	if d.pipeline.pausesOnChunks && batch.Pace == delivery.Burst && (f.Durable || r.rewrites) {
		s.chunksUp, s.mostChunksUp = d.site.Engine.ChunksUp()
	}
	if r.rewrites {
		s.laterIsFull = s.laterIsFull || slices.ContainsFunc(d.pipeline.emitters, func(emitter abi.Input) bool {
			backlog := emitter.Backlog()
			return emitter.Paused() || emitter.Limit() > 0 && backlog > 0 && backlog+2*size > emitter.Limit()
		})
	}
	if r.Limit > 0 {
		for _, output := range r.outputs {
			used, limit := output.Storage()
			s.outputs = append(s.outputs, storage{used, limit})
		}
	}
	return s
}

// wayFor decides how a batch goes. Only one that is forced may take the host to a limit, and it leaves room for the input's own records.
func wayFor(batch *delivery.Batch, s surroundings) way {
	size, forced := len(batch.Chunk()), batch.Pace == delivery.Forced
	home := charged
	if s.canReturn {
		home = returned
	}
	if !forced && (s.laterIsFull || slices.ContainsFunc(s.outputs, func(o storage) bool {
		// An output that is down stays at its limit, and must not keep the batch from the others.
		return o.limit > 0 && o.used+size > o.limit/2 && !(batch.Alone && (o.used == 0 || o.used+2*size <= o.limit || len(s.outputs) > 1))
	})) {
		return later
	}
	if s.isOwn {
		return carried
	}
	room := s.limit / 2
	if batch.Pace == delivery.Traffic {
		room = s.limit - s.limit/8
	}
	tooLarge := s.limit > 0 && size > s.limit/2
	nearChunkLimit := s.mostChunksUp > 0 && s.chunksUp+inputChunks >= s.mostChunksUp/2
	fits := !s.paused && !tooLarge && (forced || (s.limit == 0 || s.backlog+size <= room) && !nearChunkLimit && !(s.gated && batch.Pace == delivery.Burst))
	switch {
	case fits || s.stopping && s.limit > 0: // a stop has paused the input anyway
		return home
	case s.mustReturn:
		if s.paused && !s.stopping || !batch.Alone && !forced {
			return later
		}
		return home
	case forced && !s.paused && s.ownBacklog > 0: // the outputs are not keeping up
		return home
	case s.ownBacklog < s.ownLimit && (batch.Alone || tooLarge || s.gated):
		return carried
	}
	return later
}

// append gives the host a batch, and finds the chunks that it went into. Emitters can be collected only between chunks.
func (d *driver) append(f *feeder, batch *delivery.Batch, by way, betweenChunks bool) (delivery.Receipt, error) {
	if by == later {
		return delivery.Receipt{}, runner.ErrLater
	}
	r, entries := batch.Route.Owner.(*route), abi.Entries{Tag: batch.Tag, Chunk: batch.Chunk(), Records: batch.Records}
	carrier, stored := d.private.Input, f.Durable
	if by == returned {
		carrier = f.input
	} else if by == carried {
		stored = d.own.Durable
	}
	var emitters []abi.Input
	if r.rewrites {
		emitters = d.pipeline.emitters
		stored = stored && betweenChunks && !slices.ContainsFunc(emitters, func(in abi.Input) bool { return !in.Durable() })
	}
	collect := func() {
		for range len(emitters) { // one may feed an earlier one
			for _, emitter := range emitters {
				if betweenChunks {
					d.site.Engine.Collect(emitter)
				}
			}
		}
	}
	collect()
	observed := observe(carrier, batch, f.splits, emitters)

	state := uint32(peerAppending)
	if batch.Held {
		state |= peerRelaying
	}
	if batch.Pace == delivery.Burst {
		state |= peerBursting
	}
	d.private.Peer.Set(state, true)
	var err error
	switch by {
	case returned:
		err = d.private.Return(f.input, entries)
	case charged:
		f.charged = true
		err = d.private.CarryFor(f.input, entries)
	default:
		err = d.private.Carry(f.input, entries)
	}
	collect()
	d.private.Peer.Set(state, false)
	if err != nil {
		return d.giveUpIfSplit(f, err)
	}
	f.failures = 0
	changes := observed.changes()
	if r.rewrites && !betweenChunks {
		return delivery.Receipt{Ticket: d.tracker.followLater(r.outputs, changes, emitters)}, nil
	}
	return delivery.Receipt{Ticket: d.tracker.follow(r.outputs, changes...), Stored: stored}, nil
}

// giveUpIfSplit keeps a batch from being repeated for ever. Under conditional routes an append fails
// if a later filter empties one route's copy, after the routes before it have had theirs.
func (d *driver) giveUpIfSplit(f *feeder, err error) (delivery.Receipt, error) {
	if !f.splits || f.input.Paused() {
		return delivery.Receipt{}, err
	}
	if f.failures++; f.failures < mostFailures {
		return delivery.Receipt{}, err
	}
	f.failures = 0
	d.runner.Report("Fluent Bit refused results for one of the input's conditional routes, so they are lost for it and the routes after it; "+
		"move any filter that drops records to the input's processors:", err)
	return delivery.Receipt{Ticket: d.tracker.giveUp()}, nil
}
