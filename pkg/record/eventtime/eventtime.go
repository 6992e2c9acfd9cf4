// Package eventtime reads the time at which a record's event happened.
package eventtime

import (
	"bytes"
	"cmp"
	"math"
	"time"

	"weir/pkg/record"
)

// Reader reads event times from one field.
type Reader struct {
	field               *record.Field
	format              *Format
	missing, unreadable *record.Error
	zone                *time.Location
	text                []byte
	reading             reading
}

// NewReader returns a Reader of field. Without a format it reads RFC 3339, syslog and epoch times.
// zone is for times without one, and nil means UTC.
func NewReader(field *record.Field, format *Format, zone *time.Location) *Reader {
	expected := "is not an RFC 3339, syslog or epoch time (set time_format for any other)"
	if format != nil {
		expected = "does not fit time_format"
	}
	const instead = "; the record's timestamp is used"
	return &Reader{
		field: field, format: format, zone: cmp.Or(zone, time.UTC),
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
	parsed, ok := r.parse(value, now)
	if seconds := parsed.Unix(); !ok || seconds < 0 || seconds > latestSecond {
		return rec.Timestamp(), r.unreadable
	}
	return parsed.UnixNano(), nil
}

func (r *Reader) parse(value record.Value, now int64) (time.Time, bool) {
	if r.format == nil {
		if n, isNumber := value.Number(); isNumber {
			return fromEpoch(n)
		}
	}
	r.reading = reading{text: bytes.TrimSpace(value.TextOr(&r.text))}
	switch {
	case r.format != nil:
		return r.format.parse(&r.reading, r.zone, now)
	case r.reading.atDigit():
		return parseRFC3339(&r.reading, r.zone)
	}
	parsed, ok := syslog.parse(&r.reading, r.zone, now)
	return parsed, ok && len(r.reading.text) == 0
}

// syslog is RFC 3164's time, which many systems mix with RFC 3339's in one file.
var syslog = func() *Format {
	format, _ := ParseFormat("%b %e %T")
	format.steps = append(format.steps, (*reading).optionalFraction)
	return format
}()

// latestSecond is in 2223, which leaves room to add any duration to a time in nanoseconds.
const latestSecond = 8e9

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
