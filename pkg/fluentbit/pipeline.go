package fluentbit

// #include "host.h"
import "C"

import (
	"slices"
	"unsafe"

	"weir/pkg/config"
)

// describeFilters returns the pipeline's filters in order, and the place of the given one.
func describeFilters(head *C.weir_link, own *C.weir_filter) (filters []filterConfig, place int) {
	for link := head.next; link != head; link = link.next {
		filter := (*C.weir_filter)(unsafe.Add(unsafe.Pointer(link), -int(unsafe.Offsetof(own.link))))
		if filter == own {
			place = len(filters)
		}
		filters = append(filters, describeFilter(filter))
	}
	return filters, place
}

func describeFilter(filter *C.weir_filter) filterConfig {
	described := filterConfig{
		plugin: C.GoString(filter.plugin.name), name: C.GoString(C.flb_filter_name(filter)), alias: C.GoString(filter.alias),
		match: C.GoString(filter.match), hasMatchRegex: filter.match_regex != nil,
	}
	for link := filter.properties.next; link != &filter.properties; link = link.next {
		var property *C.weir_property
		property = (*C.weir_property)(unsafe.Add(unsafe.Pointer(link), -int(unsafe.Offsetof(property.link))))
		described.properties = append(described.properties, config.Property{Key: C.GoString(property.key), Value: C.GoString(property.value)})
	}
	described.inactive = slices.Contains([]string{"false", "0"}, described.setting(activeKey))
	return described
}

// hostEmitter is the input plugin that carries what rewrite_tag and multiline emit.
const hostEmitter = "emitter"

// restartEmitters makes rewrite_tag deliver during a stop. The stop halts the
// timer that empties its emitter, so the results that it re-tags would be lost.
func (e *engine) restartEmitters() {
	for id := C.int(0); ; id++ {
		input := C.flb_input_get_instance(e.config, id)
		if input == nil {
			return
		}
		if C.GoString(input.plugin.name) == hostEmitter {
			C.flb_input_collector_start(0, input) // its only collector; a running one is left alone
		}
	}
}
