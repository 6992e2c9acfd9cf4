package fluentbit

import "C"

import (
	"slices"
	"strings"
	"unsafe"

	flb "github.com/fluent/fluent-bit-go/output"

	"weir/pkg/config"
	"weir/pkg/runner"
)

// These are the output form's entry points, on Fluent Bit's official Go interface.

// outputSlot is an instance's context. fluent-bit-go never forgets one, so it is emptied at exit.
type outputSlot struct{ *output }

// FLBPluginRegister names the output.
//
//export FLBPluginRegister
func FLBPluginRegister(plugin unsafe.Pointer) int {
	return flb.FLBPluginRegister(plugin, definition.Name, definition.Summary)
}

// FLBPluginUnregister frees what FLBPluginRegister made.
//
//export FLBPluginUnregister
func FLBPluginUnregister(plugin unsafe.Pointer) { flb.FLBPluginUnregister(plugin) }

// FLBPluginInit starts an instance.
//
//export FLBPluginInit
func FLBPluginInit(plugin unsafe.Pointer) int {
	o := new(output)
	if err := o.start(runner.Request{Definition: definition, Form: runner.Output, Properties: outputProperties(plugin)}); err != nil {
		o.log.refuse(err)
		return flb.FLB_ERROR
	}
	flb.FLBPluginSetContext(plugin, &outputSlot{o})
	startWorkersOnce(plugin)
	return flb.FLB_OK
}

// outputProperties asks for each option by name, since the interface cannot list what was given.
func outputProperties(plugin unsafe.Pointer) (properties []config.Property) {
	for _, option := range slices.Concat(runner.Options(definition), runner.SharedOptions()) {
		for _, name := range option.Names() {
			for _, spelling := range slices.Compact([]string{name, strings.ReplaceAll(name, "_", "-")}) {
				if value := flb.FLBPluginConfigKey(plugin, spelling); value != "" {
					properties = append(properties, config.Property{Key: name, Value: value})
				}
			}
		}
	}
	return properties
}

// FLBPluginFlushCtx takes a chunk, on any of the output's workers.
//
//export FLBPluginFlushCtx
func FLBPluginFlushCtx(context, chunk unsafe.Pointer, size C.int, tag *C.char) int {
	if !flb.FLBPluginGetContext(context).(*outputSlot).take([]byte(C.GoString(tag)), unsafe.Slice((*byte)(chunk), size)) {
		return flb.FLB_RETRY
	}
	return flb.FLB_OK
}

// FLBPluginExitCtx ends an instance. The host calls it also for one that never started.
//
//export FLBPluginExitCtx
func FLBPluginExitCtx(context unsafe.Pointer) int {
	if slot, started := flb.FLBPluginGetContext(context).(*outputSlot); started && slot.output != nil {
		slot.close()
		slot.output = nil
	}
	return flb.FLB_OK
}
