package abi

// #include <malloc.h>
// #include "host.h"
import "C"

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"
)

// layout is where the fields lie whose place changes with the release and the build flags. Each is
// found by setting it through the host, on an instance made for that, and seeing what has changed.
// A process has one layout, and pipelines start one at a time.
var layout struct {
	found bool
	// in struct flb_input_instance; rateGate is 0 before 5.1
	buffer, threaded, pausesOnChunks, rateGate, openChunks uintptr
	// in struct flb_output_instance; they are 0 on a host without the null output
	match, workers, outputName, outputProperties, counters, outputStorage uintptr
	// in struct flb_input_chunk; it is found at the first chunk
	chunkLink uintptr
}

// The values of enum conf_type, in flb_config.h.
const (
	intOption    = 0
	doubleOption = 1
	boolOption   = 2
	stringOption = 3
)

// probeContext is set through the host and read back through our struct. It is no valid pointer.
const probeContext = 0x57656972

// locateFields finds fields of struct flb_config by the host's own table of offsets.
func (e *Engine) locateFields() error {
	for option := C.weir_service_options(); option.key != nil; option = at[C.weir_service_option](option, unsafe.Sizeof(*option)) {
		offset := uintptr(option.offset)
		e.size = max(e.size, offset)
		switch key := strings.ToLower(C.GoString(option.key)); {
		case key == "flush" && option.kind == doubleOption:
			e.state = at[C.weir_engine_state](e.config, offset-unsafe.Offsetof(e.state.flush))
		case key == "grace" && option.kind == intOption:
			e.grace = at[C.int](e.config, offset)
		case key == "hot_reload.ensure_thread_safety" && option.kind == boolOption:
			e.reload = at[C.weir_reload_state](e.config, offset)
		case key == "storage.max_chunks_up" && option.kind == intOption:
			e.mostChunksUp = at[C.int](e.config, offset)
		case key == "storage.path" && option.kind == stringOption:
			e.storage = at[C.weir_storage_state](e.config, offset-unsafe.Offsetof(e.storage.path))
		}
	}
	if e.state == nil || e.grace == nil || e.storage == nil || e.reload == nil || e.mostChunksUp == nil ||
		e.state.is_running != 1 || e.state.is_shutting_down != 0 || !(e.state.flush >= 0) {
		return wrongLayout("struct flb_config")
	}
	return nil
}

func filterLayoutHolds(filter *C.weir_filter) bool {
	if name := C.flb_filter_name(filter); name != filter.alias && name != &filter.name[0] {
		return false
	}
	// The context is still NULL whenever the host asks for a check.
	C.flb_filter_set_context(filter, probeContext)
	readBack := filter.context
	C.flb_filter_set_context(filter, 0)
	return readBack == probeContext && C.GoString(filter.plugin.name) == plugin.Name && isLinked(&filter.link) && isLinked(&filter.properties)
}

// locateFilters finds the head of the list of filters, which follows a new one and is a field of struct flb_config.
func (e *Engine) locateFilters() error {
	var texts cStrings
	defer texts.free()
	last := C.flb_filter_new(e.config, texts.add(plugin.Name), nil)
	if last == nil {
		return wrongLayout("its list of filters")
	}
	defer C.flb_filter_instance_destroy(last)
	e.filters = last.link.next
	if uintptr(unsafe.Pointer(e.filters))-uintptr(unsafe.Pointer(e.config)) >= e.size {
		return wrongLayout("its list of filters")
	}
	return nil
}

// changedBy returns the offset of the first field of the given width that set changes, or 0.
func changedBy[T any](instance *T, width uintptr, set func()) uintptr {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(instance)), C.malloc_usable_size(unsafe.Pointer(instance)))
	before := bytes.Clone(memory)
	set()
	for i := range before {
		if before[i] != memory[i] {
			return uintptr(i) &^ (width - 1)
		}
	}
	return 0
}

const (
	intWidth  = unsafe.Sizeof(C.int(0))
	wordWidth = unsafe.Sizeof(uintptr(0))
)

func (e *Engine) probe() error {
	if layout.found {
		return nil
	}
	var texts cStrings
	defer texts.free()
	input := Input{C.flb_input_new(e.config, texts.add(hostEmitter), nil, 0)}
	if input.c == nil {
		return Unsupported("this Fluent Bit has no " + hostEmitter + " input")
	}
	defer C.flb_input_instance_destroy(input.c)
	if !inputStartHolds(input.c) || !probeInput(input) {
		return wrongLayout("struct flb_input_instance")
	}
	if output := C.flb_output_new(e.config, texts.add("null"), nil, 0); output != nil {
		e.probeOutput(output)
		C.flb_output_instance_destroy(output)
	}
	layout.found = true
	return nil
}

