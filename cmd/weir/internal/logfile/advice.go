package logfile

import (
	"bytes"
	"fmt"
	"regexp"
)

var startsLikeObject = regexp.MustCompile(`^\s*\{\s*("|\}|$)`)

// adviceFor names the flag that would probably read a line which the chosen format refused. It returns "" if none would.
func adviceFor(line []byte, chosen Format) string {
	container := ContainerFormat(line)
	isObject := startsLikeObject.Match(line)
	switch {
	case isObject && chosen == JSON:
		return ""
	case bytes.HasPrefix(line, []byte("\x1f\x8b")):
		return "this is gzip data; give the file a name that ends in .gz, or pipe it through zcat"
	case bytes.ContainsFunc(line, isBinary):
		return "this is not text; unpack or convert the file first"
	case container != "":
		return "this looks like a container runtime's log; read it with --format " + string(container)
	case isObject:
		return "this looks like JSON; read it with --format jsonl"
	case chosen != JSON:
		return "not a container runtime's line, so it is skipped; if this is a plain text log, read it with --format text"
	}
	return "not JSON, so it is skipped; if this is a plain text log, read it with --format text"
}

// CheckText returns an error for the start of a file that has no lines to read.
func CheckText(name string, head []byte) error {
	// A file that was truncated while it was written starts with zeros, and one that a crash cut may have some later.
	first, _, _ := bytes.Cut(bytes.TrimLeft(head, "\x00"), []byte("\n"))
	if bytes.ContainsFunc(first, isBinary) {
		return fmt.Errorf("%s: %s", name, adviceFor(head, Text))
	}
	return nil
}

// isBinary leaves out the control characters of terminals, from the bell to escape.
func isBinary(c rune) bool { return c < '\a' }
