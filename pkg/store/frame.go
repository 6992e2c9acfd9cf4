package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"

	"github.com/tinylib/msgp/msgp"
	"github.com/ugorji/go/codec"
)

const (
	magic      = "WEIR"
	prefixSize = len(magic) + 4
	// A frame starts with the length and the checksum of its body, and a checksum of those.
	frameHeadSize = 12
)

// A frame's body is a Progress and then these operations, in msgpack.
const (
	opState       = iota + 1 // what keyed.Changes wrote
	opQueued                 // a batch's serial number, an offset, and the batch from that offset on
	opDelivered              // a batch's serial number
	opUnconfirmed            // a batch that the host was given, but may not have stored
	opComplete               // the file needs no other from here on
)

// header is the first frame of a file.
type header struct {
	Identity
	File        uint64 `codec:"file"` // a random number
	Follows     uint64 `codec:"follows"`
	FollowsSize int64  `codec:"follows_size"`
}

var (
	errNotAStore = fmt.Errorf("%w: it is not a Weir store file", ErrUnreadable)
	errChecksum  = fmt.Errorf("%w: it is damaged (wrong checksum)", ErrUnreadable)
	errStructure = fmt.Errorf("%w: it is damaged (wrong structure)", ErrUnreadable)
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func newHandle() *codec.MsgpackHandle {
	handle := &codec.MsgpackHandle{WriteExt: true}
	handle.ZeroCopy = true
	return handle
}

// decodeMap leaves out the codec's own message, since that may quote held records.
func decodeMap(data []byte, into any) error {
	if codec.NewDecoderBytes(data, newHandle()).Decode(into) != nil {
		return errStructure
	}
	return nil
}

// encodeHeader returns the start of a file.
func encodeHeader(h *header) ([]byte, error) {
	var body []byte
	if err := codec.NewEncoderBytes(&body, newHandle()).Encode(h); err != nil {
		return nil, err
	}
	frame := Frame{bytes: append(make([]byte, frameHeadSize), body...)}
	frame.seal()
	return append(binary.BigEndian.AppendUint32([]byte(magic), Version), frame.bytes...), nil
}

// Frame is one step of an instance, while it is being written.
type Frame struct {
	bytes []byte
	// Large batches are written from where they are, so that no frame needs a buffer of their size.
	borrowed      []borrowed
	borrowedBytes int
}

// borrowed is a part of a frame, which comes before this offset of its own bytes.
type borrowed struct {
	at   int
	data []byte
}

// smallestBorrowed is the size from which a write of its own costs less than a copy.
const smallestBorrowed = 64 << 10

// parts yields the frame in order, from an offset in its head.
func (f *Frame) parts(from int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, b := range f.borrowed {
			if !yield(f.bytes[from:b.at]) || !yield(b.data) {
				return
			}
			from = b.at
		}
		yield(f.bytes[from:])
	}
}

// seal fills in the head of a frame whose body is written.
func (f *Frame) seal() {
	var sum uint32
	for part := range f.parts(frameHeadSize) {
		sum = crc32.Update(sum, castagnoli, part)
	}
	binary.BigEndian.PutUint32(f.bytes, uint32(f.Size()-frameHeadSize))
	binary.BigEndian.PutUint32(f.bytes[4:], sum)
	binary.BigEndian.PutUint32(f.bytes[8:], checksum(f.bytes[:8]))
}

// writeTo writes a sealed frame. A crash between its parts leaves a torn frame, like any other.
func (f *Frame) writeTo(file File) error {
	for part := range f.parts(0) {
		if _, err := file.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// end gives back what was borrowed, and frees a buffer that has grown large.
func (f *Frame) end() {
	clear(f.borrowed)
	f.borrowed, f.borrowedBytes = f.borrowed[:0], 0
	if cap(f.bytes) > largestKeptFrame {
		f.bytes = nil
	}
}

func (f *Frame) begin(p Progress) {
	f.bytes = append(f.bytes[:0], make([]byte, frameHeadSize)...)
	for _, number := range [...]int64{p.Wall, int64(p.Monotonic), int64(p.Uptime), p.Held} {
		f.bytes = msgp.AppendInt64(f.bytes, number)
	}
}

// Size returns the frame's bytes so far.
func (f *Frame) Size() int { return len(f.bytes) + f.borrowedBytes }

// state adds what write appends, without a copy.
func (f *Frame) state(write func([]byte) []byte) {
	const bin32 = 0xc6
	start := len(f.bytes) + 6
	f.bytes = write(append(f.bytes, opState, bin32, 0, 0, 0, 0))
	binary.BigEndian.PutUint32(f.bytes[start-4:], uint32(len(f.bytes)-start))
}

// Queued adds a batch, of whose chunk the journal has the first offset bytes already.
func (f *Frame) Queued(serial uint64, offset int, b Batch) {
	f.bytes = msgp.AppendInt(msgp.AppendUint64(append(f.bytes, opQueued), serial), offset)
	b.Chunk = b.Chunk[offset:]
	f.batch(b)
}

// Delivered removes a batch.
func (f *Frame) Delivered(serial uint64) {
	f.bytes = msgp.AppendUint64(append(f.bytes, opDelivered), serial)
}

func (f *Frame) batch(b Batch) {
	f.bytes = msgp.AppendBytesHeader(msgp.AppendBytes(f.bytes, b.Tag), uint32(len(b.Chunk)))
	if len(b.Chunk) < smallestBorrowed {
		f.bytes = append(f.bytes, b.Chunk...)
	} else {
		f.borrowed = append(f.borrowed, borrowed{len(f.bytes), b.Chunk})
		f.borrowedBytes += len(b.Chunk)
	}
	f.bytes = msgp.AppendBool(msgp.AppendInt(f.bytes, b.Records), b.InGroup)
}
