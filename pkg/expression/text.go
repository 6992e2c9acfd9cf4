package expression

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"weir/pkg/record"
)

// concatenate is + where one side is known to be text, so host + ":" + port works on a port that is a number.
func (c *call) concatenate(a []value) value {
	left, leftOK := c.asText(a[0])
	right, rightOK := c.asText(a[1])
	if !leftOK || !rightOK {
		return c.unless(a[0].isContainer() || a[1].isContainer(), value{})
	}
	c.need(len(left.data) + len(right.data))
	return c.text(append(append(c.room, left.data...), right.data...))
}

func (c *call) lower(a []value) value {
	if room, isASCII := record.AppendLowerASCII(c.room, a[0].bytes()); isASCII {
		return c.text(room)
	}
	return c.mapLetters(a[0], unicode.ToLower)
}

func (c *call) mapLetters(v value, convert func(rune) rune) value {
	c.spend(lineCost * len(v.data))
	room := c.room
	for _, letter := range v.data {
		room = utf8.AppendRune(room, convert(letter))
	}
	return c.text(room)
}

func trim(c *call, a []value) value {
	if len(a) == 1 {
		return textOf(strings.TrimSpace(a[0].data))
	}
	c.spend(len(a[0].data) * (regexCost + len(a[1].data)/bytesPerStep))
	return textOf(strings.Trim(a[0].data, a[1].data))
}

// split leaves so many bytes of the separator on each part. The last part is the rest, if their number is limited.
func (c *call) split(a []value, kept int) value {
	parts, rest, most := c.newList(), a[0].data, optional(a, 2, intOf(-1)).int()
	for part := range strings.SplitSeq(a[0].data, a[1].data) {
		if parts.count == most {
			break
		} else if parts.count == most-1 {
			part = rest
		}
		parts.add(textOf(rest[:min(len(part)+kept, len(rest))]))
		rest = rest[min(len(part)+len(a[1].data), len(rest)):]
	}
	return parts.finish()
}

// display returns any value as text, as Go prints it.
func (c *call) display(v value, s scale) string {
	if letters, ok := c.asText(v); ok && v.kind != float && s != dates && s != durations {
		return letters.data
	}
	return c.text(fmt.Append(c.room, c.goValue(v, s, 0))).data
}
