package functions

import (
	"bytes"
	"unicode/utf8"
)

// word decides on text[start:end] and on a value that it introduces, and returns where to go on.
// facts is the class of the whole word, and inner that of all but its first byte.
func (m *masker) word(start, end int, facts, inner class) int {
	if facts&(digit|lower|upper) == 0 {
		return end
	}
	if facts&(digit|nonLatin|slash) == digit|nonLatin && m.scriptEnd(start, end) < end {
		for start < end {
			start = m.part(start, m.scriptEnd(start, end))
		}
		return start
	}
	if facts&(lower|upper) == 0 && end-start != len("404") && m.text[end-1] != '.' && m.byteAt(end) != '?' {
		return m.mask(start, end)
	}
	if facts&dot != 0 && m.sentenceEnd(start, end) < end {
		if m.byteAt(end) == '(' && m.text[end-1] == '.' && isLetter(m.text[start]) {
			return end // the package of a Go method, as in shop/cart.(*Server).Handle
		}
		return m.betweenDots(start, end)
	}
	word, next := m.text[start:end], m.byteAt(end)
	switch {
	case (next == '(' || next == '[' && m.byteAt(end+1) == '.') && facts&slash != 0 && isQualifiedName(word):
		return end
	case next == ':' && m.startsLocation(word, end):
		return m.mask(start, m.valueEnd(end))
	case facts&slash != 0 && isPath(word):
		if next == '?' {
			end = m.valueEnd(end)
		}
		return m.mask(start, end)
	case facts&digit != 0:
		return m.wordWithDigit(start, end, facts)
	case next == '=' || isQuote(next):
		if after, isKey := m.keyed(word, end); isKey {
			return after
		}
	}
	switch {
	case facts&notHex == 0 && m.isHexID(start, end, facts),
		facts&(dot|at) != 0 && isHostOrFile(word),
		facts&dash != 0 && endsInID(word),
		inner&(upper|lower) == upper|lower && looksRandom(word),
		isUpper(word[0]) && isDateName(word) && (m.followsMask(start) || m.precedesDate(end)),
		len(word) <= longestUnit && isDigit(m.byteAt(m.copied-1)) && m.followsMask(start) && isUnit(word):
		return m.mask(start, end)
	case next == ' ' && (isQuote(m.byteAt(end+1)) || string(word) == "user"):
		return m.afterSpace(start, end)
	}
	return end
}

// scriptEnd returns where the script changes in a word, or else its end.
func (m *masker) scriptEnd(start, end int) int {
	_, first := utf8.DecodeRune(m.text[start:end])
	return start + max(first, scriptRun(m.text[start:end]))
}

// part decides on a part of a word as if it were a whole one.
func (m *masker) part(start, end int) int {
	var inner class
	for _, c := range m.text[start+1 : end] {
		inner |= classes[c]
	}
	return m.word(start, end, inner|classes[m.text[start]], inner)
}

// betweenDots decides on each part of a word that has an ellipsis or ends in a full stop.
func (m *masker) betweenDots(start, end int) int {
	for start < end {
		start = m.part(start, m.sentenceEnd(start, end))
		for m.byteAt(start) == '.' {
			start++
		}
	}
	return start
}

// sentenceEnd returns where a full stop or an ellipsis begins in a word, or else its end.
func (m *masker) sentenceEnd(start, end int) int {
	for i := start + 1; i < end; i++ {
		if m.text[i] != '.' || classes[m.text[i-1]]&(dot|slash) != 0 {
			continue
		}
		if i+1 == end || m.text[i+1] == '.' {
			return i
		}
	}
	return end
}

// startsLocation reports whether word, before the colon at end, is a URL's scheme or a drive letter.
func (m *masker) startsLocation(word []byte, end int) bool {
	return m.byteAt(end+1) == '/' && m.byteAt(end+2) == '/' || len(word) == 1 && m.byteAt(end+1) == '\\'
}

// valueEnd returns the end of the URL or unquoted value that goes on at i.
func (m *masker) valueEnd(i int) int {
	start := i
	for i < len(m.text) && m.text[i] > ' ' && classes[m.text[i]]&(endsValue|nonLatin) == 0 {
		i++
	}
	if i < len(m.text) && classes[m.text[i]]&nonLatin != 0 {
		i = start + scriptRun(m.text[start:])
	}
	for i > start && (m.text[i-1] == '.' || m.text[i-1] == ':' || m.text[i-1] == '\\') {
		i--
	}
	return i
}

