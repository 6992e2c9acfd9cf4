package functions

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"weir/pkg/record"
)

const escape = 0x1b

// mayHaveEscapes rules out most lines at the speed of a search.
func mayHaveEscapes(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 || bytes.IndexByte(text, escape) >= 0 || bytes.IndexByte(text, '#') >= 0
}

// appendDecoded appends text with its escapes decoded, and without colour codes.
func appendDecoded(dst, text []byte) []byte {
	copied := 0
	for i := 0; i < len(text); {
		if classes[text[i]]&startsEscape == 0 {
			i++
			continue
		}
		if isWindowsPath(text, i) { // whose \new and \temp are no escapes
			for i < len(text) && classes[text[i]]&endsValue == 0 && (text[i] != '\\' || byteAt(text, i+1) != '"') {
				i++
			}
			continue
		}
		dst = append(dst, text[copied:i]...)
		size := colourCode(text[i:])
		if size == 0 {
			dst, size = appendEscape(dst, text[i:])
		}
		i += size
		copied = i
	}
	return append(dst, text[copied:]...)
}

// isWindowsPath reports whether a drive's letter and a colon stand before the backslash at i.
func isWindowsPath(text []byte, i int) bool {
	return text[i] == '\\' && byteAt(text, i-1) == ':' && isLetter(byteAt(text, i-2)) && classes[byteAt(text, i-3)]&inWord == 0 && byteAt(text, i+1) != '"'
}

// appendEscape appends what the start of text stands for: an escape of JSON, also one that was escaped again, \xC3 as nginx
// and Python write a byte, or #012 as rsyslog writes a control character. What is none of these is appended as it is.
func appendEscape(dst, text []byte) (_ []byte, size int) {
	slashes := len(text) - len(bytes.TrimLeft(text, `\`))
	rest := text[max(slashes-1, 0):]
	switch next := byteAt(rest, 1); {
	case text[0] == '#' && next == '0' && byteAt(rest, 2) == '1' && bytes.IndexByte([]byte("125"), byteAt(rest, 3)) >= 0 && !isDigit(byteAt(rest, 4)):
		return append(dst, ' '), len("#012")
	case slashes > 0 && next == 'x' && isHex(byteAt(rest, 2)) && isHex(byteAt(rest, 3)):
		b, _ := strconv.ParseUint(record.View(rest[2:4]), 16, 8)
		return append(dst, byte(b)), slashes + len("xC3")
	case slashes > 0 && (next == 'u' || next == '"') || slashes%2 == 1 && bytes.IndexByte([]byte("nrt/"), next) >= 0:
		if character, size := record.ReadJSONEscape(rest); size > 1 {
			return utf8.AppendRune(dst, character), slashes - 1 + size
		}
	}
	return append(dst, text[:max(slashes, 1)]...), max(slashes, 1)
}

// colourCode returns the size of the terminal's control sequence that text starts with, however its ESC is written, or 0.
func colourCode(text []byte) int {
	rest := bytes.TrimLeft(text, `\`)
	spellings := []string{"\x1b[", "#033["}
	if len(rest) < len(text) {
		spellings = []string{"u001b[", "u001B[", "x1b[", "x1B[", "033[", "e["}
	}
	for _, spelling := range spellings {
		if parameters, ok := bytes.CutPrefix(rest, []byte(spelling)); ok {
			final := bytes.TrimLeft(parameters, "0123456789;?")
			if isLetter(byteAt(final, 0)) {
				return len(text) - len(final) + 1
			}
		}
	}
	return 0
}

// withoutColours returns text without its colour codes. If it has any, the result is appended to room.
func withoutColours(text []byte, room *[]byte) []byte {
	if !mayHaveEscapes(text) {
		return text
	}
	start, copied := len(*room), 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != escape && c != '#' && (c != '\\' || byteAt(text, i-1) == '\\') {
			continue
		}
		if size := colourCode(text[i:]); size > 0 {
			*room = append(*room, text[copied:i]...)
			copied, i = i+size, i+size-1
		}
	}
	if copied == 0 {
		return text
	}
	*room = append(*room, text[copied:]...)
	return (*room)[start:]
}
