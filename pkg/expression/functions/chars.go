package functions

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"weir/pkg/record"
)

// class is a set of facts about a byte. A word's class is the union of its bytes' classes.
type class uint16

const (
	inWord class = 1 << iota
	startsWord
	digit
	lower
	upper
	notHex
	dot
	slash
	dash
	at
	space
	joinsMasks // may stand between two masks that become one
	endsValue  // ends a URL, or a value without quotes
	nonLatin   // starts a character that may be of another script
	startsEscape
)

var classes = func() (table [256]class) {
	add := func(chars string, facts class) {
		for _, c := range []byte(chars) {
			table[c] |= facts
		}
	}
	const word = inWord | startsWord
	add("0123456789", word|digit)
	add("abcdef", word|lower)
	add("ABCDEF", word|upper)
	add("ghijklmnopqrstuvwxyz", word|lower|notHex)
	add("GHIJKLMNOPQRSTUVWXYZ", word|upper|notHex)
	add("._-+~/@%", word|notHex)
	add(".", dot)
	add("/", slash)
	add("-_", dash)
	add("@", at)
	add("\\#\x1b", startsEscape)
	add(" \t\r\n\v\f", space|endsValue)
	add(" ,:;|#-/.", joinsMasks)
	add("\"'`,;<>()[]{}|", endsValue)
	// Two-byte characters (Latin, Greek, Cyrillic, µ) are letters. Longer ones end a word: Chinese
	// and Japanese have no spaces, so one digit would otherwise mask a whole sentence.
	for c := 0x80; c < 0xc0; c++ {
		table[c] = inWord | notHex
	}
	for c := 0xc2; c < 0xe0; c++ {
		table[c] = word | notHex
	}
	for c := 0xcd; c <= 0xff; c++ {
		table[c] |= nonLatin
	}
	return table
}()

func isDigit(c byte) bool  { return classes[c]&digit != 0 }
func isLower(c byte) bool  { return classes[c]&lower != 0 }
func isUpper(c byte) bool  { return classes[c]&upper != 0 }
func isLetter(c byte) bool { return classes[c]&(lower|upper) != 0 }
func isHex(c byte) bool    { return classes[c]&(inWord|notHex) == inWord }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

// byteAt returns 0 outside the text.
func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// scripts is those that are told apart. Any other letters count as one more.
var scripts = [...]*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Cyrillic, unicode.Greek, unicode.Arabic}

// scriptRun returns how far a value goes on in the script of its first letter. Digits and signs of ASCII are Latin,
// and any other sign ends it. Text without spaces has no other way to show where a value ends.
func scriptRun(text []byte) int {
	const latin = len(scripts)
	first := latin
	for i, r := range record.View(text) {
		script := latin
		switch {
		case r <= ' ' || r < utf8.RuneSelf && classes[r]&endsValue != 0:
			return i
		case r < utf8.RuneSelf || r == 'μ' || unicode.Is(unicode.Latin, r): // as in 5μs
		case i > 0 && unicode.In(r, unicode.M, unicode.Lm):
			continue
		case !unicode.IsLetter(r):
			return i
		default:
			script = slices.IndexFunc(scripts[:], func(table *unicode.RangeTable) bool { return unicode.Is(table, r) })
		}
		if i == 0 {
			first = script
		} else if script != first {
			return i
		}
	}
	return len(text)
}

// shortWord has room for any word in this package's vocabularies.
type shortWord [16]byte

var lowerCase = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); isUpper(byte(c)) {
			table[c] += 'a' - 'A'
		}
	}
	return table
}()

// lower returns word in lower case, or nil if it is too long to be in a vocabulary.
func (s *shortWord) lower(word []byte) []byte {
	if len(word) > len(s) {
		return nil
	}
	for i, c := range word {
		s[i&(len(s)-1)] = lowerCase[c]
	}
	return s[:len(word)]
}
