package functions

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// A plain line is a header and then prose. The header has times, ids, names, pairs and groups in brackets, in any order,
// so the search goes on until the words form a sentence. The later a word comes, the more it must be set off to be a level.
const (
	// longestHeader bounds the search. Each pair extends it, since logfmt may have its level anywhere.
	longestHeader = 256
	// sentenceWords is how many plain words make a sentence. A host and a program may be two.
	sentenceWords = 3
)

// header is what has come so far in a line.
type header struct {
	line     []byte
	brackets int  // that are open
	timed    bool // a time of day has come
	// Outside brackets, named says that a plain word has come, and words counts those that nothing sets off.
	named bool
	words int
	// afterWord says that only a space lies between such a word and this place.
	afterWord bool
}

// inLine finds the level of a line of text. sure is false for a first word that may be plain English.
func (l *LineReader) inLine(line []byte, depth int) (level Severity, sure bool) {
	if startsObject(line) {
		return l.inJSON(line, depth), true
	}
	if mayHaveEscapes(line[:min(len(line), longestHeader)]) {
		line = withoutColours(line[:min(len(line), headBytes)], &l.room)
	}
	priority, line := cutPriority(line)
	h, pairs := header{line: line}, levelFinder{}
	for i, end := 0, longestHeader; i < min(end, len(line)) && h.words < sentenceWords && level == NoSeverity; {
		start, facts := i, class(0)
		for ; classes[line[start]]&startsWord != 0 && i < len(line) && classes[line[i]]&inWord != 0; i++ {
			facts |= classes[line[i]]
		}
		switch c := byteAt(line, i); {
		case c == '=' && i > start:
			value, size := pairValue(line[i+1:])
			if !h.named || !isDigit(byteAt(value, 0)) { // but not "battery level=3"
				l.seePair(&pairs, line[start:i], value)
			}
			level, sure, h.afterWord = pairs.stated, true, false
			h.brackets -= bytes.Count(line[i+1+len(value):i+1+size], []byte("]"))
			i += 1 + size
			end = max(end, i+longestHeader/4)
		case i > start:
			level, sure = h.word(start, i, facts)
		case c == '{' && startsObject(line[i:]):
			level, sure, i = l.inJSON(line[i:], depth), true, len(line)
		case c == '"':
			i, h.afterWord = i+cmp.Or(quotedSize(line[i:]), len(line)), false
		default:
			h.sign(i)
			i++
		}
	}
	if sure {
		return cmp.Or(pairs.level(), level, priority), true
	}
	stated := cmp.Or(pairs.level(), priority)
	return cmp.Or(stated, level), stated != NoSeverity
}

// seePair shows a finder a pair of logfmt, with no more of the value than a level can have.
func (l *LineReader) seePair(pairs *levelFinder, key, value []byte) {
	start := len(l.room)
	l.room = msgp.AppendStringFromBytes(l.room, value[:min(len(value), 2*len(shortWord{}))])
	pairs.see(key, l.room[start:])
	l.room = l.room[:start]
}

// cutPriority reads the <3> of a syslog line, or of a line for journald.
func cutPriority(line []byte) (Severity, []byte) {
	if byteAt(line, 0) == '<' {
		digits, _, closed := bytes.Cut(line[1:min(len(line), len("<191>"))], []byte(">"))
		if n, _ := record.ParseNumber(digits); closed && n.IsInt {
			return syslogLevel(n.Int % 8), line[len(digits)+2:]
		}
	}
	return NoSeverity, line
}

// sign takes the byte at i, which is no part of a word.
func (h *header) sign(i int) {
	c, afterDigit := h.line[i], isDigit(byteAt(h.line, i-1))
	switch {
	case c == '[' || c == '(':
		h.brackets++
	case c == ']' || c == ')':
		h.brackets--
	case c == ':' && afterDigit && isDigit(byteAt(h.line, i+1)):
		h.timed = true
	case c >= 0xe3 && c < 0xf0 && h.brackets <= 0 && !afterDigit: // a letter of a script without spaces, unless in a date
		h.words++
	}
	h.afterWord = h.afterWord && c == ' '
}

