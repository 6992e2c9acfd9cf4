package logfile

import (
	"bytes"
	"regexp"
)

var startsLikeObject = regexp.MustCompile(`^\s*\{\s*("|\}|$)`)

// adviceFor names the flag that would probably read a line which the chosen format refused. It returns "" if none would.
func adviceFor(line []byte, chosen Format) string {
	_, err := parseCRI(line)
	isObject := startsLikeObject.Match(line)
	switch {
	case line == nil, isObject && chosen == JSON:
		return ""
	case bytes.HasPrefix(line, []byte("\x1f\x8b")):
		return "this is gzip data; give the file a name that ends in .gz, or pipe it through zcat"
	case bytes.ContainsFunc(line, isBinary):
		return "this is not text; unpack or convert the file first"
	case err == nil:
		return "this looks like a container runtime's log; read it with --format cri"
	case isObject:
		return "this looks like JSON; read it with --format jsonl"
	case chosen == CRI:
		return "not a CRI line, so it is skipped; if this is a plain text log, read it with --format text"
	}
	return "not JSON, so it is skipped; if this is a plain text log, read it with --format text"
}

// isBinary leaves out the control characters of terminals, from the bell to escape.
func isBinary(c rune) bool { return c < '\a' }
