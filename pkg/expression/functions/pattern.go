package functions

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

const (
	mask = "<*>"
	// A longer text is read at both ends only, since the cause often follows a large payload.
	headBytes, tailBytes = 16 << 10, 2 << 10
	// maxPattern bounds the result, which becomes a key or a label.
	maxPattern = 512
	ellipsis   = " ... "
)

// AppendPattern appends text with its variable parts replaced by <*>. Where a word may be either
// a value or a part of the message, it stays: two messages that share a pattern hide the rarer one.
func (l *LineReader) AppendPattern(dst, text []byte) []byte { return l.appendPattern(dst, text, nil) }

// Pattern returns the pattern of a text, and its places: each word that was masked but a time of day, in order, before neighbouring masks
// became one. So lines with one pattern may differ in their number of places. Both are valid until the next Pattern or AppendPattern.
func (l *LineReader) Pattern(text []byte) (pattern []byte, places [][]byte) {
	clear(l.places) // they point into a chunk, which must not be kept alive
	l.places = l.places[:0]
	l.pattern = l.appendPattern(l.pattern[:0], text, &l.places)
	return l.pattern, l.places
}

func (l *LineReader) appendPattern(dst, text []byte, places *[][]byte) []byte {
	start := len(dst)
	l.decoded = l.decoded[:0]
	if text = bytes.TrimSpace(text); len(text) <= headBytes+tailBytes {
		dst = l.appendPart(dst, text, places)
	} else {
		head, tail := ends(text)
		dst = append(l.appendPart(dst, head, places), ellipsis...)
		dst = l.appendPart(dst, tail, places)
	}
	if len(dst)-start > maxPattern {
		dst = shorten(dst, start)
	}
	return dst
}

func (l *LineReader) decode(text []byte) []byte {
	start := len(l.decoded)
	l.decoded = appendDecoded(l.decoded, text)
	return bytes.TrimSpace(l.decoded[start:])
}

// ends returns the start and the end of a long text, without the words that the cuts divide.
func ends(text []byte) (head, tail []byte) {
	head, tail = text[:headBytes], text[len(text)-tailBytes:]
	for len(head) > 0 && partOfWord(head[len(head)-1]) {
		head = head[:len(head)-1]
	}
	for len(tail) > 0 && partOfWord(tail[0]) {
		tail = tail[1:]
	}
	if len(head) == 0 {
		head = text[:headBytes]
	}
	return bytes.TrimSpace(head), bytes.TrimSpace(tail)
}

func partOfWord(c byte) bool { return classes[c]&inWord != 0 || c >= utf8.RuneSelf }

// shorten replaces the end of the pattern at dst[start:] by a hash, so long patterns stay distinct.
func shorten(dst []byte, start int) []byte {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], xxhash.Sum64(dst[start:]))
	end := start + maxPattern - len(ellipsis) - hex.EncodedLen(len(sum))
	for end > start && !utf8.RuneStart(dst[end]) {
		end--
	}
	return hex.AppendEncode(append(dst[:end], ellipsis...), sum[:])
}

// masker copies a text to out, and leaves parts of it out. It copies only when it must.
type masker struct {
	text    []byte
	out     []byte
	copied  int       // text[:copied] is dealt with
	maskEnd int       // len(out) after the last mask, or -1
	places  *[][]byte // or nil
}

func (l *LineReader) appendPart(dst, text []byte, places *[][]byte) []byte {
	if mayHaveEscapes(text) {
		text = l.decode(text)
	}
	var m masker
	m.text, m.out, m.maskEnd, m.places = text, dst, -1, places
	for i := 0; i < len(text); {
		c := text[i]
		facts := classes[c]
		if facts&startsWord == 0 {
			if c > ' ' || c == ' ' && i+1 < len(text) && text[i+1] > ' ' {
				i++
			} else {
				i = m.blank(i)
			}
			continue
		}
		start := i
		var inner class
		for i++; i < len(text) && classes[text[i]]&inWord != 0; i++ {
			inner |= classes[text[i]]
		}
		// Most words are plain lower case and stand before another word. No rule is about those,
		// unless they may be a number's unit or the word "user".
		const plain = inWord | startsWord | lower | notHex
		beforeWord := i+1 < len(text) && text[i] == ' ' && classes[text[i+1]]&startsWord != 0
		if facts|inner == plain && beforeWord && (i-start > longestUnit || m.copied+1 != start && c != 'u') {
			i++
			continue
		}
		i = m.word(start, i, facts|inner, inner)
	}
	return append(m.out, text[m.copied:]...)
}

// blank turns the white space at i into one space, and returns its end.
func (m *masker) blank(i int) int {
	m.out = append(append(m.out, m.text[m.copied:i]...), ' ')
	for i < len(m.text) && m.text[i] <= ' ' {
		i++
	}
	m.copied = i
	return i
}

// mask replaces text[start:end], and returns end. A run of masks becomes one.
func (m *masker) mask(start, end int) int {
	if m.places != nil && !m.isOfClock(start, end) {
		*m.places = append(*m.places, m.text[start:end])
	}
	if m.followsMask(start) {
		m.out = m.out[:m.maskEnd]
	} else {
		m.out = append(m.out, m.text[m.copied:start]...)
		m.out = append(m.out, mask...)
		m.maskEnd = len(m.out)
	}
	m.copied = end
	return end
}

// isOfClock reports whether text[start:end] is a part of a time of day. Its minute is steady, but a new one says nothing.
func (m *masker) isOfClock(start, end int) bool {
	isDigit := func(i int) bool { return m.byteAt(i)-'0' <= 9 }
	joins := func(colon int) bool {
		return m.byteAt(colon) == ':' && isDigit(colon-1) && m.byteAt(colon-2) != '.' && !isDigit(colon-3) && m.byteAt(colon-3) != '.' &&
			isDigit(colon+1) && isDigit(colon+2) && !isDigit(colon+3)
	}
	return joins(end) || joins(start-1)
}

// followsMask reports whether only a few separators lie between the last mask and text[start].
func (m *masker) followsMask(start int) bool {
	const maxGap = 3
	if m.maskEnd < 0 || len(m.out)-m.maskEnd+start-m.copied > maxGap {
		return false
	}
	joins := joinsMasks
	for _, c := range m.out[m.maskEnd:] {
		joins &= classes[c]
	}
	for _, c := range m.text[m.copied:start] {
		joins &= classes[c]
	}
	return joins != 0
}

func (m *masker) byteAt(i int) byte { return byteAt(m.text, i) }
