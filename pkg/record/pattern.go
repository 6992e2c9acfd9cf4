package record

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Pattern reports whether a field's text fits an unanchored regular expression. It is not safe for concurrent use.
type Pattern func(text []byte) bool

// CompilePattern compiles RE2 syntax.
//
// The regexp package takes microseconds for a line if the expression ignores case or has
// alternatives. So the words that a match must have are searched for first. That rules out
// most lines, and decides all of them where the expression is only words, with or without ^ and $.
func CompilePattern(source string) (Pattern, error) {
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("%w; write it in RE2 syntax", err)
	}
	tree, _ := syntax.Parse(source, syntax.Perl) // as Compile has
	tree, test := cutAnchors(tree.Simplify())
	finder := wordFinder{}
	found := finder.wordsOf(tree)
	decides := found.exact && !(finder.folds && finder.mindsCase)
	if !found.exact {
		test = bytes.Contains
	}
	if found.shortest() == 0 && !decides {
		return compiled.Match, nil
	}
	var words [][]byte
	for _, word := range found.words {
		if finder.folds {
			word = strings.ToLower(word)
		}
		words = append(words, []byte(word))
	}
	var lowered []byte
	return func(text []byte) bool {
		searched := text
		if finder.folds {
			var isASCII bool
			lowered, isASCII = AppendLowerASCII(Reuse(lowered), text)
			if !isASCII && hasFoldToASCII(text) {
				return compiled.Match(text)
			}
			searched = lowered
		}
		for _, word := range words {
			if test(searched, word) {
				return decides || compiled.Match(text)
			}
		}
		return false
	}, nil
}

// cutAnchors takes ^ and $ off an expression, and returns the test of a word that they ask for.
func cutAnchors(tree *syntax.Regexp) (*syntax.Regexp, func(text, word []byte) bool) {
	if tree.Op != syntax.OpConcat {
		return tree, bytes.Contains
	}
	parts, test := tree.Sub, bytes.Contains
	switch atStart, atEnd := parts[0].Op == syntax.OpBeginText, parts[len(parts)-1].Op == syntax.OpEndText; {
	case atStart && atEnd:
		parts, test = parts[1:len(parts)-1], bytes.Equal
	case atStart:
		parts, test = parts[1:], bytes.HasPrefix
	case atEnd:
		parts, test = parts[:len(parts)-1], bytes.HasSuffix
	}
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: slices.Clone(parts)}, test
}

// CutSlashes turns /re/ and /re/i, as Fluent Bit's grep takes them, into RE2. It leaves any other text as it is.
func CutSlashes(text string) (source string, found bool) {
	inner, opened := strings.CutPrefix(text, "/")
	if source, closed := strings.CutSuffix(inner, "/"); opened && closed && source != "" {
		return source, true
	}
	if source, closed := strings.CutSuffix(inner, "/i"); opened && closed && source != "" {
		return "(?i)" + source, true
	}
	return text, false
}
