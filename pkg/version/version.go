// Package version holds Weir's version. The Makefile reads it from here for the packages' names.
package version

// Number is the version of the plugins and of the weir command.
const Number = "0.1.0"
