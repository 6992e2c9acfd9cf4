// Package fluentbit hosts an operator inside Fluent Bit: as a filter, as a processor and as an output.
//
// It is the policy, in plain Go: where results go, how fast, and what a stop does. Fluent Bit's Go
// interface has no filters, so that form relies on a few of the host's internals, which are all behind
// internal/abi. docs/dev/architecture.md explains how they are used.
package fluentbit

import (
	"fmt"
	"os"
	"runtime/debug"

	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/operator"
	"weir/pkg/runner"
)

// definition is this shared object's operator. Each object has a Go runtime of its own.
var definition operator.Definition

// gcPercent keeps the heap near max_memory. Collections are cheap, since held
// records have no pointers, and rare, since a steady load allocates nothing.
// A stop turns all the state into results at once, so then they are more frequent still.
const gcPercent, stopGCPercent = 30, 5

// Register makes the shared object serve an operator. A plugin calls it from init.
func Register(d operator.Definition) {
	definition = d
	abi.Serve(abi.Plugin{
		Name: d.Name, Summary: d.Summary,
		CheckFilter: checkFilter, StartFilter: startFilter, StartOutput: startOutput, RefuseHost: refuseHost,
	})
	setGCPercent(gcPercent)
}

func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

func refuseHost(err error) {
	newLogger("filter", "weir", runner.Error).refuse(
		fmt.Errorf("%w; use the output form (out_%s.so), which works on any Fluent Bit with Go plugins", err, definition.Name))
}

func warnIfNewer(engine *abi.Engine, log *logger) {
	if engine.Newer {
		log.log(runner.Warning, fmt.Sprintf("Fluent Bit %s is newer than those that this Weir knows (%s). "+
			"It passed the checks at the start, but look for a newer Weir", engine.Version, abi.KnownVersions))
	}
}
