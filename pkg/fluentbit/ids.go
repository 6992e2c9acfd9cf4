package fluentbit

import (
	"sync"

	"weir/pkg/runner"
)

// liveIDs is the ids of this object's running instances, of either form.
var liveIDs = struct {
	sync.Mutex
	users map[string]int
}{users: map[string]int{}}

// claimID moves the request's ordinal past those in use, so default ids differ.
func claimID(request *runner.Request) (release func()) {
	liveIDs.Lock()
	defer liveIDs.Unlock()
	id := request.ID()
	for liveIDs.users[id] > 0 {
		request.Ordinal++
		if request.ID() == id {
			break // the user chose it
		}
		id = request.ID()
	}
	liveIDs.users[id]++
	return func() {
		liveIDs.Lock()
		defer liveIDs.Unlock()
		liveIDs.users[id]--
		if liveIDs.users[id] == 0 {
			delete(liveIDs.users, id)
		}
	}
}
