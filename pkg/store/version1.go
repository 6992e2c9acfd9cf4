package store

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"weir/pkg/keyed"
)

// decodeVersion1 reads a file as release 0.1.0 wrote it: one msgpack map between
// the magic and a checksum. The snapshot borrows data.
func decodeVersion1(data []byte) (*Snapshot, error) {
	end := len(data) - crc32.Size
	if end < prefixSize || checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errChecksum
	}
	var saved struct {
		Plugin  string        `codec:"plugin"`
		Options [][2]string   `codec:"options"`
		Steady  time.Duration `codec:"steady"`
		Held    int64         `codec:"held"`
		State   *keyed.Image  `codec:"state"`
		Queue   []Batch       `codec:"queue"`
	}
	if err := decodeMap(data[prefixSize:end], &saved); err != nil || saved.State == nil {
		return nil, errStructure
	}
	return &Snapshot{
		Identity: Identity{Plugin: saved.Plugin, StateVersion: 1, Options: saved.Options},
		Progress: Progress{Monotonic: saved.Steady, Uptime: saved.Steady, Held: saved.Held},
		State:    saved.State, Queue: saved.Queue, Format: 1, Size: int64(len(data)),
	}, nil
}
