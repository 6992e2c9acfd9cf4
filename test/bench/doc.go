// Package bench has no code. Its benchmarks measure the CPU that a real Fluent Bit, or
// weir run, spends on a record, as ratios within one run. make bench runs them.
package bench
