package sample

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Writer puts lines into a stream, a file, or the files of a folder.
type Writer struct {
	open    func(name string) (io.Writer, error)
	buffers map[string]*bufio.Writer
	files   []*os.File
}

// NewStreamWriter returns a writer that puts every line into one stream.
func NewStreamWriter(stream io.Writer) *Writer {
	return &Writer{open: func(string) (io.Writer, error) { return stream, nil }, buffers: map[string]*bufio.Writer{}}
}

// NewFileWriter returns a writer to path, which is a folder for lines that name a file.
// It makes missing folders. The mode is os.O_TRUNC or os.O_APPEND.
func NewFileWriter(path string, mode int) *Writer {
	w := &Writer{buffers: map[string]*bufio.Writer{}}
	w.open = func(name string) (io.Writer, error) {
		name = filepath.Join(path, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return nil, err
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o644)
		if err == nil {
			w.files = append(w.files, file)
		}
		return file, err
	}
	return w
}

// Write buffers a line.
func (w *Writer) Write(line Line) error {
	if w.buffers[line.File] == nil {
		stream, err := w.open(line.File)
		if err != nil {
			return err
		}
		w.buffers[line.File] = bufio.NewWriter(stream)
	}
	_, err := w.buffers[line.File].WriteString(line.String() + "\n")
	return err
}

// Flush writes out what is buffered.
func (w *Writer) Flush() (err error) {
	for _, buffer := range w.buffers {
		err = errors.Join(err, buffer.Flush())
	}
	return err
}

// Close flushes, and closes the files that the writer opened.
func (w *Writer) Close() error {
	err := w.Flush()
	for _, file := range w.files {
		err = errors.Join(err, file.Close())
	}
	return err
}
