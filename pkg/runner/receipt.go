package runner

import (
	"slices"

	"weir/pkg/record"
	"weir/pkg/store"
)

// Receipt is the host's own note on results that it has taken but may yet lose. They stay in the journal until it confirms them.
type Receipt any

// Confirmed reports whether the results of a receipt are safe.
type Confirmed func(tag []byte, receipt Receipt) bool

// kept is the batches that wait for their receipts, oldest first.
type kept struct {
	batches        []*Batch
	bytes, records int
}

// keep adds a sealed batch that is in no lane.
func (o *outbox) keep(b *Batch) {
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
	if b.SurvivesCrash {
		o.log.left(b)
		b.journaled = journaled{}
	}
	o.keep(b)
}

// journalAllKept is called when a stop begins.
func (o *outbox) journalAllKept() {
	for _, b := range o.kept.batches {
		if b.SurvivesCrash {
			o.serial++
			b.SurvivesCrash, b.serial = false, o.serial
			o.log.grew(b)
		}
	}
}

// keepReturned keeps the results that went back in a chunk.
func (o *outbox) keepReturned(results store.Batch, receipt Receipt) {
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

// keepIfAsked keeps the results that went back in the last chunk if their source gives a receipt, and reports whether it did.
func (r *Runner) keepIfAsked(results store.Batch) bool {
	source := r.out.source
	if results.Records == 0 || source == nil || source.Receipt == nil || !r.keepsResults() {
		return false
	}
	receipt := source.Receipt(results.Tag)
	if receipt != nil {
		r.outbox.keepReturned(results, receipt)
	}
	return receipt != nil
}

// Keep keeps a whole chunk that has left the instance, with the records that only passed through.
func (r *Runner) Keep(tag, chunk []byte, receipt Receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	whole := store.Batch{Tag: tag, Chunk: chunk}
	reader := record.NewReader(nil)
	reader.Records(tag, chunk, func(*record.Record) { whole.Records++ })
	open, _ := reader.Unpaired()
	whole.InGroup = len(open) > 0
	if whole.Records > 0 && r.keepsResults() {
		r.outbox.keepReturned(whole, receipt)
		r.revision++
		r.commit()
	}
}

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
func (r *Runner) Confirm(confirmed Confirmed) (keeps bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.outbox.kept.batches) == 0 {
		return false // nor must a start that has failed touch the files
	}
	r.outbox.kept.batches = slices.DeleteFunc(r.outbox.kept.batches, func(b *Batch) bool {
		isSafe := confirmed(b.Tag, b.Receipt)
		if isSafe {
			r.outbox.forget(b)
			r.revision++
		}
		return isSafe
	})
	r.commit()
	return r.outbox.kept.records > 0
}
