// An output plugin with a deliberate data race, between the host's thread and a goroutine.
package main

import "C"

import (
	"time"
	"unsafe"

	"github.com/fluent/fluent-bit-go/output"
)

var unguarded int

//export FLBPluginRegister
func FLBPluginRegister(definition unsafe.Pointer) int {
	return output.FLBPluginRegister(definition, "racy", "Has a data race")
}

//export FLBPluginInit
func FLBPluginInit(unsafe.Pointer) int {
	go func() {
		for {
			unguarded++
			time.Sleep(10 * time.Millisecond)
		}
	}()
	return output.FLB_OK
}

//export FLBPluginFlush
func FLBPluginFlush(unsafe.Pointer, C.int, *C.char) int {
	unguarded++
	return output.FLB_OK
}

//export FLBPluginExit
func FLBPluginExit() int { return output.FLB_OK }

func main() {}
