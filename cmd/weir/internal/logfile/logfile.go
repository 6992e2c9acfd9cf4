// Package logfile reads log files as the records that Fluent Bit's tail input makes of them, byte for byte,
// since a budget counts bytes.
package logfile

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// Stdin is the file name that stands for standard input.
const Stdin = "-"

// LongestRecord is the most text that one record may have.
const LongestRecord = 64 << 20

var (
	errLongRecord = fmt.Errorf("longer than %d MB", LongestRecord>>20)
	errStopped    = errors.New("no more records are wanted")
)

// Format is how a file's text becomes records.
type Format string

// The formats.
const (
	JSON   Format = "jsonl"
	Text   Format = "text"
	CRI    Format = "cri"
	Docker Format = "docker"
)

// Formats lists the formats' names.
var Formats = []string{string(JSON), string(Text), string(CRI), string(Docker)}

// Layout is how files are read. The zero value reads JSON.
type Layout struct {
	Format Format
	// Containers or Parser, if one is set, reads the lines in place of Format. A line that does not fit stays text.
	Containers []Format
	Parser     *Parser
	// These are the tail input's key and path_key, and the opposite of its skip_empty_lines.
	Key, PathKey string
	KeepsBlank   bool
	// Time returns the time of a record that has got none from its format, or 0.
	Time func(*record.Entry) int64
}

// HasTime reports whether records can have a time of their own.
func (l *Layout) HasTime() bool {
	return l.Time != nil || l.Format == CRI || l.Format == Docker || len(l.Containers) > 0 || l.Parser != nil && l.Parser.time != nil
}

// File is one to read.
type File struct {
	Name string
	// Path is what Fluent Bit would call it.
	Path   string
	Tag    []byte
	Layout *Layout
}

// Console is where an Input reports.
type Console interface {
	Printf(format string, args ...any)
	Progress(activity string, done, total int64)
}

// Input reads files, and reports what it cannot read.
type Input struct {
	Stdin   io.Reader
	Console Console

	failed, mayWait atomic.Bool
	activity        string
	read, size      int64
}

// Begin starts the progress of a pass over some files.
func (in *Input) Begin(activity string, files []*File) {
	in.activity, in.read, in.size = activity, 0, 0
	for _, file := range files {
		if info, err := os.Stat(file.Name); err == nil && info.Mode().IsRegular() {
			in.size += info.Size()
		}
	}
}

// Failed reports whether a file or a line could not be read.
func (in *Input) Failed() bool { return in.failed.Load() }

// MayWait reports whether the last read was from a pipe or a terminal.
func (in *Input) MayWait() bool { return in.mayWait.Load() }

// Failf reports what could not be read.
func (in *Input) Failf(format string, args ...any) {
	in.failed.Store(true)
	in.Console.Printf(format, args...)
}

// reader reads one file.
type reader struct {
	*Input
	*Layout
	file, path string
	blockSize  int
	yield      func(*Block) bool
	stopped    bool

	block   Block
	offset  int64
	body    []byte
	room    []byte
	entry   record.Entry
	decoder jsonl.Decoder
}

// Blocks yields a file's records in blocks of about this size. Each is valid until the next.
func (in *Input) Blocks(file *File, size int) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		r := &reader{Input: in, Layout: file.Layout, file: file.Name, path: file.Path, blockSize: size, yield: yield}
		err := r.readFile()
		if r.flush(0); err == nil || r.stopped {
			return
		}
		if !errors.As(err, new(*os.PathError)) {
			err = fmt.Errorf("%s: %w", r.file, err)
		}
		in.Failf("%v", err)
	}
}

func (r *reader) readFile() error {
	raw := r.Stdin
	if r.file == Stdin {
		r.file = "stdin"
	} else {
		file, err := os.Open(r.file)
		if err != nil {
			return err
		}
		defer file.Close()
		raw = file
	}
	size, isRegular := bufferFor(raw, r.blockSize)
	text, err := decode(r.file, source{raw, !isRegular, r}, size)
	switch format := cmp.Or(r.Format, JSON); {
	case err != nil:
		return err
	case len(r.Containers) > 0:
		return r.readContainer(text, r.Containers, true)
	case r.Parser != nil:
		return r.readParsed(text)
	case format == Text:
		return r.readLines(text, Text, r.addText)
	case format != JSON:
		return r.readContainer(text, []Format{format}, false)
	case SpansLines(text):
		return r.readDocuments(text)
	}
	return r.readJSONLines(text)
}

// decode unpacks a file's bytes, and makes them UTF-8.
func decode(name string, raw io.Reader, size int) (*bufio.Reader, error) {
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		unpacked, err := gzip.NewReader(raw)
		if err != nil {
			return nil, fmt.Errorf("the name ends in .gz, but this is no gzip file (%w)", err)
		}
		raw = unpacked
	}
	// The decoder reads 4 KB at a time, which would be a system call each.
	return bufio.NewReaderSize(transform.NewReader(bufio.NewReaderSize(raw, size), unicode.BOMOverride(transform.Nop)), size), nil
}

// Head returns the start of a file's text.
func Head(name string, size int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer, _ := bufferFor(file, int(size))
	text, err := decode(name, file, buffer)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	head, _ := io.ReadAll(io.LimitReader(text, size)) // reading it all reports any damage
	return head, nil
}

// bufferFor returns a size to read by. A folder may have thousands of small files, which need no more than their own.
func bufferFor(raw io.Reader, most int) (size int, isRegular bool) {
	const least = 4 << 10
	if file, ok := raw.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return int(min(int64(most), info.Size()+least)), true
		}
	}
	return most, false
}

// source counts a file's own bytes, and hands over the records before a read that may wait.
type source struct {
	raw    io.Reader
	isPipe bool
	*reader
}

func (s source) Read(p []byte) (int, error) {
	if s.isPipe {
		s.flush(0)
	}
	if s.stopped {
		return 0, errStopped
	}
	s.mayWait.Store(s.isPipe)
	n, err := s.raw.Read(p)
	s.read += int64(n)
	s.Console.Progress(s.activity, s.read, s.size)
	return n, err
}
