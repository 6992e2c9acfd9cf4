package record

import "encoding/binary"

// fixedSize is the encoded size of a value that its first byte determines, or
// 0 for containers and for values that carry a length.
var fixedSize = func() (sizes [256]uint8) {
	for lead := range 256 {
		switch {
		case lead <= 0x7f || lead >= 0xe0:
			sizes[lead] = 1
		case lead >= 0xa0 && lead <= 0xbf:
			sizes[lead] = uint8(1 + lead&0x1f)
		}
	}
	for lead, size := range map[int]uint8{
		0xc0: 1, 0xc2: 1, 0xc3: 1, // nil, false, true
		0xca: 5, 0xcb: 9, // floats
		0xcc: 2, 0xcd: 3, 0xce: 5, 0xcf: 9, // unsigned
		0xd0: 2, 0xd1: 3, 0xd2: 5, 0xd3: 9, // signed
		0xd4: 3, 0xd5: 4, 0xd6: 6, 0xd7: 10, 0xd8: 18, // fixext
	} {
		sizes[lead] = size
	}
	return sizes
}()

// head reads the start of the value at b[at]. It returns where the value ends
// or, for a container, where its items start and how many there are (two for
// each pair of a map; -1 if it is no container). next is -1 if b is cut short
// or is not msgpack.
func head(b []byte, at int) (next, items int) {
	if at >= len(b) {
		return -1, -1
	}
	lead := b[at]
	next, items = at+1, -1
	switch {
	case fixedSize[lead] != 0:
		next = at + int(fixedSize[lead])
	case lead <= 0x8f:
		items = 2 * int(lead&0x0f)
	case lead <= 0x9f:
		items = int(lead & 0x0f)
	case lead == 0xdf && at+5 <= len(b): // as Fluent Bit writes most maps
		return at + 5, 2 * int(binary.BigEndian.Uint32(b[at+1:]))
	case lead == 0xc1:
		return -1, -1
	default:
		width := lengthWidth(lead)
		next += width
		if next > len(b) {
			return -1, -1
		}
		length := readLength(b[at+1 : next])
		switch lead {
		case 0xdc, 0xdd:
			items = length
		case 0xde, 0xdf:
			items = 2 * length
		case 0xc7, 0xc8, 0xc9:
			next += 1 + length
		default:
			next += length
		}
	}
	if next > len(b) {
		return -1, -1
	}
	return next, items
}

func lengthWidth(lead byte) int {
	switch lead {
	case 0xc4, 0xc7, 0xd9:
		return 1
	case 0xc5, 0xc8, 0xda, 0xdc, 0xde:
		return 2
	}
	return 4
}

func readLength(b []byte) int {
	switch len(b) {
	case 1:
		return int(b[0])
	case 2:
		return int(binary.BigEndian.Uint16(b))
	}
	return int(binary.BigEndian.Uint32(b))
}

// skip returns the end of the value at b[at], or -1, and how many containers
// it holds. It neither recurses nor trusts a length, so its time is linear in
// len(b) whatever the bytes claim.
func skip(b []byte, at int) (end, containers int) {
	for pending := 1; pending > 0; pending-- {
		if uint(at) >= uint(len(b)) {
			return -1, containers
		}
		// Each step waits for the one before, so text, which is most, is measured without a table or a call.
		lead := b[at]
		if lead&0xe0 == 0xa0 {
			at += 1 + int(lead&0x1f)
			continue
		}
		if lead == 0xd9 && at+1 < len(b) {
			at += 2 + int(b[at+1])
			continue
		}
		if size := fixedSize[lead]; size != 0 {
			at += int(size)
			continue
		}
		next, items := head(b, at)
		if next < 0 {
			return -1, containers
		}
		at = next
		if items >= 0 {
			containers++
			pending += items
		}
	}
	if at > len(b) {
		return -1, containers
	}
	return at, containers
}

// deeperThan reports whether the whole value at b[at] nests more than limit
// containers, and otherwise where it ends.
func deeperThan(b []byte, at, limit int) (end int, deeper bool) {
	at, items := head(b, at)
	if items >= 0 && limit == 0 {
		return 0, true
	}
	for range items {
		at, deeper = deeperThan(b, at, limit-1)
		if deeper {
			return 0, true
		}
	}
	return at, false
}

// skipValue is skip for bytes that are known to be well formed. It is inlined for short values.
func skipValue(b []byte, at int) int {
	if size := fixedSize[b[at]]; size != 0 {
		return at + int(size)
	}
	end, _ := skip(b, at)
	return end
}
