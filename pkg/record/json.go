package record

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
)

// appendJSONObject appends, as a msgpack map, the wanted members of a line that is a JSON object,
// or all of them if wanted is nil. For any other line it appends nothing.
//
// One pass checks the line and converts it, without allocating even for escapes or
// broken lines. The JSON libraries need a second pass for the check, or allocate.
func appendJSONObject(dst, line []byte, wanted *nameSet) []byte {
	c := jsonConverter{line: line, out: dst}
	if c.peek() != '{' || !c.object(true, wanted, 1) {
		return c.out[:len(dst)]
	}
	if c.peek() != 0 && c.value(false, 0) { // Fluent Bit's json parser ignores what follows, unless that is JSON too
		return c.out[:len(dst)]
	}
	return c.out
}

// AppendJSON appends text that is one JSON value of any type as msgpack.
func AppendJSON(dst, text []byte) (_ []byte, ok bool) {
	c := jsonConverter{line: text, out: dst}
	ok = c.value(true, jsonMaxDepth-MaxDepth) && c.peek() == 0 && c.at == len(text)
	return c.out, ok
}

// JSONMembers appends the object that text starts with to room, and calls visit with each member until that returns false.
// Unlike a path, it gives the members that come before a fault, as in a line that was cut. size is the object's length
// in text, or 0 if it was not read to its end.
func JSONMembers(text []byte, room *[]byte, visit func(key, value Value) bool) (members Value, size int) {
	c := jsonConverter{line: text, out: *room}
	start, pairs, whole := c.begin(true, 0xdf), 0, true
	for more := c.peek() != '}'; more; more = whole && c.take(',') {
		keyAt := len(c.out)
		_, whole = c.key(true, nil)
		valueAt := len(c.out)
		if whole = whole && c.take(':') && c.value(true, 1); !whole {
			c.out = c.out[:keyAt]
			break
		}
		pairs, whole = pairs+1, visit(c.out[keyAt:valueAt], c.out[valueAt:])
	}
	c.finish(true, start, pairs)
	if *room = c.out; whole && c.take('}') {
		size = c.at
	}
	return c.out[start:], size
}

// jsonMaxDepth leaves room for any member inside a result that Fluent Bit can still decode.
const jsonMaxDepth = HostMaxDepth - 1

// jsonConverter's methods each read one thing, write it if copies is set, and report whether it was JSON.
type jsonConverter struct {
	line []byte
	at   int
	out  []byte
}

// peek skips white space and returns the next byte, or 0 at the end.
func (c *jsonConverter) peek() byte {
	for ; c.at < len(c.line); c.at++ {
		if next := c.line[c.at]; next > ' ' || next != ' ' && next != '\n' && next != '\r' && next != '\t' {
			return next
		}
	}
	return 0
}

// take skips the next byte if it is this one.
func (c *jsonConverter) take(expected byte) bool {
	if c.peek() != expected {
		return false
	}
	c.at++
	return true
}

func (c *jsonConverter) value(copies bool, depth int) bool {
	switch c.peek() {
	case '"':
		return c.text(copies)
	case '{':
		return depth < jsonMaxDepth && c.object(copies, nil, depth+1)
	case '[':
		return depth < jsonMaxDepth && c.array(copies, depth+1)
	case 't':
		return c.word(copies, "true", 0xc3)
	case 'f':
		return c.word(copies, "false", 0xc2)
	case 'n':
		return c.word(copies, "null", 0xc0)
	}
	start := c.at
	return c.number(copies) || c.notFinite(copies, start)
}

// notFinite reads what Python and Java write for a number that JSON lacks. It stays text, which every output can carry.
func (c *jsonConverter) notFinite(copies bool, start int) bool {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(View(c.line[start:]), word) {
			c.at = start + len(word)
			if copies {
				c.out = msgp.AppendString(c.out, word)
			}
			return true
		}
	}
	return false
}

func (c *jsonConverter) object(copies bool, wanted *nameSet, depth int) bool {
	start, pairs := c.begin(copies, 0xdf), 0
	for more := c.peek() != '}'; more; more = c.take(',') {
		copiesPair, ok := c.key(copies, wanted)
		if !ok || !c.take(':') || !c.value(copiesPair, depth) {
			return false
		}
		if copiesPair {
			pairs++
		}
	}
	c.finish(copies, start, pairs)
	return c.take('}')
}

// key writes a member's name if it is wanted.
func (c *jsonConverter) key(copies bool, wanted *nameSet) (copied, ok bool) {
	if c.peek() != '"' {
		return false, false
	}
	name, escaped, ok := c.quoted()
	if !ok || !copies || !escaped && wanted != nil && wanted.index(name) < 0 {
		return false, ok
	}
	c.writeText(name, escaped)
	return true, true
}

func (c *jsonConverter) array(copies bool, depth int) bool {
	start, items := c.begin(copies, 0xdd), 0
	for more := c.peek() != ']'; more; more = c.take(',') {
		if !c.value(copies, depth) {
			return false
		}
		items++
	}
	c.finish(copies, start, items)
	return c.take(']')
}

