package sink_test

import (
	"encoding/base64"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record/recordtest"
	"weir/pkg/sink"
)

// message is a request in the PackedForward mode of the Forward protocol, version 1.
type message struct {
	tag, entries, chunk string
	size                int64
	connection          int
	// probe is set for a request in the Forward mode that has no entries.
	probe   bool
	padding int
}

func readMessage(r *msgp.Reader) (m message, err error) {
	if parts, err := r.ReadArrayHeader(); err != nil || parts != 3 {
		return m, errors.Join(err, errors.New("not [tag, entries, option]"))
	}
	tag, tagErr := r.ReadString()
	value, entriesErr := r.ReadIntf()
	entries, _ := value.([]byte)
	list, isList := value.([]any)
	option := map[string]any{}
	err = errors.Join(tagErr, entriesErr, r.ReadMapStrIntf(option))
	m.tag, m.entries = tag, string(entries)
	m.chunk, _ = option["chunk"].(string)
	m.size, _ = option["size"].(int64)
	padding, _ := option["padding"].([]byte)
	m.probe, m.padding = isList && len(list) == 0, len(padding)
	return m, err
}

// An answer is what the receiver does with a message. It reports whether the connection stays open.
type answer func(conn net.Conn, chunk string) bool

func ack(conn net.Conn, chunk string) bool {
	_, err := conn.Write(msgp.AppendString([]byte("\x81\xa3ack"), chunk))
	return err == nil
}

func ackAndHangUp(conn net.Conn, chunk string) bool {
	ack(conn, chunk)
	return false
}

func wrongAck(conn net.Conn, _ string) bool { return ack(conn, "another") }
func silence(net.Conn, string) bool         { return true }
func hangUp(net.Conn, string) bool          { return false }

func notForward(conn net.Conn, _ string) bool {
	_, err := conn.Write([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
	return err == nil
}

// receive listens, and gives each message the next answer.
func receive(t *testing.T, network, address string, answers ...answer) (sink.Target, <-chan message) {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	messages := make(chan message, len(answers))
	go func() {
		defer close(messages)
		for connection := 1; len(answers) > 0; connection++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			for reader, open := msgp.NewReader(conn), true; open; {
				m, err := readMessage(reader)
				open = err == nil && len(answers) > 0
				if open {
					m.connection = connection
					messages <- m
					open, answers = answers[0](conn, m.chunk), answers[1:]
				}
			}
			_ = conn.Close()
		}
	}()
	return sink.Target{Network: network, Address: listener.Addr().String()}, messages
}

const (
	loopback = "127.0.0.1:0"
	patient  = 10 * time.Second
	// eventTime is recordtest.Header's time, as the protocol's extension of type 0.
	eventTime = "\xd7\x00\x00\x00\x00\x01\x00\x00\x00\x00"
)

func TestForwardSendsPackedEntriesOnOneConnection(t *testing.T) {
	body := recordtest.Pack(`{"id":9007199254740993}`)
	plain, withMetadata := "\x92"+eventTime+body, "\x92\x92"+eventTime+"\x81\xa1m\x01"+body
	group := recordtest.GroupStart(`{"r":1}`)
	cases := []struct {
		chunk, want string
		size        int64
	}{
		{recordtest.Header + body + "\x92\x07" + body, plain + "\x92\x07" + body, 2},
		{withMetadata, withMetadata, 1},
		{group + withMetadata + recordtest.GroupEnd, group + withMetadata + recordtest.GroupEnd, 1},
		{recordtest.Header + body + recordtest.Header + body[:3], plain, 1},
	}
	for network, address := range map[string]string{"tcp": loopback, "unix": filepath.Join(t.TempDir(), "s")} {
		target, messages := receive(t, network, address, ack, ack, ack, ack)
		forward, ids := open(t, target, patient), map[string]bool{}
		for _, c := range cases {
			must(t, forward.Send([]byte("app"), []byte(c.chunk)))
			got := <-messages
			if want := (message{tag: "app", entries: c.want, chunk: got.chunk, size: c.size, connection: 1}); got != want {
				t.Errorf("%s: got %#v, want %#v", network, got, want)
			}
			if id, err := base64.StdEncoding.DecodeString(got.chunk); err != nil || len(id) != 16 || ids[got.chunk] {
				t.Errorf("%s: %q is not a new id of 128 bits", network, got.chunk)
			}
			ids[got.chunk] = true
		}
	}
}

func TestForwardFailsWithoutItsAckAndThenReconnects(t *testing.T) {
	for name, bad := range map[string]answer{"a wrong ack": wrongAck, "a hang-up": hangUp, "another protocol": notForward} {
		target, messages := receive(t, "tcp", loopback, bad, bad, ack)
		forward := open(t, target, patient)
		if err := send(forward, `{"n":1}`); err == nil || !strings.Contains(err.Error(), target.Address+" did not acknowledge") {
			t.Errorf("%s: got %v", name, err)
		}
		must(t, send(forward, `{"n":1}`))
		if first, probe, second := <-messages, <-messages, <-messages; !probe.probe || second.entries != first.entries || second.connection != 3 {
			t.Errorf("%s: got %#v, then %#v", name, first, second)
		}
	}
}

func TestForwardWithoutMetadataSendsOnlyPlainEntries(t *testing.T) {
	body := recordtest.Pack(`{"n":1}`)
	plain, withMetadata := "\x92"+eventTime+body, "\x92\x92"+eventTime+"\x81\xa1m\x01"+body
	target, messages := receive(t, "tcp", loopback, ack)
	options := newLog(t).options(t.TempDir(), patient)
	options.Metadata = false
	forward, err := target.Open(options)
	must(t, err)
	must(t, forward.Send([]byte("app"), []byte(withMetadata+recordtest.GroupStart(`{"r":1}`)+withMetadata+recordtest.GroupEnd+plain)))
	must(t, forward.Close())
	if got := <-messages; got.entries != plain+plain+plain || got.size != 3 {
		t.Errorf("got %#v", got)
	}
}

func TestForwardTimesOutAndDoesNotRepeatByItself(t *testing.T) {
	target, messages := receive(t, "tcp", loopback, ack, silence, ack, ack)
	forward := open(t, target, 500*time.Millisecond)
	must(t, send(forward, `{"n":1}`))
	if err := send(forward, `{"n":2}`); !errors.Is(err, os.ErrDeadlineExceeded) || len(messages) != 2 {
		t.Errorf("got %v, after %d messages", err, len(messages))
	}
	must(t, send(forward, `{"n":2}`))
}

func TestForwardReopensAConnectionThatWasClosedWhileIdle(t *testing.T) {
	target, messages := receive(t, "tcp", loopback, ackAndHangUp, ack, ack)
	forward := open(t, target, patient)
	must(t, send(forward, `{"n":1}`))
	must(t, send(forward, `{"n":2}`))
	if first, _, second := <-messages, <-messages, <-messages; second.entries == first.entries || second.connection != 2 {
		t.Errorf("got %#v, then %#v", first, second)
	}
}

func TestForwardTakesAReceiverThatComesLater(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	forward := open(t, sink.Target{Network: "unix", Address: path}, patient)
	if err := send(forward, `{"n":1}`); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("without a receiver: %v", err)
	}
	receive(t, "unix", path, ack)
	must(t, send(forward, `{"n":1}`))
}
