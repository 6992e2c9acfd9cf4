package record

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// Pattern reports whether a field's text fits an unanchored regular expression.
type Pattern func(text []byte) bool

// CompilePattern compiles RE2 syntax. Plain text, with or without ^ and $, is
// compared directly, which is several times faster than the regexp package.
func CompilePattern(source string) (Pattern, error) {
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("%w; write it in RE2 syntax", err)
	}
	inner, atStart := strings.CutPrefix(source, "^")
	inner, atEnd := strings.CutSuffix(inner, "$")
	if regexp.QuoteMeta(inner) != inner {
		return compiled.Match, nil
	}
	literal, test := []byte(inner), bytes.Contains
	switch {
	case atStart && atEnd:
		test = bytes.Equal
	case atStart:
		test = bytes.HasPrefix
	case atEnd:
		test = bytes.HasSuffix
	}
	return func(text []byte) bool { return test(text, literal) }, nil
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
