// Package bench has no code. Its benchmarks measure the CPU that a real Fluent
// Bit spends on a record with each filter, and make bench runs them.
package bench
