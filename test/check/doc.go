// Package check tests weir test, with a real Fluent Bit.
package check
