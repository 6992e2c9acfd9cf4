package functions

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// Extractor takes a part out of a text with a regular expression. It is safe for concurrent use.
type Extractor struct {
	regex *regexp.Regexp
	// The regexp package allocates to report groups, but not to report a match. So where the
	// group lies a fixed number of characters inside the match, those are trimmed instead.
	trims         bool
	before, after int
}

// NewExtractor prepares a compiled regular expression for Extract.
func NewExtractor(regex *regexp.Regexp) *Extractor {
	e := &Extractor{regex: regex, trims: regex.NumSubexp() == 0}
	if regex.NumSubexp() != 1 {
		return e
	}
	tree, err := syntax.Parse(regex.String(), syntax.Perl)
	if err != nil {
		return e
	}
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	side := &e.before
	for _, part := range parts {
		switch part.Op {
		case syntax.OpCapture:
			side = &e.after
		case syntax.OpLiteral:
			*side += len(part.Rune)
		case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			*side++
		case syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary:
		default:
			return e
		}
	}
	e.trims = true
	return e
}

// Extract returns the first group that took part in the first match, or the whole match if the
// expression has no groups. The result is a part of text.
func (e *Extractor) Extract(text []byte) (part []byte, ok bool) {
	if !e.trims {
		return e.firstGroup(text)
	}
	part = e.regex.Find(text)
	if part == nil {
		return nil, false
	}
	for range e.before {
		_, size := utf8.DecodeRune(part)
		part = part[size:]
	}
	for range e.after {
		_, size := utf8.DecodeLastRune(part)
		part = part[:len(part)-size]
	}
	return part, true
}

func (e *Extractor) firstGroup(text []byte) (part []byte, ok bool) {
	bounds := e.regex.FindSubmatchIndex(text)
	for i := 2; i < len(bounds); i += 2 {
		if bounds[i] >= 0 {
			return text[bounds[i]:bounds[i+1]], true
		}
	}
	return nil, false
}
