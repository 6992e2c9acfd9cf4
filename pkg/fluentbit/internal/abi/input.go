package abi

// #include "host.h"
import "C"

import (
	"slices"
	"unsafe"

	"weir/pkg/config"
)

// Input is an input instance. The zero value is none. Inputs outlive filters, but not processors.
type Input struct{ c *C.weir_input }

const (
	// hostEmitter is the input through which rewrite_tag and multiline send records round again.
	hostEmitter = "emitter"
	// The values of an input's statuses and storage type, in flb_input.h and flb_storage.h.
	statusPaused, statusRunning = 0, 1
	storageFilesystem           = 0
)

func (in Input) buffer() *C.weir_input_buffer { return at[C.weir_input_buffer](in.c, layout.buffer) }

func (in Input) set(key, value string) bool {
	var texts cStrings
	defer texts.free()
	return C.flb_input_set_property(in.c, texts.add(key), texts.add(value)) == 0
}

// Name returns the name by which the host logs the input.
func (in Input) Name() string { return C.GoString(C.flb_input_name(in.c)) }

// Tag returns the input's Tag, or "" if it has none and may take tags from its senders.
func (in Input) Tag() string {
	if tag := C.GoString(in.c.tag); tag != C.GoString(&in.c.name[0]) {
		return tag
	}
	return ""
}

// IsEmitter reports whether the input belongs to one of the host's filters.
func (in Input) IsEmitter() bool { return in.Plugin() == hostEmitter }

// Threaded reports whether the input runs on a thread of its own.
func (in Input) Threaded() bool { return *at[C.int](in.c, layout.threaded) != 0 }

// Durable reports whether the input buffers on disk.
func (in Input) Durable() bool { return in.buffer().storage_type == storageFilesystem }

// Limit returns the size of the backlog at which the host pauses the input, or 0.
func (in Input) Limit() int {
	if in.Durable() {
		return 0
	}
	return int(in.buffer().mem_buf_limit)
}

// statuses returns the three reasons for which the host refuses an input's appends. The last may be nil.
func (in Input) statuses() (all [3]*C.int) {
	all[0], all[1] = &in.buffer().mem_buf_status, &in.buffer().storage_buf_status
	if layout.rateGate != 0 {
		all[2] = at[C.int](in.c, layout.rateGate)
	}
	return all
}

// Paused reports whether the host refuses the input's records. Any thread may ask.
func (in Input) Paused() bool {
	all := in.statuses()
	return slices.ContainsFunc(all[:], func(status *C.int) bool { return status != nil && *status == statusPaused })
}

// HasRateGate reports whether the host pauses the input at a rate.
func (in Input) HasRateGate() bool {
	return layout.rateGate != 0 && *at[C.int](in.c, layout.rateGate-intWidth) != 0
}

// PausesOnChunks reports whether the host pauses the input at storage.max_chunks_up.
func (in Input) PausesOnChunks() bool {
	return in.Durable() && *at[C.int](in.c, layout.pausesOnChunks) != 0
}

// Backlog returns the bytes in memory that outputs have yet to take.
func (in Input) Backlog() int { return int(C.flb_input_chunk_total_size(in.c)) }

// Plugin returns the name of the input's plugin.
func (in Input) Plugin() string { return C.GoString(in.c.plugin.name) }

// Properties returns the options that the host leaves to the plugin.
func (in Input) Properties() []config.Property { return properties(&in.buffer().properties) }

// Routes returns whether the input has routes of its own, and the names of those that the host
// decides record by record. It copies the records of each such route, with its name as their tag.
func (in Input) Routes() (routed bool, conditional []string) {
	head := &in.buffer().routes_direct
	if C.weir_has_flb_router_apply_config() == 0 {
		return !isEmpty(head), nil
	}
	for path := range items[C.weir_route_path](head, unsafe.Offsetof(C.weir_route_path{}.link)) {
		route := path.route
		if route != nil && (route.condition != nil || route.per_record_routing != 0) && !slices.Contains(conditional, C.GoString(route.name)) {
			conditional = append(conditional, C.GoString(route.name))
		}
	}
	return !isEmpty(head), conditional
}

// ReviewLimits has the host resume the input if its backlog has fallen.
func (in Input) ReviewLimits() { C.flb_input_chunk_set_limits(in.c) }

// liftLimits lets appends through during a stop, in which the host resumes no input.
func (in Input) liftLimits() (restore func()) {
	undo := []func(){swap(&in.buffer().mem_buf_limit, 0), swap(at[C.int](in.c, layout.pausesOnChunks), 0)}
	for _, status := range in.statuses() {
		if status != nil {
			undo = append(undo, swap(status, statusRunning))
		}
	}
	return func() {
		for _, step := range undo {
			step()
		}
	}
}

// swap sets a field, and returns the function that restores it.
func swap[T any](field *T, value T) (restore func()) {
	old := *field
	*field = value
	return func() { *field = old }
}
