package fluentbit

// #include "host.h"
import "C"

import (
	"fmt"
	"strings"
	"unsafe"
)

// engine is a Fluent Bit pipeline whose version and layout have been checked.
type engine struct {
	config  *C.weir_config
	state   *C.weir_engine_state
	storage *C.weir_storage_state
	size    uintptr // of struct flb_config, at least
}

// The values of enum conf_type, in flb_config.h.
const (
	doubleOption = 1
	stringOption = 3
)

// probeContext is set through the host and read back through our struct. It is no valid pointer.
const probeContext = 0x57656972

// unsupported is the refusal of a host that the filter form does not know.
func unsupported(format string, args ...any) error {
	return fmt.Errorf("%s; use the output form (out_%s.so), which works on any Fluent Bit with Go plugins",
		fmt.Sprintf(format, args...), definition.Name)
}

func wrongLayout(what string) error {
	return unsupported("this Fluent Bit lays out %s differently from the official builds", what)
}

// checkHost tests everything but the input instance, before any other field is read.
func checkHost(filter *C.weir_filter, config *C.weir_config) (*engine, error) {
	if missing := C.weir_missing_symbol(); missing != nil {
		return nil, unsupported("this Fluent Bit does not export %s", C.GoString(missing))
	}
	if err := checkVersion(buildInfo(config)); err != nil {
		return nil, err
	}
	if !filterLayoutHolds(filter) {
		return nil, wrongLayout("struct flb_filter_instance")
	}
	e := locateFields(config)
	if e.state == nil || e.storage == nil || e.state.is_running != 1 || e.state.is_shutting_down != 0 || !(e.state.flush >= 0) {
		return nil, wrongLayout("struct flb_config")
	}
	return e, nil
}

// buildInfo returns the host's own metrics as text. They are the one place where it exports its version.
func buildInfo(config *C.weir_config) string {
	cmt := C.cmt_create()
	defer C.cmt_destroy(cmt)
	C.flb_metrics_fluentbit_add(config, cmt)
	text := C.cmt_encode_text_create(cmt)
	defer C.cmt_encode_text_destroy(text)
	return C.GoString(text)
}

func filterLayoutHolds(filter *C.weir_filter) bool {
	if name := C.flb_filter_name(filter); name != filter.alias && name != &filter.name[0] {
		return false
	}
	// The context is still NULL whenever the host asks for a check.
	C.flb_filter_set_context(filter, probeContext)
	readBack := filter.context
	C.flb_filter_set_context(filter, 0)
	return readBack == probeContext && C.GoString(filter.plugin.name) == definition.Name &&
		filter.link.next.prev == &filter.link && filter.properties.next.prev == &filter.properties
}

// inputLayoutHolds tests a new instance of the host's emitter plugin.
func inputLayoutHolds(input *C.weir_input) bool {
	C.flb_input_set_context(input, probeContext)
	readBack := input.context
	C.flb_input_set_context(input, 0)
	return readBack == probeContext && C.flb_input_name(input) == &input.name[0] && C.GoString(input.plugin.name) == hostEmitter
}

// locateFields finds fields of struct flb_config by the host's own table of
// offsets, since the struct changes with every release and build flag.
func locateFields(config *C.weir_config) *engine {
	e := &engine{config: config}
	for option := C.weir_service_options(); option.key != nil; option = (*C.weir_service_option)(unsafe.Add(unsafe.Pointer(option), unsafe.Sizeof(*option))) {
		field := unsafe.Add(unsafe.Pointer(config), option.offset)
		e.size = max(e.size, uintptr(option.offset))
		switch key := strings.ToLower(C.GoString(option.key)); {
		case key == "flush" && option.kind == doubleOption:
			e.state = (*C.weir_engine_state)(unsafe.Add(field, -int(unsafe.Offsetof(e.state.flush))))
		case key == "storage.path" && option.kind == stringOption:
			e.storage = (*C.weir_storage_state)(unsafe.Add(field, -int(unsafe.Offsetof(e.storage.path))))
		}
	}
	return e
}

// filterListHead returns the head of the list that a filter is in. Filters are
// numbered by their place, and the head is a field of struct flb_config.
func (e *engine) filterListHead(filter *C.weir_filter) (*C.weir_link, error) {
	head := &filter.link
	for range filter.id + 1 {
		head = head.prev
	}
	if uintptr(unsafe.Pointer(head))-uintptr(unsafe.Pointer(e.config)) >= e.size {
		return nil, wrongLayout("its list of filters")
	}
	return head, nil
}
