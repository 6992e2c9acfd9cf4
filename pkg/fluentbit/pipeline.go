package fluentbit

// #include "host.h"
import "C"

import (
	"slices"
	"unsafe"

	"weir/pkg/config"
)

func listFilters(head *C.weir_link) (filters []*C.weir_filter) {
	for link := head.next; link != head; link = link.next {
		filters = append(filters, (*C.weir_filter)(unsafe.Add(unsafe.Pointer(link), -int(unsafe.Offsetof(filters[0].link)))))
	}
	return filters
}

// describeFilters returns the pipeline's filters in order, and the place of the given one.
func describeFilters(head *C.weir_link, own *C.weir_filter) (filters []filterConfig, place int) {
	for _, filter := range listFilters(head) {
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
