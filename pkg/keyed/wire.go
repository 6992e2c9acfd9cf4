package keyed

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

func appendUint[I ~int | ~int64](out []byte, i I) []byte { return binary.AppendUvarint(out, uint64(i)) }

func appendBytes(out, data []byte) []byte { return append(appendUint(out, len(data)), data...) }

// appendNumbers leaves out the zero bytes at both ends of each, so that small integers and round floats
// are short. The first byte has how many low ones were left out, times 16, plus how many follow.
func appendNumbers(out []byte, numbers ...int64) []byte {
	const longest = 9
	end := len(out)
	out = slices.Grow(out, longest*len(numbers))[:end+longest*len(numbers)]
	for _, number := range numbers {
		low := uint(bits.TrailingZeros64(uint64(number))) / 8 % 8 // without a branch for 0, which is hard to predict
		rest := uint64(number) >> (8 * low)
		size := uint(bits.Len64(rest)+7) / 8
		room := (*[longest]byte)(out[end:])
		room[0] = byte(low<<4 | size)
		binary.LittleEndian.PutUint64(room[1:], rest)
		end += 1 + int(size)
	}
	return out[:end]
}

// wire reads what the functions above wrote. After a failure it has nothing left, and gives zeros.
type wire struct {
	rest   []byte
	failed bool
}

func (r *wire) require(ok bool) bool {
	if !ok {
		r.rest, r.failed = nil, true
	}
	return !r.failed
}

func (r *wire) take(n int) []byte {
	if !r.require(n <= len(r.rest)) {
		return nil
	}
	data := r.rest[:n:n]
	r.rest = r.rest[n:]
	return data
}

func (r *wire) byte() byte {
	for _, b := range r.take(1) {
		return b
	}
	return 0
}

func (r *wire) int() int64 {
	value, size := binary.Uvarint(r.rest)
	if !r.require(size > 0) {
		return 0
	}
	r.rest = r.rest[size:]
	return int64(value)
}

// size reads a length or an offset.
func (r *wire) size() int {
	const largest = 1 << 48 // so that sums do not overflow
	n := r.int()
	if !r.require(n >= 0 && n < largest) {
		return 0
	}
	return int(n)
}

func (r *wire) bytes() []byte { return r.take(r.size()) }

func (r *wire) number() int64 {
	first := r.byte()
	low, size := int(first>>4), int(first&15)
	if !r.require(low+size <= 8) {
		return 0
	}
	var whole [8]byte
	copy(whole[low:], r.take(size))
	return int64(binary.LittleEndian.Uint64(whole[:]))
}
