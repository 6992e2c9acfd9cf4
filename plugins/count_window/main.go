// The count_window plugin, as a shared object for Fluent Bit.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../pkg/fluentbit/internal/abi
// #include "plugin.h"
// WEIR_FILTER(count_window)
import "C"

import (
	"weir/pkg/fluentbit"
	"weir/pkg/operators/countwindow"
)

func init() { fluentbit.Register(countwindow.Definition) }

func main() {}
