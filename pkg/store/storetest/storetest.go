// Package storetest helps to fuzz what reads store files.
package storetest

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// WithChecksums returns a copy of a file in which the checksums are right, so that mutations reach what is behind them.
func WithChecksums(data []byte) []byte {
	const prefixSize, headSize = 8, 12
	data = slices.Clone(data)
	sum := func(part []byte) uint32 { return crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli)) }
	if len(data) < prefixSize+crc32.Size {
		return data
	}
	if version := data[prefixSize-1]; version == 1 {
		end := len(data) - crc32.Size
		return binary.BigEndian.AppendUint32(data[:end], sum(data[:end]))
	}
	for rest := data[prefixSize:]; len(rest) >= headSize; {
		length := min(int(binary.BigEndian.Uint32(rest)), len(rest)-headSize)
		binary.BigEndian.PutUint32(rest, uint32(length))
		binary.BigEndian.PutUint32(rest[4:], sum(rest[headSize:headSize+length]))
		binary.BigEndian.PutUint32(rest[8:], sum(rest[:8]))
		rest = rest[headSize+length:]
	}
	return data
}
