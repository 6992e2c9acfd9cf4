package functions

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
	return table
}()

func isDigit(c byte) bool  { return classes[c]&digit != 0 }
func isLower(c byte) bool  { return classes[c]&lower != 0 }
func isUpper(c byte) bool  { return classes[c]&upper != 0 }
func isLetter(c byte) bool { return classes[c]&(lower|upper) != 0 }
func isHex(c byte) bool    { return classes[c]&(inWord|notHex) == inWord }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

// shortWord has room for any word in this package's vocabularies.
type shortWord [16]byte

// lower returns word in lower case, or nil if it is too long to be in a vocabulary.
func (s *shortWord) lower(word []byte) []byte {
	if len(word) > len(s) {
		return nil
	}
	for i, c := range word {
		if isUpper(c) {
			c += 'a' - 'A'
		}
		s[i] = c
	}
	return s[:len(word)]
}
