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
	// Send returns nil only once the whole chunk has been taken. After an
	// error, the same chunk is sent again.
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

// Open returns the target's sink. A file must open now; a receiver may come later.
func (t Target) Open(timeout time.Duration) (Sink, error) {
	switch t.Network {
	case "stdout":
		return newStdout()
	case "file":
		return newFile(t.Address)
	}
	return newForward(t, timeout), nil
}