// begin skips an opening bracket, and starts a value whose 32-bit size finish fills in.
func (c *jsonConverter) begin(copies bool, lead byte) (start int) {
	c.at++
	start = len(c.out)
	if copies {
		c.out = append(c.out, lead, 0, 0, 0, 0)
	}
	return start
}

func (c *jsonConverter) finish(copies bool, start, size int) {
	if copies {
		binary.BigEndian.PutUint32(c.out[start+1:], uint32(size))
	}
}

func (c *jsonConverter) word(copies bool, word string, encoded byte) bool {
	end := c.at + len(word)
	if end > len(c.line) || string(c.line[c.at:end]) != word {
		return false
	}
	c.at = end
	if copies {
		c.out = append(c.out, encoded)
	}
	return true
}

func (c *jsonConverter) number(copies bool) bool {
	start := c.at
	c.skipOneOf('-', '-')
	first := c.at
	if !c.digits() || c.line[first] == '0' && c.at > first+1 {
		return false
	}
	if c.skipOneOf('.', '.') && !c.digits() {
		return false
	}
	if c.skipOneOf('e', 'E') {
		c.skipOneOf('+', '-')
		c.digits()
		if _, isFinite := ParseNumber(c.line[start:c.at]); !isFinite {
			return false
		}
	}
	return !copies || c.writeNumber(c.line[start:c.at])
}

func (c *jsonConverter) skipOneOf(a, b byte) bool {
	if c.at == len(c.line) || c.line[c.at] != a && c.line[c.at] != b {
		return false
	}
	c.at++
	return true
}

func (c *jsonConverter) digits() bool {
	count := countDigits(c.line[c.at:])
	c.at += count
	return count > 0
}

func (c *jsonConverter) writeNumber(text []byte) bool {
	n, ok := ParseNumber(text)
	if !n.IsInt && n.Float >= math.MaxInt64 && n.Float <= math.MaxUint64 && countDigits(text) == len(text) {
		if unsigned, err := strconv.ParseUint(View(text), 10, 64); err == nil {
			c.out = msgp.AppendUint64(c.out, unsigned)
			return true
		}
	}
	c.out = n.Append(c.out)
	return ok
}

func (c *jsonConverter) text(copies bool) bool {
	text, escaped, ok := c.quoted()
	if ok && copies {
		c.writeText(text, escaped)
	}
	return ok
}

// quoted returns what stands between the quotes of a string, and whether it has escapes.
func (c *jsonConverter) quoted() (text []byte, escaped, ok bool) {
	line, start := c.line, c.at+1
	for at := start; ; {
		at = quoteOrBackslash(line, at)
		if at == len(line) {
			return nil, false, false
		}
		if line[at] == '"' {
			c.at = at + 1
			return line[start:at], escaped, true
		}
		_, size := ReadJSONEscape(line[at:])
		if size == 0 {
			return nil, false, false
		}
		at, escaped = at+size, true
	}
}

// quoteOrBackslash returns the place of the next one, or len(line). It tests eight bytes at a time.
func quoteOrBackslash(line []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:])
		quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
		if found := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(line) && line[at] != '"' && line[at] != '\\' {
		at++
	}
	return at
}

func (c *jsonConverter) writeText(text []byte, escaped bool) {
	if !escaped {
		c.out = msgp.AppendStringFromBytes(c.out, text)
		return
	}
	start := len(c.out)
	c.out = appendTextHeader(c.out, 0)
	contents := len(c.out)
	for len(text) > 0 {
		plain := quoteOrBackslash(text, 0)
		c.out, text = append(c.out, text[:plain]...), text[plain:]
		if len(text) > 0 {
			character, size := ReadJSONEscape(text)
			c.out, text = utf8.AppendRune(c.out, character), text[size:]
		}
	}
	c.finish(true, start, len(c.out)-contents)
}

var shortEscapes = [256]rune{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const unicodeEscapeSize = len(`\u0000`)

// ReadJSONEscape reads the escape that text starts with. size is 0 if it is none of JSON's.
func ReadJSONEscape(text []byte) (character rune, size int) {
	if len(text) > 1 && shortEscapes[text[1]] != 0 {
		return shortEscapes[text[1]], 2
	}
	first := readUnicodeEscape(text)
	switch {
	case first < 0 && len(text) > 1 && text[1] == 'u':
		return '\\', 1 // Fluent Bit lets a broken \u stand
	case first < 0:
		return 0, 0
	case first&0xfc00 == 0xd800: // the first half of a pair
		if second := readUnicodeEscape(text[unicodeEscapeSize:]); second >= 0 {
			return utf16.DecodeRune(first, second), 2 * unicodeEscapeSize
		}
	}
	return first, unicodeEscapeSize // half of a pair is written as U+FFFD
}

// readUnicodeEscape returns the number of the \uXXXX that text starts with, or -1.
func readUnicodeEscape(text []byte) (unit rune) {
	if len(text) < unicodeEscapeSize || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	for _, digit := range text[2:unicodeEscapeSize] {
		switch letter := digit | 0x20; {
		case digit-'0' <= 9:
			unit = unit<<4 | rune(digit-'0')
		case letter-'a' <= 'f'-'a':
			unit = unit<<4 | rune(letter-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

// appendTextHeader starts a str with a 32-bit size.
func appendTextHeader(dst []byte, size int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0xdb), uint32(size))
}
