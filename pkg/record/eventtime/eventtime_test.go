package eventtime_test

import (
	"strings"
	"testing"
	"time"

	"weir/pkg/record"
	"weir/pkg/record/eventtime"
	"weir/pkg/record/recordtest"
)

var now = time.Date(2026, time.December, 31, 23, 0, 0, 0, time.UTC).UnixNano()

// readerOf returns a function that reads a JSON value as an event time. source may end with " in " and a zone.
func readerOf(t *testing.T, source, value string) func() (int64, *record.Error) {
	t.Helper()
	source, zoneName, hasZone := strings.Cut(source, " in ")
	zone, err := eventtime.ParseZone(zoneName)
	if hasZone && err != nil {
		t.Fatalf("%s: %v", zoneName, err)
	}
	var format *eventtime.Format
	if source != "" {
		format, err = eventtime.ParseFormat(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
	}
	var fields record.Fields
	reader := eventtime.NewReader(fields.Add("at", record.Path{record.KeyStep("at")}), format, zone)
	r := recordtest.First(&fields, recordtest.Entries(`{"at":`+value+`}`))
	return func() (int64, *record.Error) { return reader.Read(r, now) }
}

func TestSpellings(t *testing.T) {
	const whole, milli, nano = "2023-11-14T22:13:20Z", "2023-11-14T22:13:20.123Z", "2023-11-14T22:13:20.123456789Z"
	const micro = "2023-11-14T22:13:20.123456Z"
	for _, c := range []struct{ format, value, want string }{
		{"", `"2023-11-14T22:13:20Z"`, whole},
		{"", `"2023-11-14t22:13:20z"`, whole},
		{"", `"2023-11-14 22:13:20"`, whole},
		{"", `" 2023-11-14 22:13:20 UTC\r"`, whole},
		{"", `"2023-11-14 22:13:20,123"`, milli},
		{"", `"2023-11-15T03:43:20.123456789+05:30"`, nano},
		{"", `"2023-11-14 17:13:20 -0500"`, whole},
		{"", `"2023-11-14 23:13:20+01"`, whole},
		{"", `1700000000`, whole},
		{"", `"1700000000"`, whole},
		{"", `1700000000.123`, milli},
		{"", `1700000000123`, milli},
		{"", `1700000000123.456`, micro},
		{"", `1700000000123456`, micro},
		{"", `"1700000000123456789"`, nano},
		{"", `"Jan  1 00:00:05"`, "2027-01-01T00:00:05Z"},
		{"", `"Jan  1 00:00:05.123"`, "2027-01-01T00:00:05.123Z"},
		{" in +01", `"Jan  1 01:00:05,123456"`, "2027-01-01T00:00:05.123456Z"},
		{"", `"2023-11-14 22:13:20 +0000 UTC"`, whole},
		{"", `"2023-11-14 22:13:20.123456789 +0000 UTC m=+0.001"`, nano},
		{"", `"2023-11-15 06:13:20.123 +0800 CST"`, milli},
		{"", `"2023-11-14 23:13:20 +0100 BST"`, whole},
		{"", `"2023-11-15 01:13:20 +0300 +03"`, whole},
		{"", `0`, "1970-01-01T00:00:00Z"},
		{"%d/%b/%Y:%H:%M:%S %z", `"14/Nov/2023:23:13:20 +0100"`, whole},
		{"%d/%b/%Y:%H:%M:%S %z", `"14/NOV/2023:22:13:20 +0000"`, whole},
		{"%Y-%m-%dT%H:%M:%S.%L", `"2023-11-14T22:13:20.123"`, milli},
		{"%Y-%m-%d %H:%M:%S,%L", `"2023-11-14 22:13:20,123"`, milli},
		{"%Y-%m-%dT%H:%M:%S.%L%z", `"2023-11-14T22:13:20.123456789Z"`, nano},
		{"%Y-%m-%dT%H:%M:%S.%L%z", `"2023-11-14T23:13:20.123+01:00"`, milli},
		{"%d.%m.%Y %T.%L", `"14.11.2023 22:13:20.123456789"`, nano},
		{"%a %b %d %H:%M:%S %Y", `"Tue Nov 14 22:13:20 2023"`, whole},
		{"%m/%d/%y %I:%M:%S %p", `"11/14/23 10:13:20 PM"`, whole},
		{"%F %T %Z", `"2023-11-14 22:13:20 UTC"`, whole},
		{"%Y%m%d%H%M%S", `20231114221320`, whole},
		{"%F %T %Z", `"2023-11-15 00:13:20 CEST"`, whole},
		{"%F %T %z", `"2023-11-14 22:13:20 GMT"`, whole},
		{"%F %T %z", `"2023-11-14 23:13:20 GMT+1"`, whole},
		{"%Y-%m-%dT%H:%M:%S.%L", `"2023-11-14T22:13:20.123Z"`, milli},
		{"%FT%T.%3N%:z", `"2023-11-14T23:13:20.123+01:00"`, milli},
		{"%Y %j %T", `"2023 318 22:13:20"`, whole},
		{"%T", `"22:00:00"`, "2026-12-31T22:00:00Z"},
		{"", `"2023-11-14 23:13:20 CET"`, whole},
		{" in Europe/Berlin", `"2023-11-14 23:13:20"`, whole},
		{" in Europe/Berlin", `"2023-07-14 00:00:00"`, "2023-07-13T22:00:00Z"},
		{" in Europe/Berlin", `"2023-11-14T22:13:20Z"`, whole},
		{" in Europe/Berlin", `1700000000`, whole},
		{"%F %T in -05:00", `"2023-11-14 17:13:20"`, whole},
		{"%F %T in +0530", `"2023-11-15 03:43:20"`, whole},
		{"%F %T in UTC+2", `"2023-11-15 00:13:20"`, whole},
		{"%F %T in cest", `"2023-11-15 00:13:20"`, whole},
		{"%F %T %z in +09", `"2023-11-14 23:13:20 +0100"`, whole},
		{"%FT%T.%L in +09", `"2023-11-14T22:13:20.123Z"`, milli},
		{"%FT%TZ in +09", `"2023-11-14T22:13:20Z"`, whole},
		{"%F %T %Z in Asia/Shanghai", `"2023-11-15 06:13:20 CST"`, whole},
		{"%F %T %Z in Europe/London", `"2023-07-14 01:00:00 BST"`, "2023-07-14T00:00:00Z"},
		{"%s in +09", `1700000000`, whole},
		{"%s", `1700000000`, whole},
		{"%s.%L", `"1700000000.123"`, milli},
		{"%b %d %H:%M:%S", `"Dec 31 22:00:00"`, "2026-12-31T22:00:00Z"},
		{"%b %d %H:%M:%S", `"Jan  1 00:00:05"`, "2027-01-01T00:00:05Z"},
		{"%b %e %H:%M:%S", `"Jan  1 00:00:05"`, "2027-01-01T00:00:05Z"},
		{"%b %d %H:%M:%S", `"Feb 29 12:00:00"`, "2024-02-29T12:00:00Z"},
		{"%a %b %d %T", `"Thu Dec 31 22:00:00"`, "2026-12-31T22:00:00Z"},
	} {
		at, invalid := readerOf(t, c.format, c.value)()
		if got := time.Unix(0, at).UTC().Format(time.RFC3339Nano); got != c.want || invalid != nil {
			t.Errorf("%s as %q is %s (%v), want %s", c.value, c.format, got, invalid, c.want)
		}
	}
}

func TestABadTimeGivesTheTimestampAndAnError(t *testing.T) {
	for _, c := range []struct{ format, value, code string }{
		{"", `null`, "missing_time"},
		{"", `"yesterday"`, "unreadable_time"},
		{"", `"2023-11-14"`, "unreadable_time"},
		{"", `"2023-02-30T00:00:00Z"`, "unreadable_time"},
		{"", `"2023-11-14 22:13:20 XYZ"`, "unreadable_time"},
		{"", `"9999-01-01T00:00:00Z"`, "unreadable_time"},
		{"", `"2023-11-14 22:13:20 +0000 UTC and more"`, "unreadable_time"},
		{"", `"Jan  1 00:00:05."`, "unreadable_time"},
		{"", `-1`, "unreadable_time"},
		{"", `1e300`, "unreadable_time"},
		{"", `[1]`, "unreadable_time"},
		{"%F %T %Z", `"2023-11-14 22:13:20 BST"`, "unreadable_time"},
		{"%d/%b/%Y", `""`, "unreadable_time"},
	} {
		if at, invalid := readerOf(t, c.format, c.value)(); at != 1e9 || invalid == nil || invalid.Code != c.code {
			t.Errorf("%s as %q is %d (%v), want the timestamp and %s", c.value, c.format, at, invalid, c.code)
		}
	}
}

func TestWrongFormatsAreRefused(t *testing.T) {
	for _, source := range []string{"yyyy-MM-dd", "2006-01-02", "%Y-%Q", "%Y %", "%%"} {
		if _, err := eventtime.ParseFormat(source); err == nil {
			t.Errorf("%q is accepted", source)
		}
	}
}

func TestWrongZonesAreRefused(t *testing.T) {
	for _, source := range []string{"Berlin", "XYZ", "+25:00", "2", "+02:00 x", "../etc/passwd"} {
		if _, err := eventtime.ParseZone(source); err == nil {
			t.Errorf("%q is accepted", source)
		}
	}
}

func TestUsualTimesAllocateNothing(t *testing.T) {
	for value, format := range map[string]string{
		`"2023-11-14T22:13:20.123Z"`: "", `"2023-11-14 22:13:20+05:30"`: "", `1700000000123`: "", `"-"`: "",
		`"14/Nov/2023:23:13:20 +0100"`: "%d/%b/%Y:%H:%M:%S %z", `"Nov 14 23:13:20 CET"`: "%b %d %T %Z in Europe/Berlin",
	} {
		read := readerOf(t, format, value)
		if allocations := testing.AllocsPerRun(5, func() { read() }); allocations > 0 {
			t.Errorf("%s: %v allocations", value, allocations)
		}
	}
}
