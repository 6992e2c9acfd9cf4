package eventtime

import (
	"bytes"
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // Fluent Bit's images need not have the zones
)

// namedZones is the abbreviations that Fluent Bit's parsers know, by their hours east of UTC.
// The single letters are the military zones.
var namedZones = func() map[string]int {
	seconds := map[string]int{}
	for hours, names := range map[float64]string{
		-12: "Y", -11: "X", -10: "HST W", -9: "AKST HADT V", -8: "AKDT PST U", -7: "MST PDT T", -6: "CST MDT S", -5: "CDT EST R",
		-4: "AST CLT EDT Q", -3.5: "NST", -3: "ADT ART BRT CLST P", -2.5: "NDT", -2: "BRST O", -1: "N", 0: "GMT UT UTC WET Z",
		1: "CET WAT WEST A", 2: "CAT CEST EET SAST B", 3: "EAT EEST MSK C", 4: "GST D", 5: "E", 5.5: "IST", 5.75: "NPT", 6: "BDT F",
		7: "ICT WIB G", 8: "AWST MYT SGT WITA H", 9: "JST KST WIT I", 9.5: "ACST", 10: "AEST K", 10.5: "ACDT", 11: "AEDT L",
		12: "NZST M", 13: "NZDT",
	} {
		for name := range strings.FieldsSeq(names) {
			seconds[name] = int(hours * 3600)
		}
	}
	return seconds
}()

const longestZoneName = 5

func namedOffset(name []byte) (seconds int, known bool) {
	var upper [longestZoneName]byte
	for i, letter := range name {
		upper[i] = letter &^ 0x20
	}
	seconds, known = namedZones[string(upper[:len(name)])]
	return seconds, known
}

// ParseZone reads the name of a zone, such as Europe/Berlin or CEST, or an offset such as +02:00.
func ParseZone(text string) (*time.Location, error) {
	if zone, err := time.LoadLocation(text); err == nil {
		return zone, nil
	}
	if strings.EqualFold(text, "local") {
		return time.Local, nil
	}
	r := reading{text: []byte(text)}
	if r.zone() && len(r.text) == 0 && r.resolveName() {
		return time.FixedZone("", r.parts[offset]), nil
	}
	return nil, errors.New("must be the name of a time zone, such as Europe/Berlin with its capitals, or an offset such as +02:00")
}

// zone takes an offset or a name. An offset may follow UTC or GMT.
func (r *reading) zone() bool {
	r.spaces()
	if len(r.text) == 1 && r.text[0] == 'Z' {
		r.text = nil
		r.set(offset, 0)
		return true
	}
	letters := 0
	for letters < len(r.text) && (r.text[letters]|0x20)-'a' < 26 {
		letters++
	}
	if letters == 0 || letters > longestZoneName {
		return r.numericZone()
	}
	r.zoneName, r.text = r.text[:letters], r.text[letters:]
	if seconds, known := namedOffset(r.zoneName); known && seconds == 0 && r.numericZone() {
		r.zoneName = nil
	}
	return true
}

// numericZone takes +2, +02, +0200 or +02:00, or else nothing.
func (r *reading) numericZone() bool {
	text, sign := r.text, 1
	if r.word("-") {
		sign = -1
	} else if !r.word("+") {
		return false
	}
	if !r.number(ignored, 0, 23) {
		r.text = text
		return false
	}
	minutes := 60 * r.parts[ignored]
	if r.word(":") || r.atDigit() {
		if !r.number(ignored, 0, 59) {
			r.text = text
			return false
		}
		minutes += r.parts[ignored]
	}
	r.set(offset, sign*minutes*60)
	return true
}

// goSuffix reports whether the rest of the text is what Go prints after an offset: the zone's name,
// and perhaps the monotonic clock, as in "+0100 CET m=+0.5". The offset decides, so the name need not be known.
func (r *reading) goSuffix() bool {
	rest := reading{text: r.text}
	if !r.has(offset) || !rest.word(" ") || !rest.zone() {
		return false
	}
	return len(rest.text) == 0 || rest.word(" m=")
}

// trailingZone takes a zone that is all that is left of the text, a fraction aside.
func (r *reading) trailingZone() {
	rest := reading{text: bytes.TrimLeft(r.text, ".,0123456789")}
	if rest.zone() && len(rest.text) == 0 && rest.resolveName() {
		r.set(offset, rest.parts[offset])
	}
}

// resolveName turns the zone's name, if it was one, into its offset.
func (r *reading) resolveName() bool {
	if r.zoneName == nil {
		return true
	}
	seconds, known := namedOffset(r.zoneName)
	r.set(offset, seconds)
	return known
}

// inZone returns the time in the zone that was read, or else in local. A name that
// local has for itself is local's, since CST is China's as well as Chicago's.
func (r *reading) inZone(local *time.Location) (time.Time, bool) {
	if !r.has(offset) {
		at := r.in(r.parts[year], local)
		if name, _ := at.Zone(); r.zoneName == nil || bytes.EqualFold(r.zoneName, []byte(name)) {
			return at, true
		}
	}
	known := r.resolveName()
	return r.in(r.parts[year], time.UTC).Add(-time.Duration(r.parts[offset]) * time.Second), known
}
