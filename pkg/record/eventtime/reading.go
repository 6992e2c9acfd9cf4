package eventtime

import (
	"bytes"
	"cmp"
	"time"
)

// part is one of the numbers that make a time.
type part uint8

const (
	ignored part = iota
	year
	shortYear
	century
	month
	day
	dayOfYear
	hour
	afternoon // 0 or 1
	minute
	second
	nanosecond
	epochSecond
	offset // in seconds east of UTC
	partCount
)

// reading is a time's text while it is being read. Its methods take what they read off
// the text, and report whether it was there. Words ignore case.
type reading struct {
	text     []byte
	parts    [partCount]int
	given    uint16 // a bit for each part
	zoneName []byte
}

func (r *reading) has(p part) bool { return r.given&(1<<p) != 0 }

func (r *reading) set(p part, value int) {
	r.parts[p] = value
	r.given |= 1 << p
}

// spaces takes any run of them, even none, which syslog's "Jan  5" needs.
func (r *reading) spaces() bool {
	for len(r.text) > 0 && (r.text[0] == ' ' || r.text[0]-'\t' <= '\r'-'\t') {
		r.text = r.text[1:]
	}
	return true
}

func (r *reading) word(word string) bool {
	if len(r.text) < len(word) {
		return false
	}
	if start := r.text[:len(word)]; string(start) != word && !bytes.EqualFold(start, []byte(word)) {
		return false
	}
	r.text = r.text[len(word):]
	return true
}

func (r *reading) atDigit() bool { return len(r.text) > 0 && r.text[0]-'0' <= 9 }

func (r *reading) digit() int {
	digit := int(r.text[0] - '0')
	r.text = r.text[1:]
	return digit
}

// number takes no more digits than can be in range, so %Y%m%d needs no separators.
func (r *reading) number(p part, least, most int) bool {
	if !r.atDigit() {
		return false
	}
	value := r.digit()
	for room := most / 10; room > 0 && value*10 <= most && r.atDigit(); room /= 10 {
		value = value*10 + r.digit()
	}
	r.set(p, value)
	return least <= value && value <= most
}

func (r *reading) epoch() bool { return r.number(epochSecond, 0, 1e15) }

func (r *reading) fraction() bool {
	found, nanoseconds := r.atDigit(), 0
	for scale := int(1e8); r.atDigit(); scale /= 10 {
		nanoseconds += r.digit() * scale
	}
	r.set(nanosecond, nanoseconds)
	return found
}

// optionalFraction takes a fraction with its point or comma, if there is one.
func (r *reading) optionalFraction() bool {
	if r.word(".") || r.word(",") {
		return r.fraction()
	}
	return true
}

// name takes an English name, whole or as its first three letters.
func (r *reading) name(name string) bool {
	if len(r.text) == 0 || r.text[0]&^0x20 != name[0] || !r.word(name[:3]) {
		return false
	}
	r.word(name[3:])
	return true
}

func (r *reading) weekday() bool {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if r.name(weekday.String()) {
			return true
		}
	}
	return false
}

func (r *reading) monthName() bool {
	for m := time.January; m <= time.December; m++ {
		if r.name(m.String()) {
			r.set(month, int(m))
			return true
		}
	}
	return false
}

func (r *reading) halfOfDay() bool {
	for half, word := range [...]string{"AM", "PM"} {
		if r.word(word) {
			r.set(afternoon, half)
			return true
		}
	}
	return false
}

// isDate reports whether the day that was read exists in that month of a year.
func (r *reading) isDate(inYear int) bool {
	const shortestMonth = 28
	return r.parts[day] <= shortestMonth || time.Date(inYear, time.Month(r.parts[month]), r.parts[day], 0, 0, 0, 0, time.UTC).Day() == r.parts[day]
}

// time puts the parts together. local is the zone of a time without one, and now settles a missing year or date.
func (r *reading) time(local *time.Location, now int64) (time.Time, bool) {
	parts := &r.parts
	if r.has(epochSecond) {
		return time.Unix(int64(parts[epochSecond]), int64(parts[nanosecond])), true
	}
	if r.has(afternoon) {
		if parts[hour] > 12 {
			return time.Time{}, false
		}
		parts[hour] = parts[hour]%12 + 12*parts[afternoon]
	}
	if r.has(dayOfYear) && !r.has(day) {
		parts[month], parts[day] = 1, parts[dayOfYear]
	}
	switch {
	case r.has(shortYear) && r.has(century):
		parts[year] = 100*parts[century] + parts[shortYear]
	case r.has(shortYear):
		parts[year] = 1969 + (parts[shortYear]+31)%100 // as POSIX has it
	case r.has(year):
	case parts[month] == 0:
		today := time.Unix(0, now).In(local)
		parts[year], parts[month], parts[day] = today.Year(), int(today.Month()), cmp.Or(parts[day], today.Day())
	default:
		parts[year] = r.latestYear(time.Unix(0, now).UTC())
	}
	return r.inZone(local)
}

func (r *reading) in(year int, zone *time.Location) time.Time {
	parts := &r.parts
	return time.Date(year, time.Month(max(parts[month], 1)), max(parts[day], 1), parts[hour], parts[minute], parts[second], parts[nanosecond], zone)
}

// latestYear returns the last year in which the date has been. A month is allowed for clocks that are ahead.
func (r *reading) latestYear(now time.Time) int {
	const longestWithoutALeapDay = 8
	limit := now.Add(31 * 24 * time.Hour)
	year := limit.Year()
	for range longestWithoutALeapDay {
		if r.in(year, time.UTC).Before(limit) && (!r.has(day) || r.isDate(year)) {
			break
		}
		year--
	}
	return year
}
