// Package functions has the logic of the expression functions that read log lines: severity, fields, pattern,
// extract, seconds, numbers and network. They work on bytes, learn nothing, and allocate nothing once their buffers have grown.
//
// An operator that sorts records into kinds needs no expression for that, but only a LineReader:
//
//	severity := lines.Severity(r)
//	pattern, places := lines.Pattern(lines.Message(r))
package functions
