// Package sink delivers the output form's results: as JSON Lines, or by the Forward protocol.
package sink

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
)

// Sink takes chunks, one at a time.
type Sink interface {
	// Send returns nil only once the whole chunk has been taken, or is on the
	// disk as dead letters. After an error, the same chunk is sent again.
	Send(tag, chunk []byte) error
	Close() error
}

// Target is where results go.
type Target struct {
	// Network is stdout, file, tcp or unix.
	Network, Address string
}

const defaultForwardPort = "24224"

// ParseTarget reads stdout, file:PATH, forward://HOST:PORT or forward+unix://PATH.
func ParseTarget(text string) (Target, error) {
	scheme, address, _ := strings.Cut(text, ":")
	address = strings.TrimPrefix(address, "//")
	scheme = strings.ToLower(scheme)
	switch {
	case scheme == "stdout" && address == "":
		return Target{Network: "stdout"}, nil
	case scheme == "file" && address != "":
		return Target{"file", address}, nil
	case scheme == "forward+unix" && address != "":
		return Target{"unix", address}, nil
	case scheme == "forward":
		address = strings.TrimSuffix(address, "/")
		if !strings.Contains(address[strings.LastIndexByte(address, ']')+1:], ":") {
			address += ":" + defaultForwardPort
		}
		host, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 && host != "" && !strings.ContainsAny(host, "/@? ") {
			return Target{"tcp", address}, nil
		}
	}
	return Target{}, errors.New("must be stdout, file:PATH, forward://HOST:PORT or forward+unix://PATH")
}

// Options is how a Forward sink behaves. The other sinks take every record, and write no metadata.
type Options struct {
	// Timeout bounds the wait for a connection or an ack.
	Timeout time.Duration
	// Metadata sends the entries' metadata and group markers too.
	Metadata bool
	// Stripped, if it is set, is called when they are left out of a message.
	Stripped func()
	// DeadLetterDir is this sink's own folder for what the receiver refuses. It is made when first needed.
	DeadLetterDir string
	// Problem and Notice take log lines, from any goroutine. kind is constant for a problem.
	Problem func(kind string, detail any)
	Notice  func(message string)
}

// IsForward reports whether the target is a Forward receiver.
func (t Target) IsForward() bool { return t.Network == "tcp" || t.Network == "unix" }

// Open returns the target's sink. A file must open now; a receiver may come later.
func (t Target) Open(options Options) (Sink, error) {
	switch t.Network {
	case "stdout":
		return newStdout()
	case "file":
		return newFile(t.Address)
	}
	return newForward(t, options), nil
}
