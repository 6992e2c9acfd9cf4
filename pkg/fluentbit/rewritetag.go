package fluentbit

// #include "host.h"
import "C"

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"weir/pkg/runner"
)

// rewrite_tag puts what it re-tags in an emitter input, which a timer empties.
// Past the emitter's limit it leaves records their old tag, and a stop halts the timer.

const (
	hostEmitter         = "emitter"
	emitterLimitKey     = "emitter_mem_buf_limit"
	defaultEmitterLimit = 10_000_000
)

// widenLaterEmitters gives each later rewrite_tag, which has not started yet,
// room for all that Weir may release at once, unless the user has set its limit.
func (f *filter) widenLaterEmitters() {
	var texts cStrings
	defer texts.free()
	filters, place := describeFilters(f.head, f.instance)
	limit := defaultEmitterLimit
	for i, instance := range listFilters(f.head) {
		switch other := filters[i]; {
		case slices.Contains(weirPlugins, other.plugin):
			limit += requestAt(filters, i).MaxMemory()
		case i > place && other.plugin == "rewrite_tag" && other.setting(emitterLimitKey) == "":
			C.flb_filter_set_property(instance, texts.add(emitterLimitKey), texts.add(strconv.Itoa(limit)))
			f.log.log(runner.Info, fmt.Sprintf("raised the %s of %s to %d, to take a burst of results", emitterLimitKey, other.name, limit))
		}
	}
}

func (e *engine) emitters() iter.Seq[*C.weir_input] {
	return func(yield func(*C.weir_input) bool) {
		for id := C.int(0); ; id++ {
			input := C.flb_input_get_instance(e.config, id)
			if input == nil || C.GoString(input.plugin.name) == hostEmitter && !yield(input) {
				return
			}
		}
	}
}

// liftEmitterLimits is for a stop, during which an input that reaches its limit is never resumed.
func (e *engine) liftEmitterLimits() {
	var texts cStrings
	defer texts.free()
	for emitter := range e.emitters() {
		C.flb_input_set_property(emitter, texts.add("mem_buf_limit"), texts.add("0"))
	}
}

func (e *engine) restartEmitters() {
	for emitter := range e.emitters() {
		C.flb_input_collector_start(0, emitter) // its only collector; a running one is left alone
	}
}
