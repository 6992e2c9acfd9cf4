// Package soak has no code. Its tests try to make a real Fluent Bit with all
// four plugins lose or repeat a record. They are small by default, and make soak runs them in full.
package soak
