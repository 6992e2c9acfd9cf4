package sampling

import (
	"encoding/binary"

	"weir/pkg/keyed"
)

// No list of words can tell which masked numbers matter. So a kind remembers the few values that it has
// had in each place, and a new value in a place that has been steady makes a kind of its own.

// place is one masked word of a record, by its number, or one other field, by the hash of its name.
type place struct {
	name uint32
	// isCode is true for a field with a small number, such as a status.
	// isStatus is true for any value from 100 to 599.
	isCode, isStatus bool
	value            uint64
}

const (
	// mostPlaces is half for the words of a message, and half for the fields.
	mostPlaces = 96
	// A place is steady after this many lines for each of its values.
	steadyLines = 10
	// One that is not is given up at fewValues, and any at twice that. But a service may well have mostValues of its status.
	fewValues, mostValues = 8, 32
	givenUp               = 0xff
	// mostCodes is how many fields of a line may split its kind by each of their few values, however early those came.
	mostCodes = 2
)

// slot is what a kind remembers of a place. These are its offsets, which are part of the store format.
type slot []byte

const (
	sinceAt    = 4  // after the name: the kind's lines when it first had the place
	standOutAt = 8  // a bit for each value that came while it was steady
	countAt    = 12 // of its values, or givenUp
	valuesAt   = 14 // 16 bits of the hash of each
	slotSize   = valuesAt + 2*mostValues
)

// learn takes the places of a line of this kind, and returns a hash of the values that stand out, or 0.
func (k *kinds[T]) learn(e *keyed.Entry[known[T]]) (standOut uint64) {
	lines, at, codes := e.Value.lines, 0, 0
	e.Value.lines++
	for _, p := range k.reader.places {
		if at = findSlot(e.Data, p.name, at); at == len(e.Data) {
			if at == mostPlaces*slotSize {
				continue
			}
			k.addSlot(e, p.name, lines)
		}
		s, value := slot(e.Data[at:at+slotSize]), uint16(p.value)
		index := s.indexOf(value)
		if index == int(s[countAt]) && index != givenUp {
			k.Rewrite(e, at)
			s.add(value, lines, p.isStatus)
		}
		count := int(s[countAt])
		standsOut := count != givenUp && binary.LittleEndian.Uint32(s[standOutAt:])>>index&1 != 0
		if p.isCode && count > 1 && (count <= fewValues || p.isStatus && count <= 2*fewValues) && codes < mostCodes && s.linesOf(lines) >= steadyLines*count {
			codes, standsOut = codes+1, standsOut || index > 0
		}
		if standsOut {
			standOut += mix(uint64(p.name), uint64(value))
		}
		at += slotSize
	}
	return standOut
}

// findSlot looks first where the next place of the last line was. It returns the end of the data if there is no such slot.
func findSlot(data []byte, name uint32, likely int) int {
	if likely < len(data) && binary.LittleEndian.Uint32(data[likely:]) == name {
		return likely
	}
	at := 0
	for at < len(data) && binary.LittleEndian.Uint32(data[at:]) != name {
		at += slotSize
	}
	return at
}

func (k *kinds[T]) addSlot(e *keyed.Entry[known[T]], name uint32, lines int) {
	var s [slotSize]byte
	binary.LittleEndian.PutUint32(s[:], name)
	binary.LittleEndian.PutUint32(s[sinceAt:], uint32(lines))
	k.data -= cap(e.Data)
	if len(e.Data) == 0 {
		k.Grow(e, min(len(k.reader.places), mostPlaces)*slotSize)
	}
	k.Append(e, s[:])
	k.data += cap(e.Data)
}

// indexOf returns the count if the value is not among them.
func (s slot) indexOf(value uint16) int {
	count := int(s[countAt])
	for i := 0; i < count && count != givenUp; i++ {
		if binary.LittleEndian.Uint16(s[valuesAt+2*i:]) == value {
			return i
		}
	}
	return count
}

// linesOf returns how many of its kind's lines have come since the place first did.
func (s slot) linesOf(lines int) int {
	return int(uint32(lines) - binary.LittleEndian.Uint32(s[sinceAt:]))
}

// add takes a new value, after this many lines of the kind. To have lacked the place so far is as steady as any value.
func (s slot) add(value uint16, lines int, isStatus bool) {
	count := int(s[countAt])
	if count > 0 {
		lines = s.linesOf(lines)
	}
	isSteady := lines >= steadyLines*max(1, count)
	if count == mostValues || !isStatus && (count >= 2*fewValues || count >= fewValues && lines < steadyLines*steadyLines*count) {
		s[countAt] = givenUp
		return
	}
	binary.LittleEndian.PutUint16(s[valuesAt+2*count:], value)
	if s[countAt]++; isSteady {
		binary.LittleEndian.PutUint32(s[standOutAt:], binary.LittleEndian.Uint32(s[standOutAt:])|1<<count)
	}
}
