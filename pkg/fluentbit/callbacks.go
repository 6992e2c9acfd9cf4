package fluentbit

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// These are the filter form's entry points. All run on the engine's thread,
// except that a processor's run on its input's or output's, one at a time.

// What cb_filter returns, in flb_filter.h.
const (
	chunkModified  = 1
	chunkUntouched = 2
)

func filterOf(context C.uintptr_t) *filter { return cgo.Handle(context).Value().(*filter) }

// weirCheck is cb_pre_run. It keeps no state, because a hot reload calls it
// while the old pipeline still runs, and --dry-run calls nothing else.
//
//export weirCheck
func weirCheck(instance *C.weir_filter, config *C.weir_config, _ unsafe.Pointer) C.int {
	f := &filter{instance: instance}
	return f.status(f.check(config))
}

// weirInit is cb_init.
//
//export weirInit
func weirInit(instance *C.weir_filter, config *C.weir_config, _ unsafe.Pointer) C.int {
	f := &filter{instance: instance}
	return f.status(f.start(config))
}

// weirFilter is cb_filter.
//
//export weirFilter
func weirFilter(chunk *byte, size C.size_t, tag *byte, tagSize C.int, out *unsafe.Pointer, outSize *C.size_t,
	instance *C.weir_filter, source *C.weir_input, context C.uintptr_t, config *C.weir_config) C.int {
	if context == 0 { // a processor with "active false" is called but never started
		return chunkUntouched
	}
	result := C.int(chunkUntouched)
	filterOf(context).process(source, unsafe.Slice(tag, tagSize), unsafe.Slice(chunk, size), func(replacement []byte) {
		result, *out, *outSize = chunkModified, nil, C.size_t(len(replacement))
		if len(replacement) > 0 {
			*out = C.malloc(*outSize) // the host frees it
			copy(unsafe.Slice((*byte)(*out), len(replacement)), replacement)
		}
	})
	return result
}

// weirExit is cb_exit. It is too late to deliver anything.
//
//export weirExit
func weirExit(context C.uintptr_t, _ *C.weir_config) C.int {
	filterOf(context).close()
	return 0
}

// weirTick is the private input's collector, which the filter's timer sets off.
//
//export weirTick
func weirTick(input *C.weir_input, config *C.weir_config, context C.uintptr_t) C.int {
	filterOf(context).tick()
	return 0
}

// weirPause is the private input's cb_pause: the start of a stop, or back-pressure from a later filter.
//
//export weirPause
func weirPause(context C.uintptr_t, _ unsafe.Pointer) { filterOf(context).pause() }

// weirResume is the private input's cb_resume.
//
//export weirResume
func weirResume(context C.uintptr_t, _ unsafe.Pointer) {
	if context != 0 {
		filterOf(context).resume()
	}
}
