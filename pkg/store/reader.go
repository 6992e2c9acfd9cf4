package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
)

// reader reads the frames of one file.
type reader struct {
	file     fs.File
	buffered *bufio.Reader
	format   int
	header   header
	size     int64
	offset   int64 // where the last good frame ends
	damaged  int64 // the bytes from a bad frame on, unless it is only a torn last write
	body     []byte
}

// openReader reads the start of a file. Of version 1 it reads no more than that number.
func openReader(files FS, name string) (*reader, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	r := &reader{file: file, buffered: bufio.NewReaderSize(file, 64<<10)}
	if err := r.readHeader(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *reader) close() { _ = r.file.Close() } // it was only read

func (r *reader) readHeader() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	r.size = info.Size()
	prefix, err := r.buffered.Peek(prefixSize)
	switch {
	case errors.Is(err, io.EOF) || err == nil && string(prefix[:len(magic)]) != magic:
		return errNotAStore
	case err != nil:
		return err
	}
	r.format = int(binary.BigEndian.Uint32(prefix[len(magic):]))
	if r.format == 1 {
		return nil
	}
	if r.format < 1 || r.format > Version {
		return fmt.Errorf("%w: its format is version %d, and this release reads up to %d", ErrUnreadable, r.format, Version)
	}
	_, _ = r.buffered.Discard(prefixSize) // they have been peeked
	r.offset = int64(prefixSize)
	body, err := r.next()
	if errors.Is(err, io.EOF) {
		return errChecksum
	}
	if err != nil {
		return err
	}
	return decodeMap(slices.Clone(body), &r.header)
}

// next returns the body of the next frame, which lasts until the next call, or io.EOF after the last good one.
func (r *reader) next() ([]byte, error) {
	left := r.size - r.offset - frameHeadSize
	if left < 0 {
		return nil, io.EOF
	}
	var head [frameHeadSize]byte
	if _, err := io.ReadFull(r.buffered, head[:]); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(head[:]))
	switch {
	case checksum(head[:8]) != binary.BigEndian.Uint32(head[8:]):
		return nil, r.endAtBadFrame()
	case length > left:
		return nil, io.EOF
	}
	r.body = slices.Grow(r.body[:0], int(length))[:length]
	if _, err := io.ReadFull(r.buffered, r.body); err != nil {
		return nil, err
	}
	if checksum(r.body) != binary.BigEndian.Uint32(head[4:]) {
		return nil, r.endAtBadFrame()
	}
	r.offset += frameHeadSize + length
	return r.body, nil
}

// endAtBadFrame notes damage, unless only zeros follow, as they do where a power cut kept a file's size but not its end.
func (r *reader) endAtBadFrame() error {
	for {
		b, err := r.buffered.ReadByte()
		if err != nil {
			return err
		}
		if b != 0 {
			r.damaged = r.size - r.offset
			return io.EOF
		}
	}
}
