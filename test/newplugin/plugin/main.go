// The changes plugin, as a shared object for Fluent Bit.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../../pkg/fluentbit/internal/abi
// #include "plugin.h"
// WEIR_FILTER(changes)
import "C"

import (
	"weir/pkg/fluentbit"
	"weir/test/newplugin/changes"
)

func init() { fluentbit.Register(changes.Definition) }

func main() {}
