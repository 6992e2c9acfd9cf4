// Package metrics tests numeric_counter's metrics with real peers: Fluent Bit's
// outputs, Prometheus and promtool. A test skips if a program that it needs is missing.
package metrics
