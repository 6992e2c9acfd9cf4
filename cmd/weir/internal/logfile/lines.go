package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

// mostReported is how many bad lines of a file are reported one by one.
const mostReported = 20

var errOnlyCR = errors.New(`its lines end in CR alone, which Fluent Bit does not split at either; convert it with tr '\r' '\n'`)

// readLines gives add each line that is not blank, without its ending.
func (r *Reader) readLines(text *bufio.Reader, add func(line []byte) error) error {
	var (
		skipped, reported int
		fits              bool // some line has been a record of this format
		advised           bool
	)
	for number, done := 1, false; !done; number++ {
		line, err := readLine(text)
		done = errors.Is(err, io.EOF)
		if err != nil && !done && !errors.Is(err, errLongRecord) {
			return err
		}
		if err == nil || done {
			content := bytes.TrimSpace(line)
			if len(content) == 0 {
				continue
			}
			if number == 1 && done && r.format != JSON && bytes.ContainsRune(content, '\r') {
				return errOnlyCR
			}
			err = add(line)
			if err == nil {
				fits = fits || r.format != JSON || content[0] == '{'
				continue
			}
		}
		skipped++
		// Until a line fits, the whole file is probably of another format, and one message is enough.
		advice := ""
		if !fits {
			advice = adviceFor(line, r.format)
		}
		switch {
		case advised && !fits, reported == mostReported:
			continue
		case advice != "":
			r.report("%s:%d: %s", r.file, number, advice)
			advised = true
		default:
			r.report("%s:%d: %v", r.file, number, err)
		}
		reported++
	}
	if skipped > reported && (fits || !advised) {
		r.report("%s: %s skipped", r.file, moreLines(skipped-reported))
	}
	return nil
}

func moreLines(count int) string {
	if count == 1 {
		return "1 more line was"
	}
	return strconv.Itoa(count) + " more lines were"
}

// readLine returns the next line, which is valid until the next read. One that is too long is read to its end, and not kept.
func readLine(text *bufio.Reader) ([]byte, error) {
	part, err := text.ReadSlice('\n')
	line, length := part, len(part)
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(part)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = text.ReadSlice('\n')
		length += len(part)
		if length <= LongestRecord {
			line = append(line, part...)
		}
	}
	if length > LongestRecord {
		return nil, errLongRecord
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
}

// addText makes the record that Fluent Bit's tail input makes without a parser.
func (r *Reader) addText(line []byte) error {
	r.chunk = msgp.AppendMapHeader(record.AppendHeader(r.chunk, r.readAt), 1)
	r.chunk = msgp.AppendStringFromBytes(msgp.AppendString(r.chunk, "log"), line)
	return nil
}
