package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// form is where a use stands.
type form string

const (
	asFilter    form = "filter"
	asProcessor form = "processor"
	asOutput    form = "output"
	asCommand   form = "command"
)

// service is a Fluent Bit that loads only the plugin that it needs, and has its own metrics on a port.
type service struct {
	*Pipeline
	*Process
	t           testing.TB
	metricsPort int
	flush       time.Duration
	// These are YAML.
	settings, inputs, processors, filters, outputs string
}

func newService(t testing.TB) *service {
	s := &service{Pipeline: New(t), t: t, metricsPort: FreePort(t)}
	// At the rates of a backlog a flush of a second would gather 400 MB, and page faults would drown the rest in noise.
	s.flush = 50 * time.Millisecond
	s.Flags = nil
	// Under a steady load jemalloc reuses its pages. Between turns it would give them back, and that would cost most without a filter.
	const keepPages = "dirty_decay_ms:-1"
	s.Env["MALLOC_CONF"], s.Env["JE_MALLOC_CONF"] = keepPages, keepPages
	s.inputs = item("forward", "listen 127.0.0.1; port ${PORT}; buffer_max_size 64M")
	s.outputs = item("null", "match *")
	return s
}

// item returns a plugin with its options, as an item of a YAML list on one line.
func item(plugin, options string) string {
	text := fmt.Sprintf("{name: %q", plugin)
	for _, property := range (use{options: options}).properties() {
		text += fmt.Sprintf(", %s: %q", property[0], property[1])
	}
	return text + "},"
}

// add puts a use in the pipeline. An output needs the option sink.
func (s *service) add(u use, f form) *service {
	if u.isWeirs() && f == asOutput {
		s.Flags = append(s.Flags, "-e", Built(s.t, "out_"+u.plugin+".so"))
	} else if u.isWeirs() {
		s.Flags = append(s.Flags, "-e", Built(s.t, "flb-filter_"+u.plugin+".so"))
	}
	switch {
	case u.plugin == "":
	case f == asProcessor:
		s.processors += item(u.plugin, u.options)
	case f == asOutput:
		s.outputs = item(u.plugin, u.options+"; match app*")
	default:
		s.filters += item(u.plugin, u.options+"; match app*")
	}
	return s
}

// launch does not wait for the start.
func (s *service) launch() *service {
	if s.processors != "" {
		s.inputs = strings.TrimSuffix(s.inputs, "},") + ", processors: {logs: [" + s.processors + "]}}"
	}
	s.Process = s.YAML(fmt.Sprintf("service: {flush: %v, grace: 1, http_server: on, http_listen: 127.0.0.1, http_port: %d, %s}\n"+
		"pipeline: {inputs: [%s], filters: [%s], outputs: [%s]}\n", s.flush.Seconds(), s.metricsPort, s.settings, s.inputs, s.filters, s.outputs)).Launch()
	return s
}

// page returns what a loopback port serves, or as much of it as came.
func page(port int, path string) []byte {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return text
}

// taken returns how many records the first null output had taken, at most a second ago.
func (s *service) taken() int {
	var metrics struct {
		Output map[string]struct {
			Records int `json:"proc_records"`
		}
	}
	_ = json.Unmarshal(page(s.metricsPort, "/api/v1/metrics"), &metrics) // there are none in the first second
	return metrics.Output["null.0"].Records
}

// anyShare is that of a use which only has to pass something.
const anyShare = -10

// awaitShare fails unless the output takes this share of the records, give or take what chance and timing decide.
func (s *service) awaitShare(name string, share float64, records int) {
	const leeway = 0.02
	var got float64
	defer func() {
		if s.t.Failed() {
			s.t.Logf("%s gave %.3f records for each, want %.3f", name, got, share)
		}
	}()
	Eventually(s.t, "the output has its share of the records", func() bool {
		got = float64(s.taken()) / float64(records)
		return math.Abs(got-share) <= leeway || share < 0 && got > 0
	})
}

var (
	complaint = regexp.MustCompile(`(?m)^.*\[( warn|error)\] \[(filter|output|processor):(numeric_counter|sampling|transaction|count_window).*$`)
	misfit    = regexp.MustCompile(`(?m)^weir_missing_key_records_total\{.*\} [1-9].*$`)
)

// end fails if a plugin has reached a limit, or has not found its fields.
func (s *service) end(name string) {
	statistics := page(s.metricsPort, "/api/v2/metrics/prometheus")
	s.Kill()
	if line := complaint.FindString(s.Log()) + string(misfit.Find(statistics)); line != "" {
		s.t.Errorf("%s: %s", name, line)
	}
}

// entrant sends the load to a service that has been launched. share of it is to come out of last.
func (s *service) entrant(b *testing.B, name string, l *load, last *service, share float64) entrant {
	var send func()
	sent := 0
	return entrant{
		name: name,
		turn: func() func() float64 {
			if send == nil {
				last.AwaitStart()
				s.AwaitStart()
				send = l.sender(b, s.Pipeline)
			}
			before := s.CPU()
			send()
			sent += l.records()
			return func() float64 { return float64(s.CPU()-before) / float64(l.records()) }
		},
		check: func() {
			last.awaitShare(name, share, sent)
			s.end(name)
			last.Kill()
		},
	}
}

// enter starts a Fluent Bit with the use. As an output, it sends its results to another one, which is not measured.
func (u use) enter(b *testing.B, f form, l *load) entrant {
	s := newService(b)
	if l.otlp {
		s.inputs = item("opentelemetry", "listen 127.0.0.1; port ${PORT}; tag app; tag_from_uri off")
	}
	if f != asOutput || u.plugin == "" {
		return s.add(u, f).launch().entrant(b, u.name, l, s, u.kept+u.made)
	}
	receiver := newService(b).launch()
	u.options += fmt.Sprint("; sink forward://127.0.0.1:", receiver.Port)
	return s.add(u, f).launch().entrant(b, u.name, l, receiver, u.made)
}

// raceUses compares uses on one load. What they are all compared with runs again after every few, since its error would be in every ratio.
func raceUses(b *testing.B, starts, turns int, all []use, enter func(use) entrant) costs {
	return race(b, starts, turns, func() (entrants []entrant) {
		for i, u := range all {
			if i%7 == 0 {
				entrants = append(entrants, enter(nothing))
			}
			entrants = append(entrants, enter(u))
		}
		return entrants
	})
}
