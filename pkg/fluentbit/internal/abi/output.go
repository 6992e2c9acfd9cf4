package abi

// #include "host.h"
import "C"

import (
	"unsafe"

	flb "github.com/fluent/fluent-bit-go/output"

	"weir/pkg/config"
)

// Output is an output that is starting, through Fluent Bit's official Go interface.
type Output struct {
	// Engine is nil on a host whose internals are not known. Only Option works then.
	Engine *Engine

	plugin unsafe.Pointer
	c      *C.weir_output
}

// RunningOutput is an output that has started.
type RunningOutput interface {
	// Take is called on any of the output's workers. If it returns false, the host tries the chunk again later.
	Take(tag, chunk []byte) bool
	Exit()
}

func openOutput(plugin unsafe.Pointer) *Output {
	o := &Output{plugin: plugin}
	if C.weir_missing_symbol() != nil || C.flb_context_get() == nil {
		return o
	}
	if engine, err := openEngine(C.flb_context_get().config); err == nil && layout.workers != 0 {
		o.Engine, o.c = engine, (*C.weir_go_output)(plugin).output
	}
	return o
}

// Option returns the first value of an option, or "".
func (o *Output) Option(name string) string { return flb.FLBPluginConfigKey(o.plugin, name) }

// Properties returns all the options that the host leaves to the plugin.
func (o *Output) Properties() []config.Property {
	return properties(at[C.weir_link](o.c, layout.outputProperties))
}

// Workers returns the output's Workers, which is 0 if it is not set.
func (o *Output) Workers() int { return int(*at[C.int](o.c, layout.workers)) }

// StartWorkers avoids a fault of Fluent Bit 3.2 to 5.1 that any Go output with workers meets. The host
// starts them twice and stops only the second set; the first then reads freed memory, and crashes the
// process after a hot reload. So they are started here, and the host is told that there are none to start.
func (o *Output) StartWorkers(count int) {
	workers := at[C.int](o.c, layout.workers)
	*workers = C.int(count)
	if C.flb_output_enable_multi_threading(o.c, o.Engine.config) == 0 {
		*workers = 0
	}
}

func setOutput(output *C.weir_output, key, value string) {
	var texts cStrings
	defer texts.free()
	C.flb_output_set_property(output, texts.add(key), texts.add(value))
}

// outputSlot is an instance's context. fluent-bit-go never forgets one, so it is emptied at exit.
type outputSlot struct{ RunningOutput }

// FLBPluginRegister names the output.
//
//export FLBPluginRegister
func FLBPluginRegister(definition unsafe.Pointer) int {
	return flb.FLBPluginRegister(definition, plugin.Name, plugin.Summary)
}

// FLBPluginUnregister frees what FLBPluginRegister made.
//
//export FLBPluginUnregister
func FLBPluginUnregister(definition unsafe.Pointer) { flb.FLBPluginUnregister(definition) }

// FLBPluginInit starts an instance.
//
//export FLBPluginInit
func FLBPluginInit(instance unsafe.Pointer) int {
	slot := new(outputSlot)
	flb.FLBPluginSetContext(instance, slot)
	slot.RunningOutput = plugin.StartOutput(openOutput(instance))
	if slot.RunningOutput == nil {
		return flb.FLB_ERROR
	}
	return flb.FLB_OK
}

// FLBPluginFlushCtx takes a chunk.
//
//export FLBPluginFlushCtx
func FLBPluginFlushCtx(context, chunk unsafe.Pointer, size C.int, tag *C.char) int {
	if !flb.FLBPluginGetContext(context).(*outputSlot).Take([]byte(C.GoString(tag)), unsafe.Slice((*byte)(chunk), size)) {
		return flb.FLB_RETRY
	}
	return flb.FLB_OK
}

// FLBPluginExitCtx ends an instance. The host calls it also for one that never started.
//
//export FLBPluginExitCtx
func FLBPluginExitCtx(context unsafe.Pointer) int {
	if slot, started := flb.FLBPluginGetContext(context).(*outputSlot); started && slot.RunningOutput != nil {
		slot.Exit()
		slot.RunningOutput = nil
	}
	return flb.FLB_OK
}
