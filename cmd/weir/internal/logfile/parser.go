package logfile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tinylib/msgp/msgp"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// ParserSettings is the options of a Fluent Bit parser.
type ParserSettings struct {
	// Format is json, regex or logfmt. Types is like "status:integer took:float".
	Format, Regex, Types string
	// Time names the time_key. Without a Format it is not read.
	Time                             TimeField
	KeepsTime, KeepsEmpty, NoBareKey bool
}

// Parser splits lines of text into fields, as a Fluent Bit parser does.
type Parser struct {
	ParserSettings
	split func(line []byte) record.Value
	types map[string]string
	time  func(*record.Entry) int64

	fields, stamped []byte
	entry           record.Entry
}

// NewParser checks the settings. Its error completes "weir run cannot read".
func NewParser(settings ParserSettings) (p *Parser, err error) {
	p = &Parser{ParserSettings: settings, types: map[string]string{}}
	for word := range strings.FieldsSeq(settings.Types) {
		name, kind, _ := strings.Cut(word, ":")
		p.types[name] = strings.ToLower(kind)
	}
	switch p.Format = strings.ToLower(p.Format); p.Format {
	case "json":
		p.split = func(line []byte) record.Value { return ParseObject(line, &p.fields) }
	case "logfmt":
		p.split = p.splitLogfmt
	case "regex":
		regex, err := CompileRegex(p.Regex)
		if err != nil {
			return nil, fmt.Errorf("its regex: %w", err)
		}
		p.split = func(line []byte) record.Value { return p.splitRegex(regex, line) }
	default:
		return nil, fmt.Errorf("the format %q", p.Format)
	}
	if p.Time.Name = cmp.Or(p.Time.Name, "time"); p.Time.Format != "" {
		p.time, err = p.Time.reader(record.Path{record.KeyStep(p.Time.Name)})
	}
	return p, err
}

// Append appends a line's fields as a map, and returns the time that they have, or 0.
func (p *Parser) Append(dst, line []byte) (_ []byte, at int64, fits bool) {
	p.fields = record.Reuse(p.fields)
	found := p.split(line)
	if found == nil {
		return dst, 0, false
	}
	var stamp record.Value
	if p.time != nil {
		stamp = found.Member(p.Time.Name)
	}
	if stamp.Kind() == record.Text { // Fluent Bit reads no time from a JSON number
		p.stamped = append(msgp.AppendString(msgp.AppendMapHeader(append(p.stamped[:0], header...), 1), p.Time.Name), stamp...)
		p.entry = record.Entry{Raw: p.stamped, BodyAt: HeaderSize}
		if at = p.time(&p.entry); at == 0 && p.Format == "logfmt" {
			return dst, 0, false
		}
	}
	dropsTime := at != 0 && !p.KeepsTime || at == 0 && stamp != nil && p.Format == "regex"
	dst, fields := BeginMap(dst)
	for key, value := range found.Pairs() {
		if !dropsTime || !key.Is(p.Time.Name) {
			dst = fields.Put(dst, key, value)
		}
	}
	return dst, at, true
}

// readParsed leaves a line that the parser does not fit as text, as the tail input does.
func (r *reader) readParsed(text *bufio.Reader) error {
	lines, unfit, untimed := 0, 0, 0
	err := r.readLines(text, Text, func(line []byte) error {
		body, at, fits := r.Parser.Append(record.Reuse(r.body), line)
		if lines++; !fits {
			unfit += min(1, len(bytes.TrimSpace(line)))
			return r.addText(line)
		}
		if r.body = body; at == 0 && r.Parser.time != nil {
			untimed++
		}
		r.add(body, at)
		return nil
	})
	if r.noteUnfit(unfit, lines); untimed > 0 {
		r.Console.Printf("%s: %d of %d lines have no %s that fits the parser's time_format", r.file, untimed, lines, r.Parser.Time.Name)
	}
	return err
}

func (r *reader) noteUnfit(unfit, lines int) {
	if unfit > 0 && !r.stopped {
		r.Console.Printf("%s: the parser does not fit %d of %d lines, which stay text", r.file, unfit, lines)
	}
}

func isObject(line []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) }

// ParseObject appends to room the JSON object that a line starts with, and returns it, or nil.
// It takes what Fluent Bit takes: other text may follow, but no second value, and NaN is no JSON.
func ParseObject(line []byte, room *[]byte) record.Value {
	if line = bytes.TrimSpace(line); !isObject(line) {
		return nil
	}
	object, size := record.JSONMembers(line, room, func(_, _ record.Value) bool { return true })
	hasWords := bytes.Contains(line, []byte("NaN")) || bytes.Contains(line, []byte("Infinity"))
	isJSON := func(text []byte) bool { return jsontext.Value(text).IsValid(jsonl.Lenient...) }
	if size == 0 || hasWords && !isJSON(line[:size]) || size < len(line) && isJSON(line[size:]) {
		return nil
	}
	return object
}

func (p *Parser) splitRegex(regex *regexp2.Regexp, line []byte) record.Value {
	match, _ := regex.FindStringMatch(record.View(line)) // the only error is a timeout, and none is set
	if match == nil || match.GroupCount() == 1 {
		return nil
	}
	body, fields := BeginMap(p.fields)
	for _, group := range match.Groups()[1:] {
		if start, length := group.ByteRange(); length > 0 || p.KeepsEmpty {
			body = appendTyped(fields.Key(body, group.Name), line[start:start+length], p.types[group.Name])
		}
	}
	p.fields = body
	return body
}

// splitLogfmt takes each word for a key. One without a value is true, unless the parser has types.
func (p *Parser) splitLogfmt(line []byte) record.Value {
	isWord := func(c rune) bool { return c > ' ' && c != '=' && c != '"' }
	cutWord := func() (word []byte) {
		rest := bytes.TrimLeftFunc(line, isWord)
		word, line = line[:len(line)-len(rest)], rest
		return word
	}
	body, fields := BeginMap(p.fields)
	for start := bytes.IndexFunc(line, isWord); start >= 0; start = bytes.IndexFunc(line, isWord) {
		line = line[start:]
		key := record.View(cutWord())
		var value []byte
		var hasValue, isQuoted bool
		if line, isQuoted = bytes.CutPrefix(line, []byte(`="`)); isQuoted {
			value, line = cutQuoted(line, len(p.types) == 0)
		} else if line, hasValue = bytes.CutPrefix(line, []byte("=")); hasValue {
			value = cutWord()
		} else if p.NoBareKey {
			return nil
		}
		if body = fields.Key(body, key); len(value) == 0 && !isQuoted && len(p.types) == 0 {
			body = msgp.AppendBool(body, true)
		} else {
			body = appendTyped(body, value, p.types[key])
		}
	}
	if p.fields = body; MapSize(body) == 0 {
		return nil
	}
	return body
}

// cutQuoted splits text after the quote that ends a value.
func cutQuoted(text []byte, unescapes bool) (value, rest []byte) {
	end := 0
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	value, rest = text[:min(end, len(text))], text[min(end+1, len(text)):]
	if unescapes && bytes.ContainsRune(value, '\\') {
		if plain, err := jsontext.AppendUnquote(nil, `"`+string(value)+`"`); err == nil {
			return plain, rest
		}
	}
	return value, rest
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
