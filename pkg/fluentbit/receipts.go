package fluentbit

import (
	"slices"
	"time"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/runner"
)

// A result stays in the journal for as long as the host may yet lose it, since without Weir its records
// would have left long before. No hook tells of delivery, but a chunk then leaves its input's list.

const (
	// receiptTick is how often the chunks are looked at while results wait in them.
	receiptTick = 20 * time.Millisecond
	// chunkPause is added for each chunk, so that a long outage does not make that a burden.
	chunkPause = 20 * time.Microsecond
)

// receipt is where the host may have a batch of results.
type receipt[I input] struct {
	// inputs has the one that took the batch, and then the emitters.
	inputs []I
	// inMemory is true if any of them buffers there, and anyOutput if Match does not say where the batch goes.
	inMemory, anyOutput bool
	// chunks has those of each input that the batch may be in. It is set at a review, from the time due.
	chunks [][]uintptr
	due    time.Time
}

// giveReceipt gives one, if it needs one, to a batch that carrier has taken for a feeder.
func (c *courier[I]) giveReceipt(f *feeder[I], carrier I, batch *runner.Batch) {
	if !batch.Made && !c.stopping {
		return
	}
	batch.Receipt = c.receiptFor(f, carrier, batch.Tag, c.stopping, batch.Source == nil)
	if r, given := batch.Receipt.(*receipt[I]); given {
		batch.SurvivesCrash = !r.inMemory && !c.stopping
	}
}

// receiptFor is for results of a tag. A stop gives an output that is down only a second or two to come
// back, and then the host deletes a chunk from the disk too. Restored results may meet another stop.
func (c *courier[I]) receiptFor(f *feeder[I], carrier I, tag []byte, atStop, restored bool) runner.Receipt {
	if c.onward == nil || c.reportsOnce && !atStop {
		return nil
	}
	next := c.onward(string(tag))
	inMemory := !f.Durable || slices.ContainsFunc(next.emitters, func(in I) bool { return !in.Durable() })
	switch {
	case atStop && next.journaled && !f.reach.routed:
		return nil // that filter keeps whatever leaves it
	case !atStop && !inMemory && !restored:
		return nil
	}
	c.hasReceipts = true
	r := &receipt[I]{inputs: append([]I{carrier}, next.emitters...), inMemory: inMemory, anyOutput: f.reach.routed || len(next.emitters) > 0}
	if len(next.emitters) > 0 {
		r.due = time.Now().Add(2 * emitterDelay)
	}
	return r
}

// chunkList is one input's chunks at a review.
type chunkList struct {
	has   map[uintptr]bool
	byTag map[string][]uintptr
	all   []uintptr
}

// review looks at each input's chunks at most twice: without their tags, and with them.
type review[I input] struct {
	now    time.Time
	lists  map[I]*chunkList
	chunks int
}

func newReview[I input](now time.Time) *review[I] {
	return &review[I]{now: now, lists: map[I]*chunkList{}}
}

func (v *review[I]) list(in I, withTags bool) *chunkList {
	list := v.lists[in]
	if list != nil && (list.byTag != nil || !withTags) {
		return list
	}
	list = &chunkList{has: map[uintptr]bool{}}
	if withTags {
		list.byTag = map[string][]uintptr{}
	}
	for _, chunk := range in.Chunks(withTags) {
		list.add(chunk)
	}
	v.lists[in] = list
	v.chunks += len(list.all)
	return list
}

func (l *chunkList) add(chunk abi.Chunk) {
	l.has[chunk.ID] = true
	l.all = append(l.all, chunk.ID)
	if l.byTag != nil {
		l.byTag[chunk.Tag] = append(l.byTag[chunk.Tag], chunk.ID)
	}
}

// newestOf returns the chunks that a batch of the tag may have joined since the last review.
func (l *chunkList) newestOf(tag []byte) []uintptr {
	const most = 64 // more than the host fills in that time
	if l.byTag[""] != nil {
		return l.all
	}
	own := l.byTag[string(tag)]
	return slices.Clone(own[max(0, len(own)-most):])
}

// hasLeft reports whether the outputs have finished with a batch, by taking it or by giving up.
func (v *review[I]) hasLeft(tag []byte, r *receipt[I]) bool {
	if r.chunks == nil {
		if v.now.Before(r.due) {
			return false
		}
		r.chunks = append(r.chunks, v.list(r.inputs[0], true).newestOf(tag))
		for _, emitter := range r.inputs[1:] {
			r.chunks = append(r.chunks, v.list(emitter, false).all)
		}
	}
	for i, chunks := range r.chunks {
		has := v.list(r.inputs[i], false).has
		if slices.ContainsFunc(chunks, func(chunk uintptr) bool { return has[chunk] }) {
			return false
		}
	}
	return true
}

// reviewReceipts is for a pipeline that runs. It returns how soon it is to be called again.
func (c *courier[I]) reviewReceipts(confirm func(runner.Confirmed) bool) time.Duration {
	if c.hasReceipts && !c.now.Before(c.nextReview) {
		v := newReview[I](c.now)
		c.hasReceipts = confirm(func(tag []byte, r runner.Receipt) bool { return v.hasLeft(tag, r.(*receipt[I])) })
		c.nextReview = c.now.Add(receiptTick + time.Duration(v.chunks)*chunkPause)
	}
	if !c.hasReceipts {
		return time.Hour
	}
	return c.nextReview.Sub(c.now)
}

// lastReview is for the end of a stop. dropping has the Match of each output that has given up on records during it.
// The host sends what is left on its disk at the next start.
func lastReview[I input](dropping []func(tag string) bool) runner.Confirmed {
	v := newReview[I](time.Now().Add(time.Hour))
	return func(tag []byte, given runner.Receipt) bool {
		r := given.(*receipt[I])
		if slices.ContainsFunc(dropping, func(matches func(string) bool) bool { return r.anyOutput || matches(string(tag)) }) {
			return false
		}
		return !r.inMemory || v.hasLeft(tag, r)
	}
}
