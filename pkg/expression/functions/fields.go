package functions

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// AppendFields appends, as a msgpack map, the key=value pairs of a line and the members of the JSON objects
// in it. Any other words, such as a prefix, are skipped. For a line without either, it appends nothing.
func (l *LineReader) AppendFields(dst, line []byte) []byte {
	l.room = record.Reuse(l.room)
	if !startsObject(line) { // in which a colour code belongs to a value
		line = withoutColours(line, &l.room)
	}
	start, pairs, members := len(dst), uint32(0), len(l.room)
	dst = append(dst, 0xdf, 0, 0, 0, 0) // a map32, whose size is filled in below
	for i, key := 0, 0; i < len(line); {
		switch c := line[i]; {
		case c == '=' && key < i:
			value, size := pairValue(line[i+1:])
			dst = appendUnquoted(msgp.AppendStringFromBytes(dst, line[key:i]), value, size > len(value) && isQuote(line[i+1]))
			i, pairs = i+1+size, pairs+1
		case c == '{' && startsObject(line[i:]):
			l.room = l.room[:members]
			_, size := record.JSONMembers(line[i:], &l.room, func(key, value record.Value) bool {
				dst, pairs = append(append(dst, key...), value...), pairs+1
				return true
			})
			if i += size; size == 0 {
				i = len(line) // what follows a fault may lie at any depth
			}
		case c == '"':
			i += cmp.Or(quotedSize(line[i:]), len(line))
		case isKeyByte(c):
			i++
			continue
		default:
			i++
		}
		key = i
	}
	if pairs == 0 {
		return dst[:start]
	}
	binary.BigEndian.PutUint32(dst[start+1:], pairs)
	return dst
}

func isKeyByte(c byte) bool { return c > ' ' && c != '=' && c != ':' && classes[c]&endsValue == 0 }

// startsObject tells the start of a JSON object from another brace.
func startsObject(text []byte) bool {
	return byteAt(text, 0) == '{' && byteAt(bytes.TrimLeft(text[1:], " \t\r\n"), 0) == '"'
}

// quotedSize returns the size of the quoted text that text starts with, or 0 if the quote is not closed.
func quotedSize(text []byte) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		} else if text[i] == '\\' {
			i++
		}
	}
	return 0
}

// pairValue reads what follows the = of a pair, and returns it without its quotes. One that lacks its closing quote
// was cut. A value without quotes loses what only sets it off from the next, as in (a=1, b=2).
func pairValue(text []byte) (value []byte, size int) {
	if first := byteAt(text, 0); first == '"' || first == '\'' {
		if size = quotedSize(text); size > 0 {
			return text[1 : size-1], size
		}
		return text[1:], len(text)
	}
	if startsObject(text) {
		size = objectSize(text)
		return text[:size], size
	}
	for size < len(text) && text[size] > ' ' {
		size++
	}
	value = bytes.TrimRight(text[:size], ",;:")
	if last := bytes.IndexByte([]byte(")]}"), byteAt(value, len(value)-1)); last >= 0 && bytes.IndexByte(value, "([{"[last]) < 0 {
		value = value[:len(value)-1]
	}
	return value, size
}

// objectSize finds the brace that closes a JSON object, or else the end of the text.
func objectSize(text []byte) int {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		case '"':
			size := quotedSize(text[i:])
			if i += size - 1; size == 0 {
				return len(text)
			}
		}
	}
	return len(text)
}

// appendUnquoted appends a value as msgpack text. In quotes it has JSON's escapes, and any other backslash stands for itself.
func appendUnquoted(dst, value []byte, quoted bool) []byte {
	if !quoted || bytes.IndexByte(value, '\\') < 0 {
		return msgp.AppendStringFromBytes(dst, value)
	}
	dst = append(dst, 0xdb, 0, 0, 0, 0) // a str32, whose size is filled in below
	start := len(dst)
	for len(value) > 0 {
		plain, _, found := bytes.Cut(value, []byte(`\`))
		if dst, value = append(dst, plain...), value[len(plain):]; !found {
			break
		}
		character, size := record.ReadJSONEscape(value)
		if size == 0 {
			character, size = '\\', 1
		}
		dst, value = utf8.AppendRune(dst, character), value[size:]
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
