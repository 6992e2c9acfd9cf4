package configtest

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
	"weir/pkg/tap"
)

// run is a Fluent Bit that takes one record at a time, and has done all that follows from it before the next.
type run struct {
	*process
	*pipeline
	sockets map[string]*socket
	// now is the plugins' time, and due when one of them next has work, or never.
	now, due int64
}

const never = 1<<63 - 1

type socket struct {
	net.Conn
	answers *msgp.Reader
}

// begin starts a Fluent Bit at a time. The caller closes the run.
func (f *FluentBit) begin(ctx context.Context, s *Suite, line *pipeline, now int64) (*run, error) {
	p, err := prepare()
	if err != nil {
		return nil, err
	}
	r := &run{process: p, pipeline: line, sockets: map[string]*socket{}, now: now}
	line.config, line.folder = s.config, p.folder
	line.build()
	document, err := s.config.document(line.inputs, line.filters, line.outputs)
	if err = cmp.Or(err, line.cluster.write(p.folder), p.SetTime(now)); err == nil {
		err = p.start(ctx, f, s, document, s.configFolder(), line.plugins)
	}
	if err == nil {
		err = r.settle()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *run) close() {
	r.hangUp()
	r.process.close()
}

func (r *run) hangUp() {
	for _, s := range r.sockets {
		_ = s.Close() // all that it sent was acknowledged
	}
	clear(r.sockets)
}

func (r *run) dial(name string) (*socket, error) {
	for deadline := time.Now().Add(patience); r.sockets[name] == nil; {
		conn, err := net.Dial("unix", r.path(name))
		if err == nil {
			r.sockets[name] = &socket{conn, msgp.NewReader(conn)}
			break
		}
		select {
		case <-r.exited:
			return nil, errors.New("it did not start")
		case <-time.After(5 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			return nil, err
		}
	}
	return r.sockets[name], nil
}

// send gives an input a record by the Forward protocol, whose acknowledgement comes after the filters.
// It reports whether any record has moved through those.
func (r *run) send(input string, tag, entry []byte) (moved bool, err error) {
	s, err := r.dial(input)
	if err == nil {
		message := msgp.AppendBytes(msgp.AppendStringFromBytes(msgp.AppendArrayHeader(nil, 3), tag), entry)
		_, err = s.Write(msgp.AppendMapStrStr(message, map[string]string{"chunk": "1"}))
		err = cmp.Or(err, s.SetDeadline(time.Now().Add(patience)))
	}
	if err == nil {
		err = s.answers.Skip()
	}
	if err != nil {
		return false, r.failure(err)
	}
	return r.collect()
}

func (r *run) collect() (moved bool, err error) {
	events, err := r.Read()
	r.due = never
	for _, e := range events {
		if e.Kind == tap.Due {
			r.due = min(r.due, r.now+min(e.Number, never-r.now))
		} else {
			moved = r.follow(e) || moved
		}
	}
	return moved, err
}

var tick = msgp.AppendMapHeader(record.AppendHeader(nil, 1e9), 0)

// settle ticks until nothing more happens at the present time.
func (r *run) settle() error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if moved, err := r.send(clockInput, []byte(clockInput), tick); err != nil || !moved && r.due > r.now {
			return err
		}
	}
	return r.failure(errors.New("records kept going round; does a rewrite_tag match the tag that it gives?"))
}

// advance lets time pass, and stops wherever a plugin has work. In a long silence the
// steps grow to a thousandth of it, or a stray date would mean years of empty reports.
func (r *run) advance(to int64) error {
	for from := r.now; r.now < to; {
		r.now = min(to, max(r.due, r.now+min(to-r.now, (r.now-from)/1000)))
		if err := r.SetTime(r.now); err != nil || r.now < r.due {
			return err
		}
		if err := r.settle(); err != nil {
			return err
		}
	}
	return nil
}

// feed sends a line, and returns the start of its trail.
func (r *run) feed(l *line) (*sighting, error) {
	entrance := r.entrances[l.from.input]
	entrance.expected = &sighting{Entry: l.Entry}
	first := entrance.expected
	_, err := r.send(socketOf(slices.Index(r.config.inputs, l.from.input)), l.Tag, l.Raw)
	if entrance.expected = nil; err != nil || r.omitted != nil && !r.hasEmitter {
		return first, err // without Weir's steps or an emitter, nothing waits for a tick
	}
	return first, r.settle()
}

// awaitMultiline waits for the lines that such a filter still has. Its timer may miss its first turn.
func (r *run) awaitMultiline() error {
	deadline := time.Now().Add(2*r.multilineFlush + time.Second)
	for slices.ContainsFunc(r.places, func(at *place) bool { return len(at.unjoined()) > 0 }) && time.Now().Before(deadline) {
		time.Sleep(50 * time.Millisecond)
		if err := r.settle(); err != nil {
			return err
		}
	}
	return nil
}
