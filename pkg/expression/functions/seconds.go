package functions

import (
	"bytes"
	"math"
	"time"

	"weir/pkg/record"
)

// Seconds reads a duration such as 850µs, 12 ms, 1m30s, "2 minutes", PT1M30S or 00:01:30.
// A number without a unit is already in seconds.
func Seconds(text []byte) (seconds float64, ok bool) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return 0, false
	}
	endsInDigit := isDigit(text[len(text)-1])
	if endsInDigit && bytes.IndexByte(text, ':') < 0 {
		number, ok := record.ParseNumber(text)
		return number.Float, ok
	}
	text, negative := bytes.CutPrefix(text, []byte("-"))
	if !negative {
		text = bytes.TrimPrefix(text, []byte("+"))
	}
	read := readUnits
	if endsInDigit {
		read = readClock
	}
	// Summing nanoseconds and dividing once makes 12ms exactly the number 0.012.
	nanoseconds, ok := read(text)
	if !ok || math.IsInf(nanoseconds, 0) || math.IsNaN(nanoseconds) {
		return 0, false
	}
	if negative {
		nanoseconds = -nanoseconds
	}
	return nanoseconds / 1e9, true
}

// readUnits adds up numbers that each have a unit.
func readUnits(text []byte) (nanoseconds float64, ok bool) {
	text = bytes.TrimPrefix(text, []byte("PT"))
	for len(text) > 0 {
		digits, scale, rest, isNumber := readDecimal(text)
		rest = bytes.TrimLeft(rest, " ")
		end := 0
		for end < len(rest) && (isLetter(rest[end]) || rest[end] >= 0x80) {
			end++
		}
		unit := durationUnit(rest[:end])
		if !isNumber || unit == 0 {
			return 0, false
		}
		nanoseconds += digits * float64(unit) / scale
		text = bytes.TrimLeft(rest[end:], ", ")
		ok = true
	}
	return nanoseconds, ok
}

// readClock reads hours:minutes:seconds. Two parts are refused, since 01:30 has two meanings.
func readClock(text []byte) (nanoseconds float64, ok bool) {
	for _, unit := range [...]time.Duration{time.Hour, time.Minute, time.Second} {
		digits, scale, rest, isNumber := readDecimal(text)
		rest, more := bytes.CutPrefix(rest, []byte(":"))
		if !isNumber || more == (unit == time.Second) {
			return 0, false
		}
		nanoseconds += digits * float64(unit) / scale
		text = rest
	}
	return nanoseconds, len(text) == 0
}

// readDecimal reads the number at the start of text, whose value is digits / scale.
func readDecimal(text []byte) (digits, scale float64, rest []byte, ok bool) {
	scale = 1
	inFraction := false
	for ; len(text) > 0; text = text[1:] {
		if text[0] == '.' && !inFraction {
			inFraction = true
			continue
		}
		if !isDigit(text[0]) {
			break
		}
		digits = digits*10 + float64(text[0]-'0')
		if inFraction {
			scale *= 10
		}
		ok = true
	}
	return digits, scale, text, ok
}

// durationUnit returns 0 for a name that is no unit of time.
func durationUnit(name []byte) time.Duration {
	var buffer shortWord
	switch string(buffer.lower(name)) {
	case "ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds":
		return time.Nanosecond
	case "us", "\u00b5s", "\u03bcs", "usec", "usecs", "micros", "microsecond", "microseconds":
		return time.Microsecond
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}
