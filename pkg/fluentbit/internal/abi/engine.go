package abi

// #include "host.h"
import "C"

import "unsafe"

// Engine is a Fluent Bit pipeline whose version and layout have been checked.
type Engine struct {
	Version Version
	// Newer is true for a later minor release than Weir knows.
	Newer bool

	config              *C.weir_config
	state               *C.weir_engine_state
	storage             *C.weir_storage_state
	reload              *C.weir_reload_state
	grace, mostChunksUp *C.int
	size                uintptr      // of struct flb_config, at least
	filters             *C.weir_link // only for a filter's engine
}

func openEngine(config *C.weir_config) (e *Engine, err error) {
	if missing := C.weir_missing_symbol(); missing != nil {
		return nil, Unsupported("this Fluent Bit does not export " + C.GoString(missing))
	}
	e = &Engine{config: config}
	e.Version, e.Newer, err = checkVersion(buildInfo(config))
	if err == nil {
		err = e.locateFields()
	}
	if err == nil {
		err = e.probe()
	}
	return e, err
}

// buildInfo returns the host's own metrics as text. They are the one place where it exports its version.
func buildInfo(config *C.weir_config) string {
	cmt := C.cmt_create()
	defer C.cmt_destroy(cmt)
	C.flb_metrics_fluentbit_add(config, cmt)
	return textOf(cmt)
}

func textOf(cmt *C.weir_cmt) string {
	text := C.cmt_encode_text_create(cmt)
	defer C.cmt_encode_text_destroy(text)
	return C.GoString(text)
}

// StoragePath returns the service's storage.path, or "".
func (e *Engine) StoragePath() string { return C.GoString(e.storage.path) }

// Stopping reports whether a stop or a reload has begun.
func (e *Engine) Stopping() bool { return e.state.is_shutting_down != 0 }

// Reloading reports whether the stop is for a hot reload.
func (e *Engine) Reloading() bool { return e.reload.is_reloading != 0 }

// Grace returns the grace period in seconds, or -1 if it has no end, as is so during a reload by default.
func (e *Engine) Grace() int { return int(*e.grace) }

// ExtendGrace makes the grace period at least this long, unless it has no end.
func (e *Engine) ExtendGrace(seconds int) {
	if *e.grace >= 0 {
		*e.grace = max(*e.grace, C.int(seconds))
	}
}

// TellSupervisor says how long a stop may take to the process of --supervisor, if there is one.
func (e *Engine) TellSupervisor(seconds int) {
	if C.weir_has_flb_supervisor_child_update_grace() != 0 {
		C.flb_supervisor_child_update_grace(C.int(seconds), 0)
	}
}

// ChunksUp returns how many chunks on disk are also in memory, and storage.max_chunks_up.
func (e *Engine) ChunksUp() (up, most int) {
	var counts C.weir_storage_counts
	C.cio_stats_get(e.storage.cio, &counts)
	return int(counts.up), int(*e.mostChunksUp)
}

// Flush gives every input's chunks to the outputs now, and so ends them. It must not be called from a filter.
func (e *Engine) Flush() { C.flb_engine_flush(e.config, nil) }

// DrainThreadedInputs runs what threaded inputs have queued through the filters.
func (e *Engine) DrainThreadedInputs() { C.flb_input_chunk_ring_buffer_collector(e.config, nil) }

// DrainPaused is DrainThreadedInputs during a stop, for an input that has reached its limit too.
func (e *Engine) DrainPaused(in Input) {
	defer in.liftLimits()()
	e.DrainThreadedInputs()
}

// DrainEmitters runs what rewrite_tag and multiline have queued through the filters. It is for a stop,
// which halts the emitters' timers, and would never resume one that reached its limit.
func (e *Engine) DrainEmitters() {
	for _, in := range e.Inputs() {
		if !in.IsEmitter() {
			continue
		}
		in.liftLimits()
		e.Collect(in)
	}
}

// Collect runs what an emitter has queued through the filters. It must not be called from a filter.
func (e *Engine) Collect(emitter Input) {
	for collector := range items[C.weir_collector](&emitter.buffer().collectors, unsafe.Offsetof(C.weir_collector{}.link)) {
		if collector.input == emitter.c && !emitter.Threaded() {
			C.weir_collect(collector, e.config)
		}
	}
}

// Inputs returns the pipeline's inputs, in order.
func (e *Engine) Inputs() (inputs []Input) {
	for id := C.int(0); ; id++ {
		input := C.flb_input_get_instance(e.config, id)
		if input == nil {
			return inputs
		}
		inputs = append(inputs, Input{input})
	}
}

// Filters returns the filters under filters:, in order.
func (e *Engine) Filters() (filters []Filter) {
	for filter := range items[C.weir_filter](e.filters, unsafe.Offsetof(C.weir_filter{}.link)) {
		filters = append(filters, Filter{filter})
	}
	return filters
}

// ConnectRoutes makes Input.Routes tell the truth. The host would do it only after the filters have
// started, and does no harm by doing it again.
func (e *Engine) ConnectRoutes() {
	if C.weir_has_flb_router_apply_config() != 0 {
		C.flb_router_apply_config(e.config)
	}
}

// matchLoneOutput lets a lone output go without a Match, as the host does if it also has only one input.
func (e *Engine) matchLoneOutput() {
	output := C.flb_output_get_instance(e.config, 0)
	if output == nil || C.flb_output_get_instance(e.config, 1) != nil || len(e.Inputs()) != 1 || layout.match == 0 {
		return
	}
	if match := at[C.weir_match](output, layout.match); match.pattern == nil && match.regex == nil {
		setOutput(output, "match", "*")
	}
}
