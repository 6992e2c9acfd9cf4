package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/ugorji/go/codec"

	"weir/pkg/keyed"
)

// Version is the format that is written. docs/store-format.md describes it.
const Version = 1

const (
	magic        = "WEIR"
	headerSize   = len(magic) + 4
	checksumSize = 4
)

// Snapshot is all that an instance needs to resume.
type Snapshot struct {
	Plugin    string        `codec:"plugin"`
	Options   [][2]string   `codec:"options"`
	Monotonic time.Duration `codec:"steady"`
	Held      int64         `codec:"held"`
	State     *keyed.Image  `codec:"state"`
	Queue     []Batch       `codec:"queue"`
}

// Batch is results that were waiting for delivery.
type Batch struct {
	Tag     []byte `codec:"tag"`
	Chunk   []byte `codec:"chunk"`
	Records int    `codec:"records"`
}

// ErrUnreadable marks a file that this release cannot resume from.
var ErrUnreadable = errors.New("cannot be read")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func newHandle() *codec.MsgpackHandle {
	handle := &codec.MsgpackHandle{WriteExt: true}
	handle.ZeroCopy = true
	return handle
}

// Encode writes a snapshot in the present format.
func Encode(w io.Writer, snapshot *Snapshot) error {
	checksum := crc32.New(castagnoli)
	buffered := bufio.NewWriterSize(io.MultiWriter(w, checksum), 256<<10)
	if _, err := buffered.Write(binary.BigEndian.AppendUint32([]byte(magic), Version)); err != nil {
		return err
	}
	if err := codec.NewEncoder(buffered, newHandle()).Encode(snapshot); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	_, err := w.Write(checksum.Sum(nil))
	return err
}

// Decode reads a file's contents, which the snapshot then borrows. Every error is an ErrUnreadable.
func Decode(data []byte) (*Snapshot, error) {
	if len(data) < headerSize+checksumSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fmt.Errorf("%w: it is not a Weir store file", ErrUnreadable)
	}
	if version := binary.BigEndian.Uint32(data[len(magic):]); version != Version {
		return nil, fmt.Errorf("%w: its format is version %d, and this release reads %d", ErrUnreadable, version, Version)
	}
	end := len(data) - checksumSize
	if crc32.Checksum(data[:end], castagnoli) != binary.BigEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: it is damaged (wrong checksum)", ErrUnreadable)
	}
	snapshot := &Snapshot{State: new(keyed.Image)}
	// The codec's own message is left out, since it may quote held records.
	if codec.NewDecoderBytes(data[headerSize:end], newHandle()).Decode(snapshot) != nil || snapshot.State == nil {
		return nil, fmt.Errorf("%w: it is damaged (wrong structure)", ErrUnreadable)
	}
	return snapshot, nil
}