// wordWithDigit masks the word, except for an HTTP status and for a part that says what happened,
// as in http2.StreamReset, s3_upload_failed or reloadSettings17.
func (m *masker) wordWithDigit(start, end int, facts class) int {
	word := m.text[start:end]
	if len(word) == 3 && facts&(notHex|lower|upper) == 0 && '1' <= word[0] && word[0] <= '5' && m.followsStatusLabel(start) {
		return end
	}
	if isDigit(word[len(word)-1]) {
		if facts&upper != 0 {
			start += nameBeforeNumber(word)
		}
		return m.mask(start, end)
	}
	last := len(word)
	for last > 0 && isLetter(word[last-1]) {
		last--
	}
	tail := word[last:]
	if len(tail) < len("fail") || last == 0 {
		return m.mask(start, end)
	}
	if bytes.HasSuffix(tail, []byte("Error")) || bytes.HasSuffix(tail, []byte("Exception")) {
		return end
	}
	isMember := word[last-1] == '.' && !isHostOrFile(word) && (isCamelCase(tail) || isWord(tail))
	if _, size := utf8.DecodeLastRune(word[:last]); last > size && !isDigit(word[last-1]) && (isMember || isOutcome(tail)) {
		m.mask(start, start+last-size)
		return end
	}
	return m.mask(start, end)
}

// followsStatusLabel reports whether text[start] comes after "status", "status code" or "HTTP/1.1".
func (m *masker) followsStatusLabel(start int) bool {
	before := m.text[max(0, start-len(`status_code": "`)):start]
	for len(before) > 0 && classes[before[len(before)-1]]&(lower|upper|digit) == 0 {
		before = before[:len(before)-1]
	}
	var buffer shortWord
	before = buffer.lower(before)
	for _, label := range [...]string{"status", "statuscode", "status_code", "status code", "http", "http/1.0", "http/1.1", "http/2.0", "http/3.0", "http/2"} {
		if len(before) >= len(label) && string(before[len(before)-len(label):]) == label {
			return true
		}
	}
	return false
}

// keyed handles key=value and "key":"value". It masks the value only if the key says that it names
// something: the value of msg, level or state is the message itself.
func (m *masker) keyed(key []byte, end int) (after int, isKey bool) {
	start := end + 1
	if m.text[end] != '=' {
		if m.byteAt(start) != ':' {
			return end, false
		}
		start++
		if m.byteAt(start) == ' ' {
			start++
		}
		if !isQuote(m.byteAt(start)) {
			return end, true
		}
	}
	if !isNamingKey(key) {
		return end, true
	}
	stop := m.valueEnd(start)
	if quote := m.byteAt(start); isQuote(quote) {
		start++
		stop = start + bytes.IndexByte(m.text[start:], quote)
	}
	if stop <= start || isOutcome(m.text[start:stop]) {
		return end, true
	}
	return m.mask(start, stop), true
}

// afterSpace masks a name that follows text[start:end] and a space: one word in quotes, or the word
// after "for user" or "invalid user". Several words in quotes are often an error's text, and stay.
func (m *masker) afterSpace(start, end int) int {
	name := end + 1
	quote := m.byteAt(name)
	if isQuote(quote) {
		name++
	} else if !introducesUser(m.text[:start]) {
		return end
	}
	stop := m.valueEnd(name)
	isSentence := m.byteAt(name) >= 0xe0 // of a script without spaces
	if stop <= name || isQuote(quote) && (m.byteAt(stop) != quote || isSentence || isConstant(m.text[name:stop])) || isOutcome(m.text[name:stop]) {
		return end
	}
	return m.mask(name, stop)
}

// isHexID reports whether a word of the letters a to f is an id, or a part of a MAC or IPv6
// address, that happens to have no digit.
func (m *masker) isHexID(start, end int, facts class) bool {
	word := m.text[start:end]
	if facts&(lower|upper) == lower|upper {
		return false
	}
	if len(word) >= 4 {
		return !isHexEnglish(word)
	}
	return m.byteAt(start-1) == ':' && m.followsMask(start) ||
		len(word) == 2 && m.byteAt(end) == ':' && isHex(m.byteAt(end+1)) && isHex(m.byteAt(end+2)) && m.byteAt(end+3) == ':'
}

// precedesDate reports whether a number, or the name of a day or month, follows text[:end].
func (m *masker) precedesDate(end int) bool {
	for m.byteAt(end) == ' ' || m.byteAt(end) == ',' {
		end++
	}
	stop := end
	for isLetter(m.byteAt(stop)) {
		stop++
	}
	return isDigit(m.byteAt(end)) || isDateName(m.text[end:stop])
}
