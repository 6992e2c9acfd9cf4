package sink

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

type fileSink struct {
	path    string
	file    *os.File
	opened  os.FileInfo
	encoder jsonl.Encoder
	lines   []byte
}

func newFile(path string) (Sink, error) {
	s := &fileSink{path: path, encoder: jsonl.Encoder{Envelope: true}}
	if err := s.reopenIfRotated(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *fileSink) reopenIfRotated() error {
	if current, err := os.Stat(s.path); err == nil && s.file != nil && os.SameFile(current, s.opened) {
		return nil
	}
	if err := errors.Join(s.Close(), os.MkdirAll(filepath.Dir(s.path), 0o755)); err != nil {
		return err
	}
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	s.file = file
	s.opened, err = file.Stat()
	return err
}

func (s *fileSink) Send(tag, chunk []byte) error {
	if err := s.reopenIfRotated(); err != nil {
		return err
	}
	s.lines = s.encoder.AppendChunk(record.Reuse(s.lines), tag, chunk)
	written, err := s.file.Write(s.lines)
	if err != nil && written > 0 {
		// The disk filled. Take the part back, since the whole will be sent again.
		end, seekErr := s.file.Seek(0, io.SeekCurrent)
		if seekErr == nil {
			seekErr = s.file.Truncate(end - int64(written))
		}
		return errors.Join(err, seekErr)
	}
	return err
}

func (s *fileSink) Close() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	return file.Close()
}
