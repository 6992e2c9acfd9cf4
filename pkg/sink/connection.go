package sink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/ugorji/go/codec"
)

// connection exchanges Forward messages for their acks, and connects again after a failure.
type connection struct {
	target  Target
	timeout time.Duration
	conn    net.Conn
}

type forwardAck struct {
	Ack string `codec:"ack"`
}

// longestAck bounds what is read from a peer that is not a Forward receiver.
const longestAck = 4096

func (c *connection) exchange(ctx context.Context, m *message) error {
	if c.conn == nil {
		conn, err := (&net.Dialer{Timeout: c.timeout}).DialContext(ctx, c.target.Network, c.target.Address)
		if err != nil {
			return err
		}
		c.conn = conn
	}
	conn := c.conn
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	err := c.writeAndAwait(m)
	if err != nil {
		_ = c.close() // err says what went wrong
		return fmt.Errorf("%s did not acknowledge a message of %d bytes: %w", c.target.Address, len(m.bytes), err)
	}
	return nil
}

func (c *connection) writeAndAwait(m *message) error {
	if err := c.conn.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return err
	}
	if _, err := c.conn.Write(m.bytes); err != nil {
		return err
	}
	var ack forwardAck
	if err := codec.NewDecoder(io.LimitReader(c.conn, longestAck), msgpack).Decode(&ack); err != nil {
		return err
	}
	if ack.Ack != m.id {
		return errors.New("the answer is not this message's ack")
	}
	return nil
}

// probe sends a message without records, of at least the given size. A receiver that is down or paused does not answer it.
func (c *connection) probe(ctx context.Context, tag []byte, size int) error {
	var m message
	m.packProbe(tag, size)
	return c.exchange(ctx, &m)
}

func (c *connection) close() error {
	if c.conn == nil {
		return nil
	}
	conn := c.conn
	c.conn = nil
	return conn.Close()
}

func isTimeout(err error) bool {
	var netError net.Error
	return errors.As(err, &netError) && netError.Timeout()
}
