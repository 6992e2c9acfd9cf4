package sink

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/tinylib/msgp/msgp"
	"github.com/ugorji/go/codec"

	"weir/pkg/record"
)

// forwardSink sends each chunk as one PackedForward message, and waits for its ack.
type forwardSink struct {
	target  Target
	timeout time.Duration
	conn    net.Conn

	handle  *codec.MsgpackHandle
	reader  *record.Reader
	entries record.Writer
	message []byte
}

type forwardOption struct {
	Chunk string `codec:"chunk"`
	Size  int    `codec:"size"`
}

type forwardAck struct {
	Ack string `codec:"ack"`
}

const (
	// longestAck bounds what is read from a peer that is not a Forward receiver.
	longestAck = 4096
	// usualReceiverLimit is the default Buffer_Max_Size of Fluent Bit's forward input.
	usualReceiverLimit = 6_144_000
)

func newForward(target Target, timeout time.Duration) Sink {
	return &forwardSink{target: target, timeout: timeout, handle: &codec.MsgpackHandle{WriteExt: true}, reader: record.NewReader(nil)}
}

func (s *forwardSink) Send(tag, chunk []byte) error {
	id, err := s.pack(tag, chunk)
	if err != nil {
		return err
	}
	wasOpen := s.conn != nil
	err = s.exchange(id)
	if timeout := net.Error(nil); err != nil && wasOpen && !(errors.As(err, &timeout) && timeout.Timeout()) {
		err = s.exchange(id) // the receiver may only have closed an idle connection
	}
	return err
}

// pack builds [tag, entries, {chunk, size}], and returns the chunk id.
func (s *forwardSink) pack(tag, chunk []byte) (string, error) {
	var id [16]byte
	rand.Read(id[:])
	option := forwardOption{Chunk: base64.StdEncoding.EncodeToString(id[:])}
	s.entries.Trim()
	s.reader.Records(tag, chunk, func(r *record.Record) {
		if r.BodyAt == 0 {
			return // the receiver would refuse the whole message, at every try
		}
		option.Size++
		// Metadata is Fluent Bit's extension, so entries without any go as the protocol has them.
		entry := r.Raw
		if time, metadata := r.Stamp(); metadata != nil && isEmptyMap(metadata) {
			s.message = append(append(msgp.AppendArrayHeader(s.message[:0], 2), time...), r.Body()...)
			entry = s.message
		}
		s.entries.Write(r.Group, entry)
	})
	s.entries.Enter(nil)
	var encoded []byte
	err := codec.NewEncoderBytes(&encoded, s.handle).Encode(option)
	s.message = msgp.AppendStringFromBytes(msgp.AppendArrayHeader(record.Reuse(s.message), 3), tag)
	s.message = append(msgp.AppendBytes(s.message, s.entries.Bytes()), encoded...)
	return option.Chunk, err
}

func isEmptyMap(v record.Value) bool {
	for range v.Pairs() {
		return false
	}
	return true
}

func (s *forwardSink) exchange(id string) (err error) {
	if s.conn == nil {
		s.conn, err = net.DialTimeout(s.target.Network, s.target.Address, s.timeout)
		if err != nil {
			return err
		}
	}
	defer func() {
		if err != nil {
			_ = s.Close() // err says what went wrong
		}
	}()
	if err := s.conn.SetDeadline(time.Now().Add(s.timeout)); err != nil {
		return err
	}
	var ack forwardAck
	_, err = s.conn.Write(s.message)
	if err == nil {
		err = codec.NewDecoder(io.LimitReader(s.conn, longestAck), s.handle).Decode(&ack)
	}
	if err == nil && ack.Ack != id {
		err = errors.New("the answer is not this message's ack")
	}
	if err != nil && len(s.message) > usualReceiverLimit {
		err = fmt.Errorf("%w; a forward input takes so much only with a larger Buffer_Max_Size", err)
	}
	if err != nil {
		return fmt.Errorf("%s did not acknowledge a message of %d bytes: %w", s.target.Address, len(s.message), err)
	}
	return nil
}

func (s *forwardSink) Close() error {
	if s.conn == nil {
		return nil
	}
	conn := s.conn
	s.conn = nil
	return conn.Close()
}
