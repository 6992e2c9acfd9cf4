package sink

import (
	"bytes"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"weir/pkg/jsonl"
	"weir/pkg/record"
)

// atomicWrite is the most that a pipe takes in one piece (PIPE_BUF).
const atomicWrite = 4096

type stdoutSink struct {
	out     *os.File
	encoder jsonl.Encoder
	lines   []byte
}

func newStdout() (Sink, error) {
	// Go ends the process at a broken pipe on descriptor 1, but not on a copy of it.
	fd, err := unix.FcntlInt(uintptr(syscall.Stdout), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return &stdoutSink{out: os.NewFile(uintptr(fd), "stdout"), encoder: jsonl.Encoder{Envelope: true}}, nil
}

// Send writes whole lines in small pieces, so other writers cannot cut into a line.
func (s *stdoutSink) Send(tag, chunk []byte) error {
	s.lines = s.encoder.AppendChunk(record.Reuse(s.lines), tag, chunk)
	for rest := s.lines; len(rest) > 0; {
		end := bytes.LastIndexByte(rest[:min(len(rest), atomicWrite)], '\n') + 1
		if end == 0 {
			end = bytes.IndexByte(rest, '\n') + 1
		}
		if _, err := s.out.Write(rest[:end]); err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
}

func (s *stdoutSink) Close() error { return s.out.Close() }