// word takes line[start:end], and returns its level if it is one in this place.
func (h *header) word(start, end int, facts class) (level Severity, sure bool) {
	word := h.line[start:end]
	if isLetter(word[0]) {
		if level, sure = h.levelOf(start, end, facts); level != NoSeverity {
			return level, sure
		}
	}
	// A name has digits, signs or further capitals in it, and a date has the names of months.
	isPlain := facts&(digit|dot|slash|dash|at) == 0 && !isDateName(word) && (facts&upper == 0 || facts&lower != 0 && !slices.ContainsFunc(word[1:], isUpper))
	h.named = h.named || isPlain && h.brackets <= 0
	if h.afterWord = isPlain && !h.isSetOff(end); h.afterWord && h.brackets <= 0 {
		h.words++
	}
	return NoSeverity, false
}

// isSetOff reports whether what follows a word shows that it is a column, and no part of a sentence.
func (h *header) isSetOff(end int) bool {
	next, after := byteAt(h.line, end), byteAt(h.line, end+1)
	if next == ' ' {
		next, after = after, byteAt(h.line, end+2)
	}
	return next == ' ' || next == '\t' || next == '|' || next == '[' || next == ':' && after != '/' || next == '-' && after <= '-'
}

func (h *header) levelOf(start, end int, facts class) (level Severity, sure bool) {
	word, next, capitals := h.line[start:end], byteAt(h.line, end), facts&lower == 0
	if capitals && (len(word) == 1 || isDigit(word[1])) {
		return h.letter(start, end), true
	}
	if facts&dot != 0 && next == ':' || isUpper(word[0]) && facts&(digit|slash) != 0 { // as in production.ERROR:, INFO+2 and INFO/Worker
		word, _, _ = bytes.Cut(word, []byte("/"))
		word = bytes.TrimRight(word[bytes.LastIndexByte(word, '.')+1:], "+-0123456789")
		if capitals = isConstant(word); !capitals {
			return NoSeverity, false
		}
	}
	level, use := levelOfWord(word)
	if level == NoSeverity || use == onlyInFields {
		return NoSeverity, false
	}
	rest, setOff := bytes.TrimSpace(h.line[end:]), h.isSetOff(end)
	switch {
	case use == onlyInCapitals:
		sure = capitals && setOff && !h.afterWord
	case h.brackets > 0 && byteAt(rest, 0) == ']':
		sure = capitals || !h.afterWord
	case len(rest) == 0 && h.named: // a level is followed by what it is about, unlike "mode: DEBUG"
	case capitals:
		sure = !h.afterWord || setOff || h.timed && h.words == 1
	case h.brackets > 0 || h.afterWord:
	case setOff:
		sure = true
	case use == anywhere && !h.named && next <= ' ' && (h.timed || start == 0 || byteAt(h.line, start-2) == ']'):
		if level >= Info || isLower(word[0]) || !isLower(byteAt(rest, 0)) { // but not "Debug port is open"
			return level, false
		}
	}
	if !sure {
		return NoSeverity, false
	}
	return level, true
}

// letter reads klog's E0115 10:00:00, and a letter that stands alone after the time or first in brackets.
func (h *header) letter(start, end int) Severity {
	next, length := byteAt(h.line, end), end-start
	isKlog := (length == len("E0115") || length == len("E20270115")) && next == ' ' && byteAt(h.line, end+len(" 10")) == ':'
	isAlone := length == 1 && !h.named && (h.timed && (next == ' ' || next == '!') || byteAt(h.line, start-1) == '[' && (next == ' ' || next == ']'))
	if !isKlog && !isAlone {
		return NoSeverity
	}
	return levelOfLetter(h.line[start])
}
