package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
	. "weir/test/flbtest"
)

// The records are numbered from 0. They are the lines of requests, of which many are open at a time.
const (
	openRequests = 40
	requestLines = 5
	requestRound = openRequests * requestLines
	// copyEvery is the share of the records that window_copy copies.
	copyEvery = 100
)

// Large records fill buffers at little cost.
var bulk = strings.Repeat("x", 2000)

func lastLineOfRequest(n int) int {
	return n/requestRound*requestRound + requestRound - openRequests + n%openRequests
}

func requestAndStep(n int) (request, step string) {
	last := lastLineOfRequest(n)
	if n == last {
		return fmt.Sprint("r", last), "last"
	}
	return fmt.Sprint("r", last), "work"
}

// appendRecords appends the records from first to before end, in a format that takes n, request, step and text.
func appendRecords(dst []byte, format, separator string, first, end int) []byte {
	for n := first; n < end; n++ {
		request, step := requestAndStep(n)
		dst = fmt.Appendf(dst, format, n, request, step, bulk)
		if n < end-1 {
			dst = append(dst, separator...)
		}
	}
	return dst
}

const (
	jsonRecord = `{"n":%d,"request":"%s","step":"%s","text":"%s"}`
	otlpRecord = `{"body":{"kvlistValue":{"values":[{"key":"n","value":{"intValue":"%d"}},{"key":"request","value":{"stringValue":"%s"}},` +
		`{"key":"step","value":{"stringValue":"%s"}},{"key":"text","value":{"stringValue":"%s"}}]}}}`
)

// batchSender hands records to an input as a usual client does. After an error it is given the same ones again.
type batchSender interface {
	send(ctx context.Context, first, end int) error
	close()
}

// sendAll sends on a fixed schedule, and catches up after a delay.
func sendAll(ctx context.Context, to batchSender, records int, over time.Duration) {
	const batches = 100
	defer to.close()
	start := time.Now()
	for batch := 0; batch < batches && ctx.Err() == nil; {
		time.Sleep(time.Until(start.Add(over * time.Duration(batch) / batches)))
		if to.send(ctx, records*batch/batches, records*(batch+1)/batches) == nil {
			batch++
		} else {
			time.Sleep(100 * time.Millisecond)
		}
	}
}

type fileSender struct{ path string }

func newFileSender(folder string, _ int) batchSender {
	return fileSender{filepath.Join(folder, "in.log")}
}

func (s fileSender) send(_ context.Context, first, end int) error {
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(append(appendRecords(nil, jsonRecord, "\n", first, end), '\n'))
	return errors.Join(err, file.Close())
}

func (fileSender) close() {}

type forwardSender struct {
	port   int
	client *Client
}

func newForwardSender(_ string, port int) batchSender { return &forwardSender{port: port} }

func (s *forwardSender) send(ctx context.Context, first, end int) (err error) {
	if s.client == nil {
		s.client, err = Connect(s.port)
		if err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, s.client.Close)()
	var chunk []byte
	for n := first; n < end; n++ {
		request, step := requestAndStep(n)
		chunk = msgp.AppendMapHeader(record.AppendHeader(chunk, time.Now().UnixNano()), 4)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "n"), n)
		for _, text := range []string{"request", request, "step", step, "text", bulk} {
			chunk = msgp.AppendString(chunk, text)
		}
	}
	err = s.client.Try("app", chunk)
	if err != nil {
		s.close()
	}
	return err
}

func (s *forwardSender) close() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}

// lineSender gets no acknowledgement. What it wrote before it learnt of a closed connection is gone.
type lineSender struct {
	port   int
	format string
	conn   net.Conn
}

func newTCPSender(_ string, port int) batchSender { return &lineSender{port: port, format: jsonRecord} }

func newSyslogSender(_ string, port int) batchSender {
	return &lineSender{port: port, format: "<14>%d %s %s %s"}
}

func (s *lineSender) send(ctx context.Context, first, end int) (err error) {
	if s.conn == nil {
		s.conn, err = net.DialTimeout("tcp", fmt.Sprint("127.0.0.1:", s.port), 200*time.Millisecond)
		if err != nil {
			return err
		}
	}
	conn := s.conn
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = conn.Write(append(appendRecords(nil, s.format, "\n", first, end), '\n'))
	if err != nil {
		s.close()
	}
	return err
}

func (s *lineSender) close() {
	if s.conn != nil {
		_ = s.conn.Close() // Fluent Bit may have closed it first
		s.conn = nil
	}
}

type httpSender struct {
	client                  http.Client
	url, open, format, shut string
}

func newHTTPSender(_ string, port int) batchSender {
	return &httpSender{http.Client{Transport: new(http.Transport)}, fmt.Sprintf("http://127.0.0.1:%d/app", port), "[", jsonRecord, "]"}
}

func newOTLPSender(_ string, port int) batchSender {
	const open = `{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},` +
		`"scopeLogs":[{"scope":{"name":"matrix"},"logRecords":[`
	return &httpSender{http.Client{Transport: new(http.Transport)}, fmt.Sprintf("http://127.0.0.1:%d/v1/logs", port), open, otlpRecord, "]}]}]}"}
}

func (s *httpSender) send(ctx context.Context, first, end int) error {
	body := append(appendRecords([]byte(s.open), s.format, ",", first, end), s.shut...)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // the status says it all
	if response.StatusCode/100 != 2 {
		return errors.New(response.Status)
	}
	return nil
}

func (s *httpSender) close() { s.client.CloseIdleConnections() }
