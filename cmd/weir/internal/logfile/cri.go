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

var errNotCRI = errors.New("not a CRI line, which is TIME stdout|stderr F|P TEXT")

// criLine is a line as containerd and CRI-O write it.
type criLine struct {
	at                      int64
	time, stream, flag, log []byte
}

func parseCRI(line []byte) (c criLine, err error) {
	space := []byte(" ")
	c.time, line, _ = bytes.Cut(line, space)
	c.stream, line, _ = bytes.Cut(line, space)
	c.flag, c.log, _ = bytes.Cut(line, space)
	if string(c.stream) != "stdout" && string(c.stream) != "stderr" || string(c.flag) != "F" && string(c.flag) != "P" {
		return c, errNotCRI
	}
	at, err := time.Parse(time.RFC3339Nano, record.View(c.time))
	if err != nil {
		return c, errNotCRI
	}
	c.at = at.UnixNano()
	return c, nil
}

// readCRI makes the records of Fluent Bit's multiline parser cri. A runtime splits a long line
// into parts flagged P and a last one flagged F. They are joined, with the first part's other fields.
func (r *Reader) readCRI(text *bufio.Reader) error {
	var open []criLine // at most one for each stream
	err := r.readLines(text, func(line []byte) error {
		part, err := parseCRI(line)
		if err != nil {
			return err
		}
		ends := string(part.flag) == "F"
		i := slices.IndexFunc(open, func(c criLine) bool { return bytes.Equal(c.stream, part.stream) })
		switch {
		case i < 0 && ends:
			r.addCRI(part)
			return nil
		case i < 0:
			part, _ = parseCRI(bytes.Clone(line))
			open = append(open, part)
			return nil
		case len(open[i].log)+len(part.log) > LongestRecord:
			err = errLongRecord
		default:
			open[i].log = append(open[i].log, part.log...)
		}
		if ends {
			r.addCRI(open[i])
			open = slices.Delete(open, i, i+1)
		}
		return err
	})
	for _, unfinished := range open {
		r.addCRI(unfinished)
	}
	return err
}

func (r *Reader) addCRI(c criLine) {
	entry := msgp.AppendMapHeader(record.AppendHeader(r.chunk, c.at), 4)
	entry = msgp.AppendStringFromBytes(msgp.AppendString(entry, "time"), c.time)
	entry = msgp.AppendStringFromBytes(msgp.AppendString(entry, "stream"), c.stream)
	entry = msgp.AppendStringFromBytes(msgp.AppendString(entry, "_p"), c.flag)
	r.chunk = msgp.AppendStringFromBytes(msgp.AppendString(entry, "log"), c.log)
}
