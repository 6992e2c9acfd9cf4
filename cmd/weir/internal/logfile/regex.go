package logfile

import (
	"bufio"
	"bytes"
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

// readWithRegex leaves a line that does not fit as text, as the tail input does.
func (r *Reader) readWithRegex(text *bufio.Reader, parser *Regex) error {
	var result record.Builder
	lines, unfit := 0, 0
	err := r.readLines(text, func(line []byte) error {
		lines++
		match, err := parser.pattern.FindStringMatch(record.View(line))
		if err != nil || match == nil {
			unfit++
			return r.addText(line)
		}
		result.StartAt(r.readAt)
		for _, group := range match.Groups()[1:] {
			start, length := group.ByteRange()
			if length > 0 || parser.keepsEmpty {
				result.Raw = appendTyped(result.Key(group.Name), line[start:start+length], parser.types[group.Name])
			}
		}
		r.chunk = append(r.chunk, result.Finish()...)
		return nil
	})
	if unfit > 0 {
		r.console.Printf("%s: the parser does not fit %d of %d lines, which have only the field log", r.file, unfit, lines)
	}
	return err
}

// appendTyped gives 0 for what is no number, as Fluent Bit does.
func appendTyped(dst, text []byte, kind string) []byte {
	number, _ := record.ParseNumber(text)
	switch {
	case kind == "integer" && number.IsInt:
		return msgp.AppendInt64(dst, number.Int)
	case kind == "integer":
		return msgp.AppendInt64(dst, int64(number.Float))
	case kind == "float":
		return msgp.AppendFloat64(dst, record.Finite(number.Float))
	case kind == "hex":
		unsigned, _ := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(string(text)), "0x"), 16, 64)
		return msgp.AppendUint64(dst, unsigned)
	case kind == "bool" && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false"))):
		return msgp.AppendBool(dst, len(text) == len("true"))
	}
	return msgp.AppendStringFromBytes(dst, text)
}