func inputStartHolds(input *C.weir_input) bool {
	C.flb_input_set_context(input, probeContext)
	readBack := input.context
	C.flb_input_set_context(input, 0)
	return readBack == probeContext && C.flb_input_name(input) == &input.name[0] && C.GoString(input.plugin.name) == hostEmitter
}

func probeInput(input Input) bool {
	find := func(width uintptr, key, value string) uintptr {
		return changedBy(input.c, width, func() { input.set(key, value) })
	}
	limit := find(wordWidth, "mem_buf_limit", "12345")
	if limit < unsafe.Sizeof(*input.c)+unsafe.Offsetof(input.buffer().mem_buf_limit) {
		return false
	}
	layout.buffer = limit - unsafe.Offsetof(input.buffer().mem_buf_limit)
	b := input.buffer()
	if b.mem_buf_status != statusRunning || b.storage_buf_status != statusRunning || b.peer != nil ||
		!isEmpty(&b.routes_direct) || !isEmpty(&b.chunks) || !isEmpty(&b.tasks) || !isLinked(&b.link) {
		return false
	}
	layout.threaded = find(intWidth, "threaded", "on")
	layout.pausesOnChunks = find(intWidth, "storage.pause_on_chunks_overlimit", "on")
	// The gate's status follows its switch. An older host keeps the option for the plugin.
	if enabled := find(intWidth, "rate_gate", "on"); isEmpty(&b.properties) {
		layout.rateGate = enabled + intWidth
	}
	input.set("storage.type", "filesystem")
	input.set("tag", "probe")
	layout.openChunks = findOpenChunks(input.c)
	return layout.openChunks != 0 && layout.threaded != 0 && layout.pausesOnChunks != 0 && input.Durable() && !input.Paused() && input.Tag() == "probe"
}

// wordsOf returns an instance's memory.
func wordsOf[T any](instance *T) []uintptr {
	return unsafe.Slice((*uintptr)(unsafe.Pointer(instance)), uintptr(C.malloc_usable_size(unsafe.Pointer(instance)))/wordWidth)
}

// findOpenChunks finds ht_log_chunks. It is the first of three tables in a row, and no other pointers are so in a new input.
func findOpenChunks(input *C.weir_input) uintptr {
	const tableSize, lowestAddress = 512, 1 << 20
	words, start := wordsOf(input), uintptr(unsafe.Pointer(input))
	isNoPointer := func(word uintptr) bool {
		return word < lowestAddress || word%wordWidth != 0 || word-start < uintptr(len(words))*wordWidth
	}
	for i := layout.threaded / wordWidth; int(i)+3 <= len(words); i++ {
		if !slices.ContainsFunc(words[i:i+3], isNoPointer) {
			if (*at[*C.weir_hash_table](input, i*wordWidth)).size != tableSize {
				break
			}
			return i * wordWidth
		}
	}
	return 0
}

func (e *Engine) probeOutput(output *C.weir_output) {
	find := func(width uintptr, key, value string) uintptr {
		return changedBy(output, width, func() { setOutput(output, key, value) })
	}
	layout.match = find(wordWidth, "match", "probe")
	name := bytes.Index(unsafe.Slice((*byte)(unsafe.Pointer(output)), layout.match), []byte("null."))
	layout.outputName = uintptr(name)
	layout.workers = find(intWidth, "workers", "7")
	layout.outputProperties = find(wordWidth, "probe", "probe")
	limit := find(wordWidth, "storage.total_limit_size", "12345")
	layout.outputStorage = limit - unsafe.Offsetof(C.weir_output_storage{}.limit)
	// It is the last of the outputs, so its link leads on to the head of their list, and back as well if it is the only one.
	for i, word := range wordsOf(output) {
		if word-uintptr(unsafe.Pointer(e.config))-1 < e.size {
			layout.counters = uintptr(i-1) * wordWidth
		}
	}
	if name < 0 || limit == 0 || layout.counters == 0 || !isLinked(at[C.weir_link](output, layout.counters)) ||
		layout.match == 0 || layout.workers == 0 || layout.outputProperties == 0 || !isLinked(at[C.weir_link](output, layout.outputProperties)) {
		layout.match, layout.workers, layout.outputProperties = 0, 0, 0
	}
}
