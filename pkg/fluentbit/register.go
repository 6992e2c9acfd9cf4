// Package fluentbit hosts an operator inside Fluent Bit, as a filter and as an
// output. It is Weir's only cgo.
//
// Fluent Bit's Go interface has no filters, so the filter form is loaded as a C
// plugin and relies on a few of the host's internals. host.h declares them all,
// layout.go checks them, and docs/architecture.md explains how they are used.
// The output form uses the official interface alone.
package fluentbit

// #cgo LDFLAGS: -Wl,--wrap=pthread_getattr_np
import "C"

import (
	"os"
	"runtime/debug"
	"sync"

	"weir/pkg/operator"
	"weir/pkg/runner"
)

// definition is this shared object's operator. Each object has a Go runtime of its own.
var definition operator.Definition

// gcPercent keeps the heap near max_memory. Collections are cheap, since held
// records have no pointers, and rare, since a steady load allocates nothing.
const gcPercent = 30

// Register makes the shared object serve an operator. A plugin calls it from init.
func Register(d operator.Definition) {
	definition = d
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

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
