package abi

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// Plugin is what a shared object serves. Its functions log their own errors.
type Plugin struct {
	Name, Summary string
	// CheckFilter must start nothing: a hot reload calls it while the old
	// pipeline still runs, and --dry-run calls nothing else.
	CheckFilter func(*Site) bool
	// StartFilter and StartOutput return nil to refuse the start.
	StartFilter func(*Site) RunningFilter
	StartOutput func(*Output) RunningOutput
	// RefuseHost is called in place of the filter's two if the host's internals are not known.
	RefuseHost func(error)
}

var plugin Plugin

// Serve sets the object's plugin. Each object has a Go runtime of its own.
func Serve(p Plugin) { plugin = p }

// Site is where a filter stands.
type Site struct {
	Engine *Engine
	Filter Filter
	// Owner is the input under whose processors: it stands, if it does.
	Owner Input
}

// RunningFilter is a filter that has started.
type RunningFilter interface {
	// Filter is called on the engine's thread or, for a processor, on its input's or output's, one call at a time.
	// It calls replace, which copies, if the chunk is to change. source is none for a processor.
	Filter(source Input, tag, chunk []byte, replace func([]byte))
	// Exit is too late to deliver anything.
	Exit()
}

// openSite tests the host, before any field is trusted.
func openSite(instance *C.weir_filter, config *C.weir_config) *Site {
	engine, err := openEngine(config)
	if err == nil && !filterLayoutHolds(instance) {
		err = wrongLayout("struct flb_filter_instance")
	}
	if err == nil && layout.match == 0 {
		err = wrongLayout("struct flb_output_instance")
	}
	if err == nil {
		err = engine.locateFilters()
	}
	if err != nil {
		plugin.RefuseHost(err)
		return nil
	}
	site := &Site{Engine: engine, Filter: Filter{instance}}
	if site.Filter.IsProcessor() {
		// A processor's filter is alone in a list of its unit's, which is followed by the unit's own link and its parent.
		parent := *at[unsafe.Pointer](instance.link.next, 2*unsafe.Sizeof(instance.link))
		for _, input := range engine.Inputs() {
			if input.c.processor == parent {
				site.Owner = input
			}
		}
	}
	return site
}

// weirCheck is cb_pre_run.
//
//export weirCheck
func weirCheck(instance *C.weir_filter, config *C.weir_config, _ unsafe.Pointer) C.int {
	if site := openSite(instance, config); site == nil || !plugin.CheckFilter(site) {
		return -1
	}
	return 0
}

// weirInit is cb_init.
//
//export weirInit
func weirInit(instance *C.weir_filter, config *C.weir_config, _ unsafe.Pointer) C.int {
	site := openSite(instance, config)
	if site == nil {
		return -1
	}
	running := plugin.StartFilter(site)
	if running == nil {
		return -1
	}
	C.flb_filter_set_context(instance, C.uintptr_t(cgo.NewHandle(&started{RunningFilter: running})))
	return 0
}

// started is a filter's context.
type started struct {
	RunningFilter
	replacement unsafe.Pointer // the host frees it
	size        int
	replaced    bool
	replace     func([]byte) // setReplacement, bound once so that a chunk allocates nothing
}

func (s *started) setReplacement(chunk []byte) {
	s.replacement, s.size, s.replaced = nil, len(chunk), true
	if len(chunk) > 0 {
		s.replacement = C.CBytes(chunk)
	}
}

// What cb_filter returns, in flb_filter.h.
const (
	chunkModified  = 1
	chunkUntouched = 2
)

// weirFilter is cb_filter.
//
//export weirFilter
func weirFilter(chunk *byte, size C.size_t, tag *byte, tagSize C.int, out *unsafe.Pointer, outSize *C.size_t,
	instance *C.weir_filter, input *C.weir_input, context C.uintptr_t, _ *C.weir_config) C.int {
	if context == 0 { // a processor with "active false" is called but never started
		return chunkUntouched
	}
	s := cgo.Handle(context).Value().(*started)
	if s.replace == nil {
		s.replace = s.setReplacement
	}
	var source Input
	if instance.unit == nil {
		source = principalOf(input)
	}
	s.replaced = false
	s.Filter(source, unsafe.Slice(tag, tagSize), unsafe.Slice(chunk, size), s.replace)
	if !s.replaced {
		return chunkUntouched
	}
	*out, *outSize = s.replacement, C.size_t(s.size)
	return chunkModified
}

// principalOf sees through the private input of an earlier Weir filter that is appending for another input.
func principalOf(input *C.weir_input) Input {
	if peer, ok := (Input{input}).Peer(); ok && peer.c.principal != nil {
		return Input{peer.c.principal}
	}
	return Input{input}
}

// weirExit is cb_exit.
//
//export weirExit
func weirExit(context C.uintptr_t, _ *C.weir_config) C.int {
	cgo.Handle(context).Value().(*started).Exit()
	cgo.Handle(context).Delete()
	return 0
}

func privateInputOf(context C.uintptr_t) *PrivateInput {
	return cgo.Handle(context).Value().(*PrivateInput)
}

// weirTick is the private input's collector.
//
//export weirTick
func weirTick(input *C.weir_input, config *C.weir_config, context C.uintptr_t) C.int {
	privateInputOf(context).listener.Tick()
	return 0
}

// weirPause is the private input's cb_pause.
//
//export weirPause
func weirPause(context C.uintptr_t, _ unsafe.Pointer) { privateInputOf(context).paused() }

// weirResume is the private input's cb_resume.
//
//export weirResume
func weirResume(context C.uintptr_t, _ unsafe.Pointer) {
	if context != 0 {
		privateInputOf(context).resumes++
	}
}
