// Package functions has the logic of the expression functions pattern, extract, seconds,
// numbers and network. They work on bytes, keep no state, and append to the caller's buffer.
package functions
