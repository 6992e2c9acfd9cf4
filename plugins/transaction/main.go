// The transaction plugin, as a shared object for Fluent Bit.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../pkg/fluentbit/internal/abi
// #include "plugin.h"
// WEIR_FILTER(transaction)
import "C"

import (
	"weir/pkg/fluentbit"
	"weir/pkg/operators/transaction"
)

func init() { fluentbit.Register(transaction.Definition) }

func main() {}
