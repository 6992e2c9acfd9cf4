package flbtest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Limits is what a Collector can bear. Zero is no limit.
type Limits struct {
	// Body is the size above which it answers 413.
	Body int
	// Requests is how many it serves at once. It answers 429 to more.
	Requests int64
	// Bandwidth is the bytes in a second, for all requests together.
	Bandwidth int
	// Latency is how long each request takes at least.
	Latency time.Duration
}

// Collector is an HTTP server for Fluent Bit's http output. It can be made to fail, as an output that is down.
type Collector struct {
	Down    atomic.Bool
	Refused atomic.Int64

	limits       Limits
	take, refuse func(tag string, chunk []byte)
	port         int
	requests     atomic.Int64
	link, calls  sync.Mutex
}

// NewCollector starts a server that gives each chunk to take, one at a time.
func NewCollector(t testing.TB, take func(tag string, chunk []byte)) *Collector {
	return NewLimitedCollector(t, Limits{}, take, func(string, []byte) {})
}

// NewLimitedCollector is NewCollector with limits. It shows refuse the chunks that it does not take.
func NewLimitedCollector(t testing.TB, limits Limits, take, refuse func(tag string, chunk []byte)) *Collector {
	c := &Collector{limits: limits, take: take, refuse: refuse}
	server := httptest.NewServer(http.HandlerFunc(c.serve))
	t.Cleanup(server.Close)
	c.port = server.Listener.Addr().(*net.TCPAddr).Port
	return c
}

func (c *Collector) serve(w http.ResponseWriter, r *http.Request) {
	chunk, status := c.receive(r)
	c.calls.Lock()
	defer c.calls.Unlock()
	if status == http.StatusOK {
		c.take(r.Header.Get("Tag"), chunk)
	} else {
		c.refuse(r.Header.Get("Tag"), chunk)
		c.Refused.Add(1)
	}
	w.WriteHeader(status)
}

func (c *Collector) receive(r *http.Request) (chunk []byte, status int) {
	atOnce := c.requests.Add(1)
	defer c.requests.Add(-1)
	chunk, err := io.ReadAll(r.Body)
	switch {
	case err != nil:
		return nil, http.StatusBadRequest
	case c.Down.Load():
		return chunk, http.StatusServiceUnavailable
	case c.limits.Body > 0 && len(chunk) > c.limits.Body:
		return chunk, http.StatusRequestEntityTooLarge
	case c.limits.Requests > 0 && atOnce > c.limits.Requests:
		return chunk, http.StatusTooManyRequests
	}
	time.Sleep(c.limits.Latency)
	if c.limits.Bandwidth > 0 {
		c.link.Lock()
		defer c.link.Unlock()
		select {
		case <-time.After(time.Second * time.Duration(len(chunk)) / time.Duration(c.limits.Bandwidth)):
		case <-r.Context().Done(): // on a real link, the rest of the body would not have left the sender
			return nil, http.StatusRequestTimeout
		}
	}
	return chunk, http.StatusOK
}

// Port returns the loopback port on which the collector listens.
func (c *Collector) Port() int { return c.port }

// QuickRetries is lines for [SERVICE] that keep a retry from waiting long.
const QuickRetries = "scheduler.base 1\nscheduler.cap 2\n"

// Options returns the output that sends every tag to the collector, with Fluent Bit's default of one retry.
func (c *Collector) Options() Options {
	return Plugin("http", "match *", "host 127.0.0.1", fmt.Sprint("port ", c.port), "format msgpack", "header_tag Tag")
}

// Output returns that as an [OUTPUT] that never gives up.
func (c *Collector) Output() string {
	return Output("http", c.Options().With("retry_limit no_limits")[1:]...)
}
