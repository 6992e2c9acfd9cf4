// The numeric_counter plugin, as a shared object for Fluent Bit.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../pkg/fluentbit/internal/abi
// #include "plugin.h"
// WEIR_FILTER(numeric_counter)
import "C"

import (
	"weir/pkg/fluentbit"
	"weir/pkg/operators/numericcounter"
)

func init() { fluentbit.Register(numericcounter.Definition) }

func main() {}
