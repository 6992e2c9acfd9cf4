package analysis

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tinylib/msgp/msgp"

	"weir/cmd/weir/internal/logfile"
	"weir/pkg/record"
)

// knownFormats are tried in this order. None can be taken for another date, as 01/02/03 could.
var knownFormats = []string{
	"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y/%m/%d %H:%M:%S", "%d/%b/%Y:%H:%M:%S", "%d/%b/%Y %H:%M:%S", "%d-%b-%Y %H:%M:%S",
	"%d %b %Y %H:%M:%S", "%a %b %e %H:%M:%S %Y", "%b %e %H:%M:%S", "%m-%d %H:%M:%S", "%m%d %H:%M:%S",
}

// endings may follow the seconds.
var endings = []string{".%L%z", ",%L%z", ".%L %z", "%z", " %z", ".%L", ",%L", ""}

var (
	directive  = regexp.MustCompile(`%.| +|[^% ]+`)
	directives = map[string]string{
		"%Y": `\d{4}`, "%y": `\d\d`, "%m": `[01]\d`, "%d": `[0-3]\d`, "%e": `\d\d?`, "%H": `[0-2]?\d`, "%I": `[01]?\d`, "%M": `[0-5]\d`, "%S": `[0-6]\d`,
		"%b": `[A-Za-z]{3}`, "%a": `[A-Za-z]{3}`, "%B": `[A-Za-z]{3,9}`, "%A": `[A-Za-z]{6,9}`, "%p": `[AaPp][Mm]`, "%L": `\d+`, "%s": `1\d{9}`,
		"%z": `(?:Z|[+-]\d\d:?\d\d)`, "%Z": `[A-Z]{1,5}`,
	}
	shorthands = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%f", "%L", "%N", "%L")
)

// timeWithin is how far into a line its time may start.
const timeWithin = 100

// lineTime finds a time of one format in lines of text.
type lineTime struct {
	format string
	// regex is for Fluent Bit. In finder, group 1 is the same, and group 2 is its part up to the seconds.
	regex  string
	finder *regexp.Regexp
	parse  func(*record.Entry) int64
	entry  record.Entry

	// Most lines have the second of the line before, which is quicker to find than any.
	lastText []byte
	last     int64
}

func newLineTime(format string) (*lineTime, error) {
	t := &lineTime{format: shorthands.Replace(format)}
	seconds := ""
	for _, part := range directive.FindAllString(t.format, -1) {
		regex, known := directives[part]
		switch {
		case part[0] == ' ':
			regex = " +"
		case part[0] != '%':
			regex = regexp.QuoteMeta(part)
		case !known:
			return nil, fmt.Errorf("weir analyze cannot look for %s of --time-format in a line", part)
		}
		if t.regex += regex; part == "%S" || part == "%s" {
			seconds = t.regex
		}
	}
	if seconds == "" {
		seconds = t.regex
	}
	var err error
	if t.parse, err = (logfile.TimeField{Name: "t", Format: t.format, Zone: "local"}).Reader(); err != nil {
		return nil, err
	}
	t.finder, err = regexp.Compile(`(?:^|\D)((` + seconds + `)` + t.regex[len(seconds):] + `)`)
	return t, err
}

// parserRegex keeps the whole line as log, and takes the time out of it.
func (t *lineTime) parserRegex() string {
	return fmt.Sprintf(`^(?<log>(?:.{0,%d}?\D)??(?<time>%s).*)$`, timeWithin, t.regex)
}

// in returns the time in a line to within a second, or 0.
func (t *lineTime) in(line []byte) int64 {
	line = line[:min(len(line), timeWithin+40)]
	if t.last != 0 && bytes.Contains(line, t.lastText) {
		return t.last
	}
	found := t.finder.FindSubmatchIndex(line)
	if found == nil || found[2] > timeWithin+1 {
		return 0
	}
	raw := msgp.AppendString(msgp.AppendMapHeader(logfile.AppendHeader(t.entry.Raw[:0], 0), 1), "t")
	t.entry = record.Entry{Raw: msgp.AppendStringFromBytes(raw, line[found[2]:found[3]]), BodyAt: logfile.HeaderSize}
	t.last, t.lastText = t.parse(&t.entry), append(t.lastText[:0], line[found[4]:found[5]]...)
	return t.last
}

func (t *lineTime) ofRecord(entry *record.Entry) int64 {
	line, _ := entry.Body().Member("log").Text()
	return t.in(line)
}

// isAllOf reports whether each text is a time, and nothing else.
func (t *lineTime) isAllOf(texts [][]byte) bool {
	return !slices.ContainsFunc(texts, func(text []byte) bool {
		found := t.finder.FindSubmatch(text)
		return found == nil || len(found[1]) != len(text)
	})
}

func hasYear(format string) bool {
	return strings.Contains(format, "%Y") || strings.Contains(format, "%y") || strings.Contains(format, "%s")
}

func hasZone(format string) bool {
	return strings.Contains(strings.ToLower(format), "%z") || strings.Contains(format, "%s")
}

// timeFinder tells the format of the times in some lines.
type timeFinder struct {
	// given is that of --time-format, or nil.
	given *lineTime
	known map[string]*lineTime
}

func (f *timeFinder) of(format string) *lineTime {
	if f.known[format] == nil {
		f.known[format], _ = newLineTime(format) // each of the known ones is right
	}
	return f.known[format]
}

// fit is how a format does on some lines. It is tried on no more of them than a question needs.
type fit struct {
	*lineTime
	untried [][]byte
	misses  int
}

// missesAtMost reports whether no more of the lines than that lack the format.
func (f *fit) missesAtMost(most int) bool {
	for ; len(f.untried) > 0 && f.misses <= most; f.untried = f.untried[1:] {
		if f.last = 0; f.in(f.untried[0]) == 0 {
			f.misses++
		}
	}
	return f.misses <= most
}

// find returns the format that most lines have, or nil. The others may be those of a stack trace.
func (f *timeFinder) find(lines [][]byte) *lineTime {
	const leastShare, nearlyAll = 0.2, 0.98
	allBut := func(found float64) int { return len(lines) - int(math.Ceil(max(found, 1))) }
	mostMisses := allBut(leastShare * float64(len(lines)))
	// best returns the first that is nearly as good as any.
	best := func(formats []string, start string) *lineTime {
		var fits []*fit
		for _, format := range formats {
			fits = append(fits, &fit{lineTime: f.of(start + format), untried: lines})
		}
		first := func(misses int) int {
			return slices.IndexFunc(fits, func(f *fit) bool { return f.missesAtMost(misses) })
		}
		for fewest := range mostMisses + 1 {
			if first(fewest) >= 0 {
				return fits[first(min(mostMisses, allBut(nearlyAll*float64(len(lines)-fewest))))].lineTime
			}
		}
		return nil
	}
	if f.given != nil && (&fit{lineTime: f.given, untried: lines}).missesAtMost(mostMisses) {
		return f.given
	}
	if found := best(knownFormats, ""); found != nil {
		return best(endings, found.format)
	}
	if epoch := (&fit{lineTime: f.of("%s"), untried: lines}); epoch.missesAtMost(allBut(nearlyAll * float64(len(lines)))) { // in fewer lines, it is some other number
		return epoch.lineTime
	}
	return nil
}
