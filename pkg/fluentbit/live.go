package fluentbit

import (
	"slices"
	"sync"
	"time"

	"weir/pkg/runner"
)

// live is the requests of this object's running instances, of either form.
var live struct {
	sync.Mutex
	requests []*runner.Request
	// checkedAt is when a filter was checked that has not started since.
	checkedAt time.Time
}

func noteCheck(at time.Time) {
	live.Lock()
	defer live.Unlock()
	live.checkedAt = at
}

// hasSuccessor reports whether the pipeline that a reload is about to start has this plugin as a filter. The host
// checks its filters, but not its processors, just before it stops the old one. An older check is of a reload that failed.
func hasSuccessor() bool {
	live.Lock()
	defer live.Unlock()
	return time.Since(live.checkedAt) < 10*time.Second
}

// claimID moves the request's ordinal past those in use, so default ids differ.
func claimID(request *runner.Request) (release func()) {
	live.Lock()
	defer live.Unlock()
	hasSameID := func(other *runner.Request) bool { return other.ID() == request.ID() }
	for slices.ContainsFunc(live.requests, hasSameID) {
		id := request.ID()
		request.Ordinal++
		if request.ID() == id {
			break // the user chose it
		}
	}
	live.requests = append(live.requests, request)
	return func() {
		live.Lock()
		defer live.Unlock()
		live.requests = slices.DeleteFunc(live.requests, func(other *runner.Request) bool { return other == request })
	}
}

// checkLive finds a conflict with a running instance. The host has no list of all processors, which checkNeighbours would need.
func checkLive(request *runner.Request) error {
	live.Lock()
	defer live.Unlock()
	for _, other := range live.requests {
		if err := request.Conflict(*other); other != request && err != nil {
			return err
		}
	}
	return nil
}
