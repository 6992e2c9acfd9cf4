package logfile

import (
	"bufio"
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// Regex splits lines of text into fields, as a Fluent Bit parser of the format regex does.
type Regex struct {
	// pattern is not Go's regexp, which lacks the lookaheads and possessive quantifiers of Fluent Bit's.
	pattern    *regexp2.Regexp
	types      map[string]string
	keepsEmpty bool
}

// NewRegex takes a parser's regex and types, such as "status:integer took:float".
func NewRegex(source, types string, keepsEmpty bool) (*Regex, error) {
	source, _ = record.CutSlashes(source)
	pattern, err := regexp2.Compile(source, regexp2.RE2|regexp2.ExplicitCapture)
	parser := &Regex{pattern: pattern, types: map[string]string{}, keepsEmpty: keepsEmpty}
	for word := range strings.FieldsSeq(types) {
		name, kind, _ := strings.Cut(word, ":")
		parser.types[name] = strings.ToLower(kind)
	}
	return parser, err
}

// readParsed leaves a line that a parser does not fit as text, as the tail input does.
func (r *Reader) readParsed(text *bufio.Reader, add func(line []byte) (fits bool)) error {
	lines, unfit := 0, 0
	err := r.readLines(text, func(line []byte) error {
		lines++
		if add(line) {
			return nil
		}
		unfit++
		return r.addText(line)
	})
	if unfit > 0 {
		r.console.Printf("%s: the parser does not fit %d of %d lines, which have only the field log", r.file, unfit, lines)
	}
	return err
}

func (r *Reader) readWithRegex(text *bufio.Reader, parser *Regex) error {
	var result record.Builder
	return r.readParsed(text, func(line []byte) bool {
		match, err := parser.pattern.FindStringMatch(record.View(line))
		if err != nil || match == nil {
			return false
		}
		result.StartAt(r.readAt)
		for _, group := range match.Groups()[1:] {
			start, length := group.ByteRange()
			if length > 0 || parser.keepsEmpty {
				result.Raw = appendTyped(result.Key(group.Name), line[start:start+length], parser.types[group.Name])
			}
		}
		r.chunk = append(r.chunk, result.Finish()...)
		return true
	})
}

// Fluent Bit's types read the number that a text starts with, and give 0 if there is none.
var (
	leadingInteger = regexp.MustCompile(`^[-+]?\d+`)
	leadingFloat   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	leadingHex     = regexp.MustCompile(`^[0-9a-f]+`)
)

func appendTyped(dst, text []byte, kind string) []byte {
	switch kind {
	case "integer":
		number, _ := strconv.ParseInt(record.View(leadingInteger.Find(bytes.TrimSpace(text))), 10, 64)
		return msgp.AppendInt64(dst, number)
	case "float":
		number, _ := strconv.ParseFloat(record.View(leadingFloat.Find(bytes.TrimSpace(text))), 64)
		return msgp.AppendFloat64(dst, record.Finite(number))
	case "hex":
		digits := bytes.TrimPrefix(bytes.ToLower(bytes.TrimSpace(text)), []byte("0x"))
		number, _ := strconv.ParseUint(record.View(leadingHex.Find(digits)), 16, 64)
		return msgp.AppendUint64(dst, number)
	case "bool":
		lower := bytes.ToLower(text)
		if isTrue := bytes.HasPrefix(lower, []byte("true")); isTrue || bytes.HasPrefix(lower, []byte("false")) {
			return msgp.AppendBool(dst, isTrue)
		}
	}
	return msgp.AppendStringFromBytes(dst, text)
}
