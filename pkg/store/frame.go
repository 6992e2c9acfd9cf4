package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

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
	opUnconfirmed            // only in version 2: a batch that counts if no frame follows
	opComplete               // the file needs no other from here on
	opParked                 // a batch's serial number, and the parking file that has it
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
	// parking is the frame of a new parking file, and unparked the files that nothing needs after this step.
	parking  *Frame
	lot      uint64
	unparked []uint64
}

// seal fills in the head of a frame whose body is written.
func (f *Frame) seal() {
	binary.BigEndian.PutUint32(f.bytes, uint32(f.Size()-frameHeadSize))
	binary.BigEndian.PutUint32(f.bytes[4:], checksum(f.bytes[frameHeadSize:]))
	binary.BigEndian.PutUint32(f.bytes[8:], checksum(f.bytes[:8]))
}

// end frees a buffer that has grown past a size.
func (f *Frame) end(largest int) {
	f.parking, f.unparked = nil, nil
	if cap(f.bytes) > largest {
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
func (f *Frame) Size() int { return len(f.bytes) }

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
	f.bytes = msgp.AppendBytes(msgp.AppendBytes(f.bytes, b.Tag), b.Chunk[offset:])
	f.bytes = msgp.AppendBool(msgp.AppendInt(f.bytes, b.Records), b.InGroup)
}

// Delivered removes a batch.
func (f *Frame) Delivered(serial uint64) {
	f.bytes = msgp.AppendUint64(append(f.bytes, opDelivered), serial)
}
