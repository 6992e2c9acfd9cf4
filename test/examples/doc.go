// Package examples runs conf/examples and conf/recipes in a real Fluent Bit,
// each with the command that its opening comment shows.
package examples
