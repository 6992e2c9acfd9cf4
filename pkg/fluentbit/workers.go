package fluentbit

// #include "host.h"
import "C"

import "unsafe"

// startWorkersOnce avoids a fault of Fluent Bit 3.2 to 5.1 that any Go output
// with workers meets. The host starts the workers twice after FLBPluginInit and
// stops only the second set; the first then reads freed memory, and crashes the
// process after a hot reload. So they are started here, and the host is told
// that there are none to start. On a host that is not known, nothing is done.
func startWorkersOnce(plugin unsafe.Pointer) {
	if C.weir_missing_symbol() != nil {
		return
	}
	pipeline := C.flb_context_get()
	if pipeline == nil || checkVersion(buildInfo(pipeline.config)) != nil {
		return
	}
	output := (*C.weir_go_output)(plugin).output
	if C.flb_output_enable_multi_threading(output, pipeline.config) == 0 {
		var texts cStrings
		defer texts.free()
		C.flb_output_set_property(output, texts.add("workers"), texts.add("0"))
	}
}
