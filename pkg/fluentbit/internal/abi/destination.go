package abi

// #include "host.h"
import "C"

import (
	"strings"

	"weir/pkg/config"
)

// Destination is one of the pipeline's outputs, as a filter sees it.
type Destination struct{ c *C.weir_output }

// Destinations returns the pipeline's outputs, in order.
func (e *Engine) Destinations() (all []Destination) {
	for id := C.int(0); ; id++ {
		output := C.flb_output_get_instance(e.config, id)
		if output == nil {
			return all
		}
		all = append(all, Destination{output})
	}
}

// Plugin returns the name of the output's plugin, with which the instance's own name starts.
func (d Destination) Plugin() string {
	plugin, _, _ := strings.Cut(C.GoString(at[C.char](d.c, layout.outputName)), ".")
	return plugin
}

// Properties returns the options that the host leaves to the plugin.
func (d Destination) Properties() []config.Property {
	return properties(at[C.weir_link](d.c, layout.outputProperties))
}

// Matches reports whether the output's Match fits a tag. Any thread may ask.
func (d Destination) Matches(tag string) bool {
	match := at[C.weir_match](d.c, layout.match)
	return matches(tag, match.pattern, match.regex)
}

// Storage returns what the host buffers for the output, and its storage.total_limit_size or 0.
func (d Destination) Storage() (used, limit int) {
	storage := at[C.weir_output_storage](d.c, layout.outputStorage)
	return int(storage.used + storage.backlog), max(0, int(storage.limit))
}

// Dropped returns how many records the output has given up on. The pipeline must have started.
func (d Destination) Dropped() int {
	return d.count(at[C.weir_output_counters](d.c, layout.counters).dropped)
}

// Taken is the same for those that it has delivered.
func (d Destination) Taken() int {
	return d.count(at[C.weir_output_counters](d.c, layout.counters).records)
}

func (d Destination) count(counter *C.weir_counter) int {
	if counter == nil {
		return 0
	}
	return int(C.weir_count(counter, d.c))
}

// CountsDrops reports whether Dropped reads what it should.
func (d Destination) CountsDrops() bool {
	counter := at[C.weir_output_counters](d.c, layout.counters).dropped
	return counter != nil && C.GoString(counter.name) == "dropped_records_total"
}
