package numericcounter

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"weir/pkg/keyed"
)

// distinct describes the end of a group's Data, which tells how many different values the group has had. It is a
// set of their hashes, and then the hashes that have come since. Those are folded in once they are many, so
// that the journal gets eight bytes for a new value, and not the set. This is part of the store format.
type distinct struct {
	at, folded int // where the set starts, and its size
	// The set is a hash table of up to mostExact hashes. After that it is dense: the registers of a HyperLogLog.
	dense bool
}

const (
	mostExact = 1024
	hashSize  = 8
	// With so many registers the standard error is 0.6%, so 3% is five of those.
	indexBits = 15
	registers = 1 << indexBits
	mostRank  = 64 - indexBits + 1
)

func registerOf(hash uint64) (index uint64, rank byte) {
	return hash >> (64 - indexBits), byte(min(bits.LeadingZeros64(hash<<indexBits)+1, mostRank))
}

// slotOf returns the slot of a table that has a hash, or else the empty one in which it belongs.
func slotOf(table []byte, hash uint64) (slot []byte, found bool) {
	for at := hash * hashSize; ; at += hashSize {
		slot = table[at&uint64(len(table)-1):]
		if has := binary.LittleEndian.Uint64(slot); has == hash || has == 0 {
			return slot, has == hash
		}
	}
}

func (d *distinct) has(data []byte, hash uint64) (found bool) {
	if d.dense {
		index, rank := registerOf(hash)
		return data[d.at+int(index)] >= rank
	}
	if d.folded > 0 {
		_, found = slotOf(data[d.at:d.at+d.folded], hash)
	}
	return found
}

// hashesIn yields those of a table, or of a run of them.
func hashesIn(run []byte) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for ; len(run) > 0; run = run[hashSize:] {
			if hash := binary.LittleEndian.Uint64(run); hash != 0 && !yield(hash) {
				return
			}
		}
	}
}

// fold returns Data with all hashes in its set, in room's memory, and how many those are while it is exact.
func (d distinct) fold(room, data []byte) (_ []byte, _ distinct, exact int) {
	zeroed := func(size int) []byte {
		room = slices.Grow(append(room[:0], data[:d.at]...), size)[:d.at+size]
		clear(room[d.at:])
		return room[d.at:]
	}
	hashes := data[d.at:]
	if !d.dense {
		for range hashesIn(hashes) {
			exact++
		}
		table := zeroed(2 * hashSize << bits.Len(uint(exact)))
		for hash := range hashesIn(hashes) {
			slot, found := slotOf(table, hash)
			if binary.LittleEndian.PutUint64(slot, hash); found {
				exact--
			}
		}
		if exact <= mostExact {
			return room, distinct{d.at, len(table), false}, exact
		}
	}
	set := zeroed(registers)
	if d.dense {
		hashes = hashes[copy(set, hashes):]
	}
	for hash := range hashesIn(hashes) {
		index, rank := registerOf(hash)
		set[index] = max(set[index], rank)
	}
	return room, distinct{d.at, registers, true}, 0
}

// mostUnfolded is how many bytes may follow the set.
func (d *distinct) mostUnfolded() int { return max(4*hashSize, d.folded/4) }

// sketches works on the distinct values of a table's groups.
type sketches[T any] struct {
	table *keyed.Table[T]
	room  []byte
}

func (s *sketches[T]) add(e *keyed.Entry[T], d *distinct, hash uint64) {
	if d.has(e.Data, hash) {
		return
	}
	s.table.Grow(e, hashSize)
	if e.Data = binary.LittleEndian.AppendUint64(e.Data, hash); len(e.Data)-d.at-d.folded < d.mostUnfolded() {
		return
	}
	s.room, *d, _ = d.fold(s.room, e.Data)
	e.Data = e.Data[:0]
	s.table.Shrink(e) // so that it gets the room that it needs, and no more
	s.table.Grow(e, len(s.room)+d.mostUnfolded())
	e.Data = append(e.Data, s.room...)
}

// merge adds the values of another group. A register stands for any hash that would have set it.
func (s *sketches[T]) merge(e *keyed.Entry[T], d *distinct, data []byte, from distinct) {
	hashes := data[from.at:]
	if from.dense {
		for index, rank := range hashes[:registers] {
			if rank > 0 {
				firstOne := uint64(1) << 63 >> (indexBits + rank - 1)
				s.add(e, d, max(1, uint64(index)<<(64-indexBits)|firstOne|uint64(index)%max(1, firstOne)))
			}
		}
		hashes = hashes[registers:]
	}
	for hash := range hashesIn(hashes) {
		s.add(e, d, hash)
	}
}

func (s *sketches[T]) reset(e *keyed.Entry[T], d *distinct) {
	e.Data, *d = e.Data[:d.at], distinct{at: d.at}
	s.table.Shrink(e)
}

// count changes nothing in the group. Past mostExact it is Ertl's estimate (2017), which needs no table of corrections.
func (s *sketches[T]) count(data []byte, d distinct) float64 {
	var exact int
	if s.room, d, exact = d.fold(s.room, data); !d.dense {
		return float64(exact)
	}
	var ranks [256]float64
	for _, rank := range s.room[d.at:] {
		ranks[rank]++
	}
	sum, empty := ranks[0], ranks[0]/registers
	for rank := 1; rank <= mostRank; rank++ {
		empty *= empty
		sum += math.Ldexp(ranks[rank], -rank) + math.Ldexp(empty*registers, rank-1)
	}
	return math.Round(registers * registers / (2 * math.Ln2 * sum))
}

func (d *distinct) state(codec *keyed.Codec, data []byte) {
	keyed.Int(codec, &d.at)
	keyed.Int(codec, &d.folded)
	keyed.Bool(codec, &d.dense)
	if codec.Restoring() {
		rest := len(data) - d.at - d.folded
		codec.Require(min(d.at, d.folded, rest) >= 0 && (rest|d.folded)%hashSize == 0 && d.folded&(d.folded-1) == 0 && (!d.dense || d.folded == registers))
	}
}
