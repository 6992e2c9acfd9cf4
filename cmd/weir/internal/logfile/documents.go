package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"weir/pkg/jsonl"
)

const jsonSpace = " \t\r\n"

var (
	startsRecordArray = regexp.MustCompile(`^\[\s*(\{\s*["}]|\]\s*$)`)
	continuesObject   = regexp.MustCompile(`^\s*["},]`)
)

// SpansLines reports whether the text begins with an array of records or a pretty-printed object.
// It waits for no more of a pipe than it needs to tell.
func SpansLines(text *bufio.Reader) bool {
	for size := 1; ; size = text.Buffered() + 1 {
		_, err := text.Peek(size)
		start, _ := text.Peek(text.Buffered())
		spans, certain := judgeStart(bytes.TrimLeft(start, jsonSpace))
		if certain || err != nil {
			return spans
		}
	}
}

func judgeStart(start []byte) (spans, certain bool) {
	first, rest, whole := bytes.Cut(start, []byte("\n"))
	rest = bytes.TrimLeft(rest, jsonSpace)
	switch {
	case len(start) == 0:
		return false, false
	case start[0] == '[':
		return startsRecordArray.Match(start), len(bytes.TrimLeft(start[1:], jsonSpace+"{")) > 0
	case start[0] != '{':
		return false, true
	case !whole:
		return false, false
	}
	// A first line that was cut short is followed by another record, and not by its own next field.
	_, err := jsontext.NewDecoder(bytes.NewReader(first), jsonl.Lenient...).ReadValue()
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		return false, true
	}
	return continuesObject.Match(rest), len(rest) > 0
}

// readDocuments reads JSON values however they are laid out. The items of an outermost array are records.
// Nothing tells where the next record begins after a syntax error, so that ends the file.
func (r *reader) readDocuments(text io.Reader) error {
	source := &documentSource{source: text}
	values := jsontext.NewDecoder(source, jsonl.Lenient...)
	// lineAt returns the line of an offset that the decoder has not passed yet.
	lineAt := func(offset int64) int {
		unread := values.UnreadBuffer()
		later := unread[min(max(0, offset-values.InputOffset()), int64(len(unread))):]
		return 1 + source.newlines - bytes.Count(later, []byte("\n"))
	}
	for skipped := 0; ; {
		source.limit = values.InputOffset() + LongestRecord
		value, err := nextRecord(values)
		var syntax *jsontext.SyntacticError
		switch {
		case err == io.EOF:
			return nil
		case errors.As(err, &syntax):
			r.Failf("%s:%d: %v; the rest of the file is skipped", r.file, lineAt(syntax.ByteOffset), jsonl.SyntaxError(err))
			return nil
		case errors.Is(err, errLongRecord):
			r.Failf("%s:%d: %v; the rest of the file is skipped", r.file, lineAt(0), errLongRecord)
			return nil
		case err != nil:
			return err
		}
		err = r.addJSON(value)
		if err != nil && skipped < mostReported {
			skipped++
			r.Failf("%s:%d: %v", r.file, lineAt(0), err)
		}
	}
}

func nextRecord(values *jsontext.Decoder) (jsontext.Value, error) {
	for {
		kind := values.PeekKind()
		if kind != ']' && (kind != '[' || values.StackDepth() > 0) {
			return values.ReadValue()
		}
		_, err := values.ReadToken()
		if err != nil {
			return nil, err
		}
	}
}

// documentSource counts lines, and keeps the decoder from buffering a record of any size.
type documentSource struct {
	source      io.Reader
	read, limit int64
	newlines    int
}

func (s *documentSource) Read(p []byte) (int, error) {
	if s.read > s.limit {
		return 0, errLongRecord
	}
	n, err := s.source.Read(p)
	s.read += int64(n)
	s.newlines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}
