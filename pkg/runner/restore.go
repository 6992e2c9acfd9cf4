package runner

import (
	"errors"
	"fmt"
	"slices"

	"weir/pkg/advice"
	"weir/pkg/clock"
	"weir/pkg/config"
	"weir/pkg/keyed"
	"weir/pkg/metrics"
	"weir/pkg/store"
)

// load restores what the locked files have. Those that cannot be used are set aside.
func (r *Runner) load(lock *store.Lock, name string) error {
	snapshot, err := store.Load(files, lock.Path)
	if snapshot != nil {
		err = r.resume(snapshot, lock, name)
	}
	if !errors.Is(err, store.ErrUnreadable) {
		return err
	}
	aside, renameErr := lock.SetAside(r.clock.Real())
	if renameErr != nil {
		return renameErr
	}
	r.problems.log(Error, fmt.Sprintf("%s %v; it is now %q, and the instance starts empty", name, err, aside))
	r.totals = metrics.Totals{Matched: r.totals.Matched, Errors: 1}
	r.startEmpty(r.clock.Settings)
	return nil
}

// resume continues from a snapshot or, if it was saved under options that group or
// count differently, queues what a stop under those would have delivered.
func (r *Runner) resume(snapshot *store.Snapshot, lock *store.Lock, name string) error {
	saved, err := savedPlan(r.plan, snapshot.Identity)
	if err != nil {
		return err
	}
	resumes := saved.given.Compatible(r.plan.given)
	if resumes {
		err = r.restore(snapshot, saved, r.plan)
	} else {
		err = r.restore(snapshot, saved, saved)
	}
	if err != nil {
		return err
	}
	r.problems.log(Info, fmt.Sprintf("restored %d groups, %d held records and %d results from %s",
		r.budget.Keys, snapshot.Held, r.results.Totals().Queued, name))
	if snapshot.Damaged > 0 {
		r.reportDamage(snapshot, lock, name)
	}
	if resumes {
		return nil
	}
	r.problems.log(Warning, name+" was saved under options that group or count differently, so its state is delivered")
	err = unlessItPanics(func() error { return r.drainUnder(saved) })
	r.operator = r.build(r.plan)
	return err
}

// drainUnder queues all that the operator holds. Its results are judged by the having that was written for them.
func (r *Runner) drainUnder(saved *Plan) error {
	plan, having, adviser := r.plan, r.out.having, r.adviser
	defer func() { r.plan, r.out.having, r.adviser = plan, having, adviser }()
	r.plan, r.out.having, r.adviser = saved, nil, advice.New(nil, nil)
	if saved.having.Holds != nil {
		r.out.having = r.passesHaving
	}
	for r.drainOne() {
		r.out.beginRelease()
	}
	return nil
}

func (r *Runner) reportDamage(snapshot *store.Snapshot, lock *store.Lock, name string) {
	message := fmt.Sprintf("%s is damaged, as a power cut may leave it; the changes in its last %d bytes are lost", name, snapshot.Damaged)
	if aside, err := lock.KeepCopy(r.clock.Real()); err == nil {
		message += fmt.Sprintf(", and a copy is kept as %q", aside)
	}
	r.totals.Errors++
	r.problems.log(Error, message)
}

// savedPlan returns the plan under which state was saved. A value that this release
// refuses is read as it was then, or else left out, so that the state is never stranded.
func savedPlan(current *Plan, identity store.Identity) (*Plan, error) {
	if identity.Plugin != current.definition.Name {
		return nil, fmt.Errorf("%w: it belongs to the plugin %q", store.ErrUnreadable, identity.Plugin)
	}
	request := Request{Definition: current.definition, Form: current.form}
	for _, option := range identity.Options {
		request.Properties = append(request.Properties, config.Property{Key: option[0], Value: option[1]})
	}
	read := config.ParseSaved
	if identity.ID == "" { // only version 1 has none
		read = config.ParseSavedByVersion1
	}
	for {
		saved, err := parseWith(read, request)
		if err == nil {
			return saved, nil
		}
		refused, given := new(config.Error), len(request.Properties)
		if errors.As(err, &refused) {
			request.Properties = slices.DeleteFunc(request.Properties, func(p config.Property) bool { return p.Key == refused.Option })
		}
		if len(request.Properties) == given {
			return nil, fmt.Errorf("%w: %w", store.ErrUnreadable, err)
		}
	}
}

// restore sets the runner to a snapshot that was made under saved, with an operator of the given plan.
func (r *Runner) restore(snapshot *store.Snapshot, saved, plan *Plan) error {
	return unlessItPanics(func() error {
		isEmpty := func(batch store.Batch) bool { return batch.Records < 1 }
		earliest, latest := min(snapshot.Monotonic, snapshot.Uptime), max(snapshot.Monotonic, snapshot.Uptime)
		if earliest < 0 || latest > clock.LatestMonotonic/2*3 || snapshot.Held < 0 || slices.ContainsFunc(snapshot.Queue, isEmpty) {
			return keyed.ErrImage
		}
		if err := plan.definition.Migrate(snapshot.StateVersion, saved.settings, snapshot.State); err != nil {
			return err
		}
		r.clock = clock.New(r.clock.Settings, clock.Now{Wall: snapshot.Wall, Monotonic: snapshot.Monotonic, Uptime: snapshot.Uptime})
		r.readClock()
		r.operator = r.build(plan)
		if err := snapshot.State.Restore(func(codec *keyed.Codec) { r.operator.State(r.now, codec) }); err != nil {
			return err
		}
		for _, batch := range snapshot.Queue {
			r.results.Restore(batch.Tag, batch.Chunk)
		}
		r.totals.Held, r.totals.Restored = snapshot.Held, snapshot.Held
		return nil
	})
}

// unlessItPanics calls a function that works on what a file had. Every failure is an ErrUnreadable.
func unlessItPanics(use func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = keyed.ErrImage
		}
		if err != nil {
			err = fmt.Errorf("%w: %w", store.ErrUnreadable, err)
		}
	}()
	return use()
}
