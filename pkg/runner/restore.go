package runner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"weir/pkg/config"
	"weir/pkg/keyed"
	"weir/pkg/metrics"
	"weir/pkg/store"
)

// lockPatience covers a rolling upgrade, in which the old pod may still be stopping.
const lockPatience = 30 * time.Second

func (r *Runner) openStore() error {
	path := r.plan.StoreFile
	file, err := store.Open(path, lockPatience, func() {
		r.problems.log(Warning, fmt.Sprintf("store_file %q is locked; waiting up to %v", path, lockPatience))
	})
	if err != nil {
		return err
	}
	if err := r.load(file); err != nil {
		return errors.Join(err, file.Close())
	}
	// A start that fails later leaves the file as it was.
	r.saver = &saver{file: file, saved: r.revision, stop: make(chan struct{}), done: make(chan struct{})}
	go r.runSaver()
	return nil
}

func (r *Runner) load(file *store.File) error {
	snapshot, err := file.Load()
	if snapshot != nil {
		err = r.restore(snapshot)
	}
	if !errors.Is(err, store.ErrUnreadable) {
		return err
	}
	aside, renameErr := file.SetAside(r.clocks.real())
	if renameErr != nil {
		return renameErr
	}
	r.problems.log(Error, fmt.Sprintf("store_file %v; it is now %q, and the instance starts empty", err, aside))
	r.outbox = newOutbox(r.plan.form)
	r.totals = metrics.Totals{Matched: r.totals.Matched, Errors: 1}
	r.resumeClocks(0, 0)
	r.operator = r.build(r.plan)
	return nil
}

// restore resumes a snapshot or, if it was saved under options that group or
// count differently, queues what a stop under those would have delivered.
func (r *Runner) restore(snapshot *store.Snapshot) (err error) {
	defer func() {
		if recover() != nil {
			err = keyed.ErrImage
		}
		if err != nil {
			err = fmt.Errorf("%w: %w", store.ErrUnreadable, err)
		}
	}()
	if snapshot.Plugin != r.plan.definition.Name {
		return fmt.Errorf("it belongs to the plugin %q", snapshot.Plugin)
	}
	isEmpty := func(batch store.Batch) bool { return batch.Records < 1 }
	if snapshot.Monotonic < 0 || snapshot.Monotonic > latestMonotonic+longestStep || snapshot.Held < 0 || slices.ContainsFunc(snapshot.Queue, isEmpty) {
		return keyed.ErrImage
	}
	request := Request{Definition: r.plan.definition, Form: r.plan.form}
	for _, option := range snapshot.Options {
		request.Properties = append(request.Properties, config.Property{Key: option[0], Value: option[1]})
	}
	saved, err := parse(request)
	if err != nil {
		return err
	}
	resumes := saved.given.Compatible(r.plan.given)
	if resumes {
		saved = r.plan
	}
	r.resumeClocks(snapshot.Monotonic, snapshot.Monotonic)
	r.operator = r.build(saved)
	if err := snapshot.State.Restore(func(m *keyed.Codec) { r.operator.State(r.now, m) }); err != nil {
		return err
	}
	for _, batch := range snapshot.Queue {
		r.outbox.restore(batch.Tag, batch.Chunk, batch.Records)
	}
	r.totals.Held, r.totals.Restored = snapshot.Held, snapshot.Held
	r.problems.log(Info, fmt.Sprintf("restored %d groups, %d held records and %d results from store_file",
		r.budget.Keys, snapshot.Held, r.outbox.records))
	if !resumes {
		r.problems.log(Warning, "store_file was saved under options that group or count differently, so its state is delivered")
		for r.operator.Drain(r.now, &r.out) {
		}
		r.operator = r.build(r.plan)
	}
	return nil
}
