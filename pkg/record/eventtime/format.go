package eventtime

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// Format is a strptime format, which is read as Fluent Bit's parsers read it. No Go
// library does that: they refuse trailing text, and take any zone's name for UTC.
type Format struct {
	steps []step
	// endsInZ formats are of times in UTC, although they have no %z.
	endsInZ bool
}

// step reads one directive or literal, and reports whether it was there.
type step func(*reading) bool

var (
	// formatPart is a directive with any flags and width, or else one character.
	formatPart = regexp.MustCompile(`(?s)%[-_^#0-9:]*[EO]?.|.`)
	errFormat  = errors.New("is not a strptime format, such as %d/%b/%Y:%H:%M:%S %z; RFC 3339, syslog and epoch times need no time_format")
)

// shorthands is the directives that stand for several.
var shorthands = map[byte]string{
	'c': "%a %b %e %T %Y", '+': "%a %b %e %T %Z %Y", 'v': "%e-%b-%Y", 'F': "%Y-%m-%d", 'D': "%m/%d/%y", 'x': "%m/%d/%y",
	'T': "%H:%M:%S", 'X': "%H:%M:%S", 'R': "%H:%M", 'r': "%I:%M:%S %p", 'n': " ", 't': " ",
}

// numbers is the directives that are a number in a range.
var numbers = map[byte]struct {
	part        part
	least, most int
}{
	'Y': {year, 0, 9999}, 'G': {year, 0, 9999}, 'y': {shortYear, 0, 99}, 'g': {shortYear, 0, 99}, 'C': {century, 0, 99},
	'm': {month, 1, 12}, 'd': {day, 1, 31}, 'e': {day, 1, 31}, 'j': {dayOfYear, 1, 366},
	'H': {hour, 0, 23}, 'k': {hour, 0, 23}, 'I': {hour, 1, 12}, 'l': {hour, 1, 12}, 'M': {minute, 0, 59}, 'S': {second, 0, 60},
	'U': {ignored, 0, 53}, 'W': {ignored, 0, 53}, 'V': {ignored, 0, 53}, 'w': {ignored, 0, 6}, 'u': {ignored, 1, 7},
}

// others is the rest of the directives.
var others = map[byte]step{
	'a': (*reading).weekday, 'A': (*reading).weekday, 'b': (*reading).monthName, 'B': (*reading).monthName, 'h': (*reading).monthName,
	'p': (*reading).halfOfDay, 'P': (*reading).halfOfDay, 'z': (*reading).zone, 'Z': (*reading).zone, 's': (*reading).epoch,
	'L': (*reading).fraction, 'f': (*reading).fraction, 'N': (*reading).fraction,
}

// ParseFormat compiles a format.
func ParseFormat(source string) (*Format, error) {
	f := &Format{endsInZ: strings.HasSuffix(source, "Z") && !strings.HasSuffix(source, "%Z")}
	if directives, ok := f.add(source); !ok || directives == 0 {
		return nil, errFormat
	}
	return f, nil
}

func (f *Format) add(source string) (directives int, ok bool) {
	for _, text := range formatPart.FindAllString(source, -1) {
		letter := text[len(text)-1]
		number, isNumber := numbers[letter]
		switch {
		case strings.TrimSpace(text) == "":
			f.steps = append(f.steps, (*reading).spaces)
		case text[0] != '%' || text == "%%":
			literal := strings.Replace(text, "%%", "%", 1)
			f.steps = append(f.steps, func(r *reading) bool { return r.word(literal) })
		case shorthands[letter] != "":
			inside, _ := f.add(shorthands[letter])
			directives += inside
		case isNumber:
			f.steps = append(f.steps, func(r *reading) bool { return r.spaces() && r.number(number.part, number.least, number.most) })
			directives++
		case others[letter] != nil:
			f.steps = append(f.steps, others[letter])
			directives++
		default:
			return 0, false
		}
	}
	return directives, true
}

// parse ignores text after the format's end, as Fluent Bit does. Only where time_zone
// would otherwise be put in its place is a zone there taken.
func (f *Format) parse(r *reading, local *time.Location, now int64) (time.Time, bool) {
	for _, read := range f.steps {
		if !read(r) {
			return time.Time{}, false
		}
	}
	if !r.has(offset) && r.zoneName == nil && local != time.UTC {
		if f.endsInZ {
			r.set(offset, 0)
		} else {
			r.trailingZone()
		}
	}
	return r.time(local, now)
}

// parseRFC3339 also takes a space for the T, lower case, a decimal comma, and
// a zone that is missing, follows a space, lacks its colon, or is a name. So it reads Go's times too.
func parseRFC3339(r *reading, local *time.Location) (time.Time, bool) {
	ok := r.number(year, 1000, 9999) && r.word("-") && r.number(month, 1, 12) && r.word("-") && r.number(day, 1, 31) &&
		(r.word("T") || r.word(" ")) &&
		r.number(hour, 0, 23) && r.word(":") && r.number(minute, 0, 59) && r.word(":") && r.number(second, 0, 60) &&
		r.optionalFraction()
	if !ok || len(r.text) > 0 && !r.zone() || len(r.text) > 0 && !r.goSuffix() || !r.isDate(r.parts[year]) {
		return time.Time{}, false
	}
	return r.time(local, 0)
}
