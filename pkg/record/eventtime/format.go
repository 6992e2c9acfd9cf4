package eventtime

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"weir/pkg/record"
)

// Format is a strptime format, with Fluent Bit's %L for the fraction of a second.
type Format struct {
	layout      string
	hasYear     bool
	hasFraction bool
}

var directive = regexp.MustCompile(`%.`)

// leapYear stands in for a missing year while parsing, so that 29 February is a date.
const leapYear = "2000 "

// ParseFormat checks a format by writing a time in it and reading that back.
func ParseFormat(source string) (*Format, error) {
	var f Format
	f.layout = directive.ReplaceAllStringFunc(strings.Join(strings.Fields(source), " "), func(d string) string {
		f.hasYear = f.hasYear || strings.ContainsAny(d, "YyGgCsFDcxv+")
		if d == "%L" || d == "%f" {
			f.hasFraction = true
			return "%f"
		}
		return d
	})
	sample := time.Date(2001, time.November, 23, 14, 15, 16, 0, time.UTC)
	written := timefmt.Format(sample, f.layout)
	if _, err := timefmt.Parse(written, f.layout); err != nil || written == timefmt.Format(time.Time{}, f.layout) {
		return nil, errors.New("is not a strptime format, such as %d/%b/%Y:%H:%M:%S %z")
	}
	if !f.hasYear {
		f.layout = "%Y " + f.layout
	}
	return &f, nil
}

func (f *Format) parse(text []byte, scratch *[]byte, now int64) (time.Time, bool) {
	if len(text) > longestTime {
		return time.Time{}, false
	}
	tidy := (*scratch)[:0]
	if !f.hasYear {
		tidy = append(tidy, leapYear...)
	}
	// As in strptime, any run of spaces fits one, which syslog's "Jan  5" needs.
	for word := range bytes.FieldsSeq(text) {
		tidy = append(append(tidy, word...), ' ')
	}
	*scratch, tidy = tidy, bytes.TrimSpace(tidy)
	if f.hasFraction {
		tidy = cutToMicroseconds(tidy)
	}
	parsed, err := timefmt.ParseInLocation(record.View(tidy), f.layout, time.UTC)
	if err != nil || f.hasYear {
		return parsed, err == nil
	}
	return inNearestYear(parsed, time.Unix(0, now)), true
}

// cutToMicroseconds drops a fraction's digits after the sixth, which timefmt refuses.
func cutToMicroseconds(text []byte) []byte {
	for i, c := range text {
		if c == '.' || c == ',' {
			if after := bytes.TrimLeft(text[i+1:], "0123456789"); len(text)-len(after) > i+7 {
				return append(text[:i+7], after...)
			}
		}
	}
	return text
}

func inNearestYear(parsed, now time.Time) (nearest time.Time) {
	for year := now.Year() - 4; year <= now.Year()+4; year++ {
		candidate := parsed.AddDate(year-parsed.Year(), 0, 0)
		if candidate.Day() == parsed.Day() && candidate.Sub(now).Abs() < nearest.Sub(now).Abs() {
			nearest = candidate
		}
	}
	return nearest
}
