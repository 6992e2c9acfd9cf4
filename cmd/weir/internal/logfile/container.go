package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
)

var errNotContainer = map[Format]error{
	CRI:    errors.New("not a CRI line, which is TIME stdout|stderr F|P TEXT"),
	Docker: errors.New(`not a line of Docker's, which is {"log":TEXT,"stream":…,"time":…}`),
}

// part is a line of a container runtime, which splits a long line into several.
type part struct {
	body        record.Value
	stream, log []byte
	at          int64
	isLast      bool
}

// ContainerFormat returns the format of a container runtime's line, or "".
func ContainerFormat(line []byte) Format {
	r := &reader{Layout: new(Layout)}
	if _, fits := r.parseCRI(line); fits {
		return CRI
	}
	if p, fits := r.parseDocker(line); fits && p.stream != nil && p.at != 0 {
		return Docker
	}
	return ""
}

// parseCRI reads a line as containerd and CRI-O write it.
func (r *reader) parseCRI(line []byte) (p part, fits bool) {
	space := []byte(" ")
	stamp, line, _ := bytes.Cut(line, space)
	stream, line, _ := bytes.Cut(line, space)
	flag, log, isWhole := bytes.Cut(line, space)
	if !isWhole && len(r.Containers) > 0 { // an editor has trimmed an empty line, which Fluent Bit then does not know
		return p, false
	}
	if string(stream) != "stdout" && string(stream) != "stderr" || string(flag) != "F" && string(flag) != "P" {
		return p, false
	}
	at, fits := parseStamp(stamp)
	body := msgp.AppendMapHeader(record.Reuse(r.body), 4)
	body = msgp.AppendStringFromBytes(msgp.AppendString(body, "time"), stamp)
	body = msgp.AppendStringFromBytes(msgp.AppendString(body, "stream"), stream)
	body = msgp.AppendStringFromBytes(msgp.AppendString(body, "_p"), flag)
	r.body = msgp.AppendStringFromBytes(msgp.AppendString(body, "log"), log)
	return part{r.body, stream, log, at, flag[0] == 'F'}, fits
}

// parseDocker reads a line of Docker's json-file driver. Its log keeps the line end.
func (r *reader) parseDocker(line []byte) (p part, fits bool) {
	r.room = record.Reuse(r.room)
	object := ParseObject(line, &r.room)
	if object == nil {
		return p, false
	}
	r.body = msgp.AppendMapHeader(record.Reuse(r.body), MapSize(object))
	for key, value := range object.Pairs() {
		r.body = AppendCompact(AppendCompact(r.body, key), value)
		name, _ := key.Text()
		switch text, isText := value.Text(); string(name) {
		case "log":
			p.log, fits = text, isText
		case "stream":
			p.stream = text
		case "time":
			p.at, _ = parseStamp(text)
		}
	}
	p.body, p.isLast = r.body, bytes.HasSuffix(p.log, []byte("\n"))
	return p, fits
}

func parseStamp(text []byte) (int64, bool) {
	at, err := time.Parse(time.RFC3339Nano, record.View(text))
	if err != nil || at.Unix() < 0 {
		return 0, err == nil
	}
	return max(0, at.UnixNano()), true
}

// readContainer makes the records of Fluent Bit's multiline parsers cri and docker. The parts
// of a line are joined, with the first one's other fields. With keepsOthers, any other line stays text.
func (r *reader) readContainer(text *bufio.Reader, formats []Format, keepsOthers bool) error {
	var open []part // at most one for each stream
	closeAll := func() {
		for _, unfinished := range open {
			r.addJoined(unfinished)
		}
		open = nil
	}
	defer closeAll()
	others, lines := 0, 0
	err := r.readLines(text, formats[0], func(line []byte) (err error) {
		lines++
		p, fits := r.parsePart(line, formats)
		i := slices.IndexFunc(open, func(first part) bool { return bytes.Equal(first.stream, p.stream) })
		switch {
		case !fits && !keepsOthers:
			return errNotContainer[formats[0]]
		case !fits:
			if closeAll(); len(line) > 0 {
				others++
				r.body = msgp.AppendStringFromBytes(msgp.AppendString(msgp.AppendMapHeader(record.Reuse(r.body), 1), "log"), line)
				r.add(r.body, 0)
			}
			return nil
		case i < 0 && (p.isLast || len(open) == mostStreams):
			r.add(p.body, p.at)
			return nil
		case i < 0:
			open = append(open, part{body: bytes.Clone(p.body), stream: bytes.Clone(p.stream), log: bytes.Clone(p.log), at: p.at})
			return nil
		case len(open[i].log)+len(p.log) > LongestRecord:
			err = errLongRecord
		default:
			open[i].log = append(open[i].log, p.log...)
		}
		if p.isLast {
			r.addJoined(open[i])
			open = slices.Delete(open, i, i+1)
		}
		return err
	})
	r.noteUnfit(others, lines)
	return err
}

// mostStreams leaves room for more than stdout and stderr, since JSON can name any.
const mostStreams = 8

func (r *reader) parsePart(line []byte, formats []Format) (part, bool) {
	switch isJSON := isObject(line); {
	case isJSON && slices.Contains(formats, Docker):
		return r.parseDocker(line)
	case !isJSON && slices.Contains(formats, CRI):
		return r.parseCRI(line)
	}
	return part{}, false
}

func (r *reader) addJoined(p part) {
	r.body = msgp.AppendMapHeader(record.Reuse(r.body), MapSize(p.body))
	for key, value := range p.body.Pairs() {
		if r.body = append(r.body, key...); key.Is("log") {
			r.body = msgp.AppendStringFromBytes(r.body, p.log)
		} else {
			r.body = append(r.body, value...)
		}
	}
	r.add(r.body, p.at)
}
