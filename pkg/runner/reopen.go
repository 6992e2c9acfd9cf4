package runner

import (
	"slices"
	"time"

	"weir/pkg/operator"
	"weir/pkg/store"
)

// Reopen returns an instance that has a snapshot's state under the options that it was saved with,
// at the time when it was saved. It writes no file, so its Stop delivers everything.
func Reopen(definition operator.Definition, snapshot *store.Snapshot, log Log) (*Runner, error) {
	identity := snapshot.Identity
	identity.Options = slices.DeleteFunc(slices.Clone(identity.Options), func(option [2]string) bool {
		return slices.Contains([]string{"store_file", "journal", "stats_dir"}, option[0])
	})
	plan, err := savedPlan(&Plan{definition: definition, form: Form{Delivers: true}}, identity)
	if err != nil {
		return nil, err
	}
	if identity.ID != "" {
		plan.ID = identity.ID
	}
	saved := time.Unix(0, snapshot.Wall)
	if snapshot.Format == 1 { // it does not say
		saved = time.Now()
	}
	r, err := plan.Start(log, func() time.Time { return saved })
	if err != nil {
		return nil, err
	}
	return r, r.restore(snapshot, plan, plan)
}
