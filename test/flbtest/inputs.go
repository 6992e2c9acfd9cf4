package flbtest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// CRILine returns a line as a container runtime writes it, without its ending.
func CRILine(at time.Time, stream, text string) string {
	return at.UTC().Format("2006-01-02T15:04:05.000000000Z") + " " + stream + " F " + text
}

// Line is a numbered record that belongs to a request.
type Line struct {
	N, Request int
	// Last is set if it ends its request.
	Last bool
	// Size is the length of its text.
	Size int
	// Tag is app if it is empty. Only the forward and http inputs can be given another.
	Tag string
}

// JSON returns the record.
func (l Line) JSON() string { return l.format(`{"n":%d,"request":"r%d","last":%t,"text":"%s"}`) }

func (l Line) otlp() string {
	return l.format(`{"body":{"kvlistValue":{"values":[{"key":"n","value":{"intValue":"%d"}},{"key":"request","value":{"stringValue":"r%d"}},` +
		`{"key":"last","value":{"boolValue":%t}},{"key":"text","value":{"stringValue":"%s"}}]}}}`)
}

func (l Line) format(layout string) string {
	return fmt.Sprintf(layout, l.N, l.Request, l.Last, strings.Repeat("x", l.Size))
}

func each(lines []Line, format func(Line) string) (texts []string) {
	for _, line := range lines {
		texts = append(texts, format(line))
	}
	return texts
}

// Input is one of Fluent Bit's inputs, and the way in which a usual client gives it records.
type Input struct {
	Options
	// Acknowledges is set if a client can tell what the input did not take. A file waits by itself.
	Acknowledges bool
	send         func(s *Sender, tag string, lines []Line) error
}

// The inputs. Tail reads in.log, which must exist at the start.
var (
	Tail          = Input{Plugin("tail", "tag app", "path in.log", "db tail.db", "db.sync off", "read_from_head true", "parser json"), true, (*Sender).append}
	Forward       = Input{listening("forward"), true, (*Sender).forward}
	TCP           = Input{listening("tcp", "tag app"), false, streaming("tcp")}
	UDP           = Input{listening("udp", "tag app"), false, streaming("udp")}
	Syslog        = Input{listening("syslog", "tag app", "mode tcp", "parser line"), false, streaming("tcp")}
	HTTP          = Input{listening("http"), true, (*Sender).postJSON}
	OpenTelemetry = Input{listening("opentelemetry", "tag app", "tag_from_uri false"), true, (*Sender).postOTLP}
)

// The syslog input cannot use a JSON parser, so it reads a Line with a regular expression.
var parsers = []Options{
	Plugin("json", "format json"),
	Plugin("line", "format regex", `regex ^."n":(?<n>\d+),"request":"(?<request>\w+)","last":(?<last>\w+),"text":"(?<text>x*)`, "types n:integer last:bool"),
}

func listening(name string, options ...string) Options {
	return Plugin(name, options...).With("listen 127.0.0.1", "port ${PORT}")
}

// Sender gives lines to an input. It connects when it needs to, so it lasts over restarts.
type Sender struct {
	// Timeout is how long it waits for an input that does not answer.
	Timeout time.Duration

	pipeline *Pipeline
	input    Input
	conn     net.Conn
	http     http.Client
}

// Sender returns a client for the pipeline's input.
func (p *Pipeline) Sender(input Input) *Sender {
	p.Write("in.log", "")
	s := &Sender{Timeout: Patience, pipeline: p, input: input, http: http.Client{Transport: new(http.Transport)}}
	p.t.Cleanup(s.Disconnect)
	return s
}

// Send tries once, with one message for each run of a tag. It returns the lines that are still to be sent.
func (s *Sender) Send(lines []Line) (rest []Line, err error) {
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, func(l Line) bool { return l.Tag != lines[0].Tag })
		if end < 0 {
			end = len(lines)
		}
		if err := s.input.send(s, cmp.Or(lines[0].Tag, "app"), lines[:end]); err != nil {
			s.Disconnect()
			return lines, err
		}
		lines = lines[end:]
	}
	return nil, nil
}

// Disconnect closes the connection. Without acknowledgements, a write to one that Fluent Bit has closed is lost unseen.
func (s *Sender) Disconnect() {
	s.http.CloseIdleConnections()
	if s.conn != nil {
		_ = s.conn.Close() // Fluent Bit may have closed it first
		s.conn = nil
	}
}

func (s *Sender) address() string { return fmt.Sprint("127.0.0.1:", s.pipeline.Port) }

func (s *Sender) connect(network string) (err error) {
	if s.conn == nil {
		if s.conn, err = net.DialTimeout(network, s.address(), time.Second); err != nil {
			return err
		}
	}
	return s.conn.SetDeadline(time.Now().Add(s.Timeout))
}

func writeLines(to io.Writer, lines []Line) error {
	_, err := io.WriteString(to, strings.Join(each(lines, Line.JSON), "\n")+"\n")
	return err
}

func (s *Sender) append(_ string, lines []Line) error {
	file, err := os.OpenFile(s.pipeline.Path("in.log"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(writeLines(file, lines), file.Close())
}

func streaming(network string) func(*Sender, string, []Line) error {
	return func(s *Sender, _ string, lines []Line) error {
		if err := s.connect(network); err != nil {
			return err
		}
		return writeLines(s.conn, lines)
	}
}

func (s *Sender) forward(tag string, lines []Line) error {
	if err := s.connect("tcp"); err != nil {
		return err
	}
	return (&Client{conn: s.conn, timeout: s.Timeout}).Try(tag, Chunk(time.Now(), each(lines, Line.JSON)...))
}

func (s *Sender) postJSON(tag string, lines []Line) error {
	return s.post(tag, "["+strings.Join(each(lines, Line.JSON), ",")+"]")
}

func (s *Sender) postOTLP(_ string, lines []Line) error {
	return s.post("v1/logs", `{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},`+
		`"scopeLogs":[{"scope":{"name":"test"},"logRecords":[`+strings.Join(each(lines, Line.otlp), ",")+"]}]}]}")
}

func (s *Sender) post(path, body string) error {
	s.http.Timeout = s.Timeout
	response, err := s.http.Post("http://"+s.address()+"/"+path, "application/json", strings.NewReader(body))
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
