// Package e2e has no code. Its tests load the built plugins into a real Fluent Bit.
package e2e
