package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"weir/pkg/record"
)

// mostReported is how many bad lines of a file are reported one by one.
const mostReported = 20

var errOnlyCR = errors.New(`its lines end in CR alone, which Fluent Bit does not split at either; convert it with tr '\r' '\n'`)

// readLines gives add each line, without its ending.
func (r *reader) readLines(text *bufio.Reader, format Format, add func(line []byte) error) error {
	var (
		skipped, reported int
		fits              bool // some line has been a record of this format
		advised           bool
	)
	for number, done := 1, false; !done; number++ {
		line, length, err := readLine(text)
		done, r.offset = errors.Is(err, io.EOF), r.offset+int64(length)
		if err != nil && !done && !errors.Is(err, errLongRecord) {
			return err
		}
		content := bytes.TrimSpace(line)
		onlyCR := number == 1 && bytes.ContainsRune(content, '\r')
		if err == nil || done {
			if len(content) == 0 && (done || !r.KeepsBlank) {
				continue
			}
			if onlyCR && done && format != JSON { // in JSON, a CR may be white space
				return errOnlyCR
			}
			err = add(line)
			if err == nil {
				fits = fits || format != JSON || content[0] == '{'
				continue
			}
		}
		if onlyCR && !bytes.ContainsFunc(content, isBinary) {
			return errOnlyCR
		}
		skipped++
		// Until a line fits, the whole file is probably of another format, and one message is enough.
		advice := ""
		if !fits && !errors.Is(err, errLongRecord) {
			advice = adviceFor(line, format)
		}
		switch {
		case advised && !fits, reported == mostReported:
			continue
		case advice != "":
			r.Failf("%s:%d: %s", r.file, number, advice)
			advised = true
		default:
			r.Failf("%s:%d: %v", r.file, number, err)
		}
		reported++
	}
	if skipped > reported && (fits || !advised) {
		r.Failf("%s: %s skipped", r.file, moreLines(skipped-reported))
	}
	return nil
}

func moreLines(count int) string {
	if count == 1 {
		return "1 more line was"
	}
	return strconv.Itoa(count) + " more lines were"
}

// readLine returns the next line, which is valid until the next read. One that is too long is read to its end, and cut.
func readLine(text *bufio.Reader) (_ []byte, length int, _ error) {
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
		return line, length, errLongRecord
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), length, err
}

// readJSONLines keeps a line that is JSON but for NaN or Infinity as text, as Fluent Bit's json parser does.
func (r *reader) readJSONLines(text *bufio.Reader) error {
	noted := false
	return r.readLines(text, JSON, func(line []byte) error {
		err := r.addJSON(line)
		if err == nil || !isObject(line) || ParseObject(line, new([]byte)) != nil {
			return err
		}
		if _, readable := record.AppendJSON(nil, line); !readable {
			return err
		}
		if !noted {
			noted = true
			r.Console.Printf("%s: a line with NaN or Infinity is no JSON to Fluent Bit, so it is text in the field log; rules find its fields as log.NAME", r.file)
		}
		return r.addText(line)
	})
}
