package runner

import (
	"slices"

	"weir/pkg/record"
	"weir/pkg/store"
)

// Receipt stands for results that the host has taken but may yet lose: it has them only in memory, or it is
// stopping. Without Weir their records would have left long before, so they stay in the journal until it is confirmed.
// The host uses it only on the thread that ticks.
type Receipt struct {
	// Used is set by the runner once it keeps results under the receipt.
	Used bool
	// Confirmed is set by the host, which then calls Runner.Confirm.
	Confirmed bool
}

// kept is the batches that wait for their receipts, oldest first.
type kept struct {
	batches        []*Batch
	bytes, records int
}

// keep adds a sealed batch that is in no lane.
func (o *outbox) keep(b *Batch) {
	b.Receipt.Used = true
	o.kept.batches = append(o.kept.batches, b)
	o.kept.bytes += b.cost()
	o.kept.records += b.Records
}

// keepTaken keeps a batch that the host has taken. Its buffer may be far larger than its entries, and is used again.
func (o *outbox) keepTaken(b *Batch) {
	spare := &Batch{writer: b.writer}
	b.writer = record.Writer{}
	b.writer.Resume(spare.Chunk(), nil)
	o.spares.give(spare)
	o.keep(b)
}

// keepReturned keeps the results that went back in a chunk.
func (o *outbox) keepReturned(results store.Batch, receipt *Receipt) {
	o.serial++
	b := &Batch{Tag: slices.Clone(results.Tag), Receipt: receipt, serial: o.serial}
	b.fill(results)
	o.log.grew(b)
	o.keep(b)
}

func (o *outbox) forget(b *Batch) {
	o.kept.bytes -= b.cost()
	o.kept.records -= b.Records
	o.log.left(b)
}

// keepsResults reports whether receipts are of any use.
func (r *Runner) keepsResults() bool { return r.saver != nil && r.saver.eager && !r.saver.panicked }

// limitKept gives kept results only the memory that nothing else needs. Before a stop it is less, since a crash repeats them.
func (r *Runner) limitKept() {
	room := r.plan.maxMemory - r.budget.Bytes - r.outbox.bytes
	if r.phase == running {
		room = min(room, r.plan.maxMemory/4)
	}
	for k := &r.outbox.kept; k.bytes > max(room, 0); r.revision++ {
		r.outbox.forget(k.batches[0])
		k.batches[0] = nil
		k.batches = k.batches[1:]
	}
}

// Confirm strikes the results of confirmed receipts off the journal, and reports whether it still keeps any.
func (r *Runner) Confirm() (keeps bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.outbox.kept.batches) == 0 {
		return false // nor must a start that has failed touch the files
	}
	r.outbox.kept.batches = slices.DeleteFunc(r.outbox.kept.batches, func(b *Batch) bool {
		if b.Receipt.Confirmed {
			r.outbox.forget(b)
			r.revision++
		}
		return b.Receipt.Confirmed
	})
	r.commit()
	return r.outbox.kept.records > 0
}
