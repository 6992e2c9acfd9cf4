package flbtest

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator/operatortest"
)

// Client sends chunks to a forward input.
type Client struct {
	t       testing.TB
	conn    net.Conn
	timeout time.Duration
	message []byte
}

// Dial connects to the pipeline's ForwardInput.
func (p *Pipeline) Dial() *Client { return Dial(p.t, p.Port) }

// Dial connects to a forward input on loopback, once it listens.
func Dial(t testing.TB, port int) (c *Client) {
	t.Helper()
	Eventually(t, "the forward input listens", func() bool {
		c, _ = Connect(port)
		return c != nil
	})
	c.t = t
	t.Cleanup(c.Close)
	return c
}

// Connect tries once to connect. Its client is for Write and Try, which return their errors.
func Connect(port int) (*Client, error) {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn, timeout: Patience}, nil
}

// Close closes the connection.
func (c *Client) Close() { _ = c.conn.Close() } // Fluent Bit may have closed it first

// Write sends each chunk as a PackedForward message that asks for no acknowledgement, all in one write.
func (c *Client) Write(tag string, chunks ...[]byte) error { return c.write(tag, noOption, chunks...) }

// The options {}, which Fluent Bit 3.2 cannot do without, and {"chunk":"x"}; and the answer to that.
const (
	noOption  = "\x80"
	askForAck = "\x81\xa5chunk\xa1x"
	ack       = "\x81\xa3ack\xa1x"
)

// Try sends a chunk, and returns nil once it has been through the filters.
func (c *Client) Try(tag string, chunk []byte) error {
	if err := c.write(tag, askForAck, chunk); err != nil {
		return err
	}
	answer := make([]byte, len(ack))
	if _, err := io.ReadFull(c.conn, answer); err != nil {
		return err
	}
	if string(answer) != ack {
		return fmt.Errorf("the answer %q is no ack", answer)
	}
	return nil
}

// Send is Try, and ends the test at an error.
func (c *Client) Send(tag string, chunks ...[]byte) {
	c.t.Helper()
	Must(c.t, c.Try(tag, bytes.Join(chunks, nil)))
}

// SendJSON sends records stamped with the present time.
func (c *Client) SendJSON(tag string, bodies ...string) {
	c.t.Helper()
	c.Send(tag, Chunk(time.Now(), bodies...))
}

func (c *Client) write(tag, option string, chunks ...[]byte) error {
	c.message = c.message[:0]
	for _, chunk := range chunks {
		c.message = msgp.AppendString(msgp.AppendArrayHeader(c.message, 3), tag)
		c.message = append(msgp.AppendBytes(c.message, chunk), option...)
	}
	if err := c.conn.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return err
	}
	_, err := c.conn.Write(c.message)
	return err
}

// Chunk returns entries with the given time and JSON bodies.
func Chunk(at time.Time, bodies ...string) []byte {
	return operatortest.Chunk(at.Sub(operatortest.Epoch), bodies...)
}
