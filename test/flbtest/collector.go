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
)

// Collector is an HTTP server for Fluent Bit's http output. It can be made to fail, as an output that is down.
type Collector struct {
	Down    atomic.Bool
	Refused atomic.Int64
	port    int
}

// NewCollector starts a server that gives each chunk to take, one at a time.
func NewCollector(t testing.TB, take func(tag string, chunk []byte)) *Collector {
	c := new(Collector)
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chunk, err := io.ReadAll(r.Body)
		if err != nil || c.Down.Load() {
			c.Refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		take(r.Header.Get("Tag"), chunk)
	}))
	t.Cleanup(server.Close)
	c.port = server.Listener.Addr().(*net.TCPAddr).Port
	return c
}

// Port returns the loopback port on which the collector listens.
func (c *Collector) Port() int { return c.port }

// QuickRetries is lines for [SERVICE] that keep a retry from waiting long.
const QuickRetries = "scheduler.base 1\nscheduler.cap 2\n"

// Output returns the [OUTPUT] that sends every tag to the collector, and never gives up.
func (c *Collector) Output() string {
	return Output("http", "host 127.0.0.1", fmt.Sprint("port ", c.port), "format msgpack", "header_tag Tag", "retry_limit no_limits")
}
