package logfile

import (
	"cmp"
	"fmt"
	"time"

	"weir/pkg/record"
	"weir/pkg/record/eventtime"
)

// TimeField is where records have their time, as time_field, time_format and time_zone say it.
type TimeField struct{ Name, Format, Zone string }

// Reader returns a function for Layout.Time.
func (f TimeField) Reader() (func(*record.Entry) int64, error) {
	path, err := record.ParsePath(f.Name)
	if err != nil {
		return nil, fmt.Errorf("the time field %q: %w", f.Name, err)
	}
	return f.reader(path)
}

func (f TimeField) reader(path record.Path) (func(*record.Entry) int64, error) {
	zone, err := eventtime.ParseZone(cmp.Or(f.Zone, "UTC"))
	if err != nil {
		return nil, fmt.Errorf("the time zone %q, which %w", f.Zone, err)
	}
	var format *eventtime.Format
	if f.Format != "" {
		if format, err = eventtime.ParseFormat(f.Format); err != nil {
			return nil, fmt.Errorf("the time format %q, which %w", f.Format, err)
		}
	}
	fields, now := new(record.Fields), time.Now().UnixNano()
	times := eventtime.NewReader(fields.Add(f.Name, path), format, zone)
	return func(entry *record.Entry) int64 {
		at, _ := times.Read(fields.Open(entry), now) // or else the timestamp, which is still 0
		return at
	}, nil
}
