// Package eventtime reads the time at which a record's event happened.
package eventtime

import (
	"bytes"
	"math"
	"time"

	"weir/pkg/record"
)

// Reader reads event times from one field.
type Reader struct {
	field               *record.Field
	format              *Format
	missing, unreadable *record.Error
	text, scratch       []byte
}

// NewReader returns a Reader of field. Without a format it reads RFC 3339 and epoch times.
func NewReader(field *record.Field, format *Format) *Reader {
	expected := "is not an RFC 3339 or epoch time (set time_format for any other)"
	if format != nil {
		expected = "does not fit time_format"
	}
	const instead = "; the record's timestamp is used"
	return &Reader{
		field: field, format: format,
		missing:    field.NewError("missing_time", "is missing"+instead),
		unreadable: field.NewError("unreadable_time", expected+instead),
	}
}

// Read returns the record's event time in Unix nanoseconds or, with the error
// that says why, its timestamp. now settles a missing year.
func (r *Reader) Read(rec *record.Record, now int64) (int64, *record.Error) {
	value := rec.Get(r.field)
	if value == nil {
		return rec.Timestamp(), r.missing
	}
	var parsed time.Time
	var ok bool
	if r.format != nil {
		parsed, ok = r.format.parse(value.TextOr(&r.text), &r.scratch, now)
	} else if n, isNumber := value.Number(); isNumber {
		parsed, ok = fromEpoch(n)
	} else {
		parsed, ok = parseRFC3339(value.TextOr(&r.text), &r.scratch)
	}
	if seconds := parsed.Unix(); !ok || seconds < 0 || seconds > latestSecond {
		return rec.Timestamp(), r.unreadable
	}
	return parsed.UnixNano(), nil
}

// latestSecond is in 2223, which leaves room to add any duration to a time in nanoseconds.
const latestSecond = 8e9

// longestTime is longer than any time that is worth parsing.
const longestTime = 128

// fromEpoch tells seconds, ms, µs and ns apart by size, which is right from 1973 on.
func fromEpoch(n record.Number) (time.Time, bool) {
	if n.Float < 0 || n.Float >= latestSecond*1e9 {
		return time.Time{}, false
	}
	perSecond := int64(1)
	for perSecond < 1e9 && n.Float >= 1e11*float64(perSecond) {
		perSecond *= 1000
	}
	if n.IsInt {
		return time.Unix(n.Int/perSecond, n.Int%perSecond*(1e9/perSecond)), true
	}
	return time.UnixMicro(int64(math.Round(n.Float * 1e6 / float64(perSecond)))), true
}

// parseRFC3339 also takes a space for the T, lower case, a decimal comma, and
// a zone that is missing, follows a space, lacks its colon, or is UTC or GMT.
func parseRFC3339(text []byte, scratch *[]byte) (time.Time, bool) {
	const dateLength, secondsEnd = len("2006-01-02"), len("2006-01-02T15:04:05")
	text = bytes.TrimSpace(text)
	if len(text) < secondsEnd || len(text) > longestTime || !bytes.ContainsAny(text[dateLength:dateLength+1], "Tt ") {
		return time.Time{}, false
	}
	zone := bytes.TrimLeft(text[secondsEnd:], ".,0123456789")
	strict := append((*scratch)[:0], text[:len(text)-len(zone)]...)
	strict[dateLength] = 'T'
	zone = bytes.TrimSpace(zone)
	switch {
	case len(zone) == 0, bytes.EqualFold(zone, []byte("Z")),
		bytes.EqualFold(zone, []byte("UTC")), bytes.EqualFold(zone, []byte("GMT")):
		strict = append(strict, 'Z')
	case len(zone) == len("+01"):
		strict = append(append(strict, zone...), ":00"...)
	case len(zone) == len("+0100"):
		strict = append(append(append(strict, zone[:3]...), ':'), zone[3:]...)
	default:
		strict = append(strict, zone...)
	}
	*scratch = strict
	parsed, err := time.Parse(time.RFC3339, record.View(strict))
	return parsed, err == nil
}
