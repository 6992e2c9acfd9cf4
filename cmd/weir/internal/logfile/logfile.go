// Package logfile reads log files as chunks of records: JSON, plain text or a container runtime's log.
package logfile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// Stdin is the file name that stands for standard input.
const Stdin = "-"

const (
	// LongestRecord is the most text that one record may have.
	LongestRecord = 64 << 20
	pieceSize     = 256 << 10
)

var errLongRecord = fmt.Errorf("longer than %d MB", LongestRecord>>20)

// Format is how a file's text becomes records.
type Format string

// The formats.
const (
	JSON Format = "jsonl"
	Text Format = "text"
	CRI  Format = "cri"
)

// Formats lists the formats' names.
var Formats = []string{string(JSON), string(Text), string(CRI)}

// Layout is how files are read. The zero value reads JSON.
type Layout struct {
	Format Format
	// Regex, if it is set, splits the lines of the format Text into fields.
	Regex *Regex
	// JSONParser reads the format JSON as Fluent Bit's parser does: a line that is no object stays text.
	JSONParser bool
}

// Piece is some of a file, as a chunk. The chunk is valid until the next piece is received.
type Piece struct {
	File     string
	Chunk    []byte
	EndsFile bool
}

// Console is where a Reader reports. It is called from the reader's goroutine.
type Console interface {
	Printf(format string, args ...any)
	Progress(name string, read, size int64)
}

// Reader reads files on a goroutine, so that time passes for its caller while a pipe is silent.
type Reader struct {
	Pieces <-chan Piece

	pieces  chan Piece
	failed  atomic.Bool
	mayWait atomic.Bool
	stopped context.Context
	format  Format
	layout  Layout
	console Console

	file        string
	chunk, sent []byte
	readAt      int64 // when the latest bytes of a pipe came, or the first of a file
	decoder     jsonl.Decoder
}

// Read starts to read the files in order. Pieces is closed after the last.
func Read(stopped context.Context, names []string, layout Layout, stdin io.Reader, console Console) *Reader {
	r := &Reader{pieces: make(chan Piece), stopped: stopped, format: cmp.Or(layout.Format, JSON), layout: layout, console: console}
	r.Pieces = r.pieces
	go func() {
		defer close(r.pieces)
		for _, name := range names {
			err := r.readFile(name, stdin)
			if err != nil && stopped.Err() == nil {
				r.report("%v", err)
			}
		}
	}()
	return r
}

// Failed reports whether a file or a line could not be read.
func (r *Reader) Failed() bool { return r.failed.Load() }

// MayWait reports whether the present file is a pipe or a terminal.
func (r *Reader) MayWait() bool { return r.mayWait.Load() }

func (r *Reader) report(format string, args ...any) {
	r.failed.Store(true)
	r.console.Printf(format, args...)
}

func (r *Reader) readFile(name string, source io.Reader) error {
	r.file = "stdin"
	if name != Stdin {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		r.file, source = name, file
	}
	size, regular := sizeOf(source)
	r.mayWait.Store(!regular)
	source = &progressReader{source: source, size: size, reader: r}
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		unpacked, err := gzip.NewReader(source)
		if err != nil {
			return fmt.Errorf("%s: the name ends in .gz, but this is no gzip file (%w)", name, err)
		}
		source = unpacked
	}
	// The decoder reads 4 KB at a time, which would be a system call each.
	source = transform.NewReader(bufio.NewReaderSize(sendingReader{source, r}, pieceSize), unicode.BOMOverride(transform.Nop))
	err := r.readRecords(bufio.NewReaderSize(source, pieceSize))
	if err != nil && !errors.As(err, new(*os.PathError)) {
		err = fmt.Errorf("%s: %w", r.file, err)
	}
	return errors.Join(err, r.send(true))
}

func (r *Reader) readRecords(text *bufio.Reader) error {
	switch {
	case r.layout.Regex != nil:
		return r.readWithRegex(text, r.layout.Regex)
	case r.layout.JSONParser:
		return r.readParsed(text, func(line []byte) bool { return isObject(line) && r.addJSON(line) == nil })
	case r.format == Text:
		return r.readLines(text, r.addText)
	case r.format == CRI:
		return r.readCRI(text)
	case spansLines(text):
		return r.readDocuments(text)
	}
	return r.readLines(text, r.addJSON)
}

func isObject(line []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) }

func (r *Reader) addJSON(value []byte) error {
	longer, err := r.decoder.AppendValue(record.AppendHeader(r.chunk, r.readAt), value)
	if err == nil {
		r.chunk = longer
	}
	return err
}

// send hands over the chunk. The receiver has then finished with the one before, so two buffers take turns.
func (r *Reader) send(endsFile bool) error {
	select {
	case r.pieces <- Piece{r.file, r.chunk, endsFile}:
		r.chunk, r.sent = record.Reuse(r.sent), r.chunk
		return nil
	case <-r.stopped.Done():
		return r.stopped.Err()
	}
}

func sizeOf(source io.Reader) (size int64, regular bool) {
	file, ok := source.(*os.File)
	if !ok {
		return 0, false
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	return info.Size(), true
}

// sendingReader hands over the chunk when it is full, and before a read that may wait.
type sendingReader struct {
	source io.Reader
	reader *Reader
}

func (s sendingReader) Read(p []byte) (int, error) {
	r := s.reader
	if len(r.chunk) >= pieceSize || len(r.chunk) > 0 && r.MayWait() {
		err := r.send(false)
		if err != nil {
			return 0, err
		}
	}
	n, err := s.source.Read(p)
	if r.readAt == 0 || r.MayWait() { // how long a file takes to read says nothing about its records
		r.readAt = time.Now().UnixNano()
	}
	return n, err
}

// progressReader counts a file's own bytes, before they are unpacked.
type progressReader struct {
	source     io.Reader
	size, read int64
	reader     *Reader
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.source.Read(buffer)
	p.read += int64(n)
	p.reader.console.Progress(p.reader.file, p.read, p.size)
	return n, err
}
