// The sampling plugin, as a shared object for Fluent Bit.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../pkg/fluentbit/internal/abi
// #include "plugin.h"
// WEIR_FILTER(sampling)
import "C"

import (
	"weir/pkg/fluentbit"
	"weir/pkg/operators/sampling"
)

func init() { fluentbit.Register(sampling.Definition) }

func main() {}
