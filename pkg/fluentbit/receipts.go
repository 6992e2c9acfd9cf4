package fluentbit

import (
	"slices"
	"time"

	"weir/pkg/runner"
)

const (
	// receiptTick is how often an input's chunks are looked at while results wait in them.
	receiptTick = 50 * time.Millisecond
	// These bound what is remembered for one input during an outage.
	mostWatches, mostReceipts = 8, 256
)

// receipts tells when the outputs have finished with the results that an input was given. No hook
// says so, but a chunk leaves its input's list then. It also leaves when an output gives up on it.
type receipts struct {
	open    *runner.Receipt // for the results that the input is given now
	watches []watch
	failed  bool // an output has refused one of its chunks during the stop
}

// watch is some receipts, and all the chunks that their results may be in.
type watch struct {
	receipts []*runner.Receipt
	chunks   []uintptr
}

// waiting reports whether any results are not yet confirmed.
func (r *receipts) waiting() bool { return r.open.Used || len(r.watches) > 0 }

// observe takes the input's chunks, and reports whether it has confirmed any receipt.
func (r *receipts) observe(chunks []uintptr) (confirmed bool) {
	slices.Sort(chunks)
	if r.open.Used {
		r.watchOpen(chunks)
	}
	isThere := func(chunk uintptr) bool {
		_, found := slices.BinarySearch(chunks, chunk)
		return found
	}
	for len(r.watches) > 0 && !slices.ContainsFunc(r.watches[0].chunks, isThere) {
		for _, receipt := range r.watches[0].receipts {
			receipt.Confirmed = true
		}
		r.watches, confirmed = slices.Delete(r.watches, 0, 1), true
	}
	return confirmed
}

// watchOpen ties the open receipt to the chunks, and opens another. At a bound it stays open, which only makes it wait longer.
func (r *receipts) watchOpen(chunks []uintptr) {
	last := len(r.watches) - 1
	switch {
	case last >= 0 && len(r.watches[last].receipts) < mostReceipts && slices.Equal(r.watches[last].chunks, chunks):
		r.watches[last].receipts = append(r.watches[last].receipts, r.open)
	case len(r.watches) < mostWatches || len(chunks) == 0:
		r.watches = append(r.watches, watch{[]*runner.Receipt{r.open}, chunks})
	default:
		return
	}
	r.open = new(runner.Receipt)
}

// inputsOf returns the inputs whose chunks may have a feeder's results.
func (c *courier[I]) inputsOf(f *feeder[I]) []I {
	if f.charged {
		return []I{f.input, c.own.input}
	}
	return []I{f.input}
}

func (c *courier[I]) chunksOf(f *feeder[I]) (chunks []uintptr) {
	for _, in := range c.inputsOf(f) {
		chunks = append(chunks, in.Chunks()...)
	}
	return chunks
}

// receiptFor returns the receipt for results that an input has been given, or nil if they are as safe as they can be.
// A stop gives an output that is down only a second or two to come back, and then the host may delete a chunk from the disk.
func (c *courier[I]) receiptFor(f *feeder[I]) *runner.Receipt {
	if f.Durable && !c.stopping {
		return nil
	}
	return f.receipts.open
}

// reviewReceipts is for a pipeline that runs. It reports whether any was confirmed, and whether any still waits.
func (c *courier[I]) reviewReceipts() (confirmed, waiting bool) {
	isDue := c.now.Sub(c.reviewed) >= receiptTick/2
	for _, f := range c.everyFeeder() {
		if isDue && f.receipts.waiting() {
			confirmed = f.receipts.observe(c.chunksOf(f)) || confirmed
			f.offerReceipt()
			c.reviewed = c.now
		}
		waiting = waiting || f.receipts.waiting()
	}
	return confirmed, waiting
}

// offerReceipt gives the runner the receipt for results that it returns in a chunk.
func (f *feeder[I]) offerReceipt() {
	if !f.Durable {
		f.Receipt = f.receipts.open
	}
}

// noteFailures is called all through a stop. A chunk that has failed waits a second for its next try.
func (c *courier[I]) noteFailures() {
	isRetrying := func(in I) bool {
		_, retrying := in.Tasks()
		return retrying > 0
	}
	further := slices.ContainsFunc(c.emitters, isRetrying)
	for _, f := range c.everyFeeder() {
		f.receipts.failed = f.receipts.failed || further || slices.ContainsFunc(c.inputsOf(f), isRetrying)
	}
}

// closeReceipts is the last review. dropped says that some output has given up on records during the stop.
func (c *courier[I]) closeReceipts(dropped bool) {
	for _, f := range c.everyFeeder() {
		switch {
		case dropped && f.receipts.failed:
		case f.Durable:
			f.receipts.observe(nil) // the host sends what is left on its disk at the next start
		default:
			f.receipts.observe(c.chunksOf(f))
		}
	}
}
