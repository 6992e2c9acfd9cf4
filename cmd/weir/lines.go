package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

const (
	stdinName   = "-"
	longestLine = 64 << 20
	pieceSize   = 256 << 10
	// mostReported is how many bad lines of a file are reported one by one.
	mostReported = 20
)

var errLongLine = fmt.Errorf("longer than %d MB", longestLine>>20)

// piece is some of the input, as a chunk.
type piece struct {
	chunk    []byte
	endsFile bool
}

// lineInput reads JSON Lines on a goroutine, so that time passes while a pipe is silent.
type lineInput struct {
	pieces  chan piece
	failed  atomic.Bool
	mayWait atomic.Bool // the present file is a pipe or a terminal

	stopped  context.Context
	messages *console
	decoder  jsonl.Decoder
	chunk    []byte
}

func readFiles(stopped context.Context, names []string, stdin io.Reader, messages *console) *lineInput {
	in := &lineInput{pieces: make(chan piece), stopped: stopped, messages: messages}
	go func() {
		defer close(in.pieces)
		for _, name := range names {
			if err := in.readFile(name, stdin); err != nil && stopped.Err() == nil {
				in.failed.Store(true)
				messages.printf("%v", err)
			}
		}
	}()
	return in
}

func (in *lineInput) readFile(name string, source io.Reader) error {
	if name == stdinName {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
	}
	watched := &watchedReader{source: source, name: name, input: in}
	in.mayWait.Store(true)
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			watched.size = info.Size()
			in.mayWait.Store(false)
		}
	}
	lines := bufio.NewReaderSize(transform.NewReader(watched, unicode.BOMOverride(transform.Nop)), pieceSize)
	err := in.readLines(name, lines)
	return errors.Join(err, in.send(true))
}

func (in *lineInput) readLines(name string, lines *bufio.Reader) error {
	var line []byte
	bad := 0
	for number, done := 1, false; !done; number++ {
		var err error
		line, err = readLine(lines, record.Reuse(line))
		done = errors.Is(err, io.EOF)
		if done || err == nil {
			err = in.add(line)
		} else if !errors.Is(err, errLongLine) {
			return err
		}
		if err != nil {
			bad++
			if bad <= mostReported {
				in.messages.printf("%s:%d: %v", name, number, err)
			}
			in.failed.Store(true)
		}
	}
	if bad > mostReported {
		return fmt.Errorf("%s: %d more lines were skipped", name, bad-mostReported)
	}
	return nil
}

// readLine appends the next line. One that is too long is read to its end, and not kept.
func readLine(lines *bufio.Reader, line []byte) ([]byte, error) {
	for length := 0; ; {
		part, err := lines.ReadSlice('\n')
		length += len(part)
		if length <= longestLine {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if length > longestLine {
			return nil, errLongLine
		}
		return line, err
	}
}

func (in *lineInput) add(line []byte) error {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return nil
	}
	longer, err := in.decoder.AppendValue(record.AppendHeader(in.chunk, time.Now().UnixNano()), line)
	if err == nil {
		in.chunk = longer
	}
	return err
}

func (in *lineInput) send(endsFile bool) error {
	select {
	case in.pieces <- piece{in.chunk, endsFile}:
		in.chunk = make([]byte, 0, min(cap(in.chunk), 2*pieceSize))
		return nil
	case <-in.stopped.Done():
		return in.stopped.Err()
	}
}

// watchedReader hands over what has been read before a read that may wait, and shows progress.
type watchedReader struct {
	source     io.Reader
	name       string
	size, read int64
	input      *lineInput
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if in := w.input; len(in.chunk) >= pieceSize || len(in.chunk) > 0 && in.mayWait.Load() {
		if err := in.send(false); err != nil {
			return 0, err
		}
		in.messages.progress(w.name, w.read, w.size)
	}
	n, err := w.source.Read(p)
	w.read += int64(n)
	return n, err
}
