package delivery

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

var stock = flag.Bool("stock", false, "run the same pipelines without Weir")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "10") // the tests mostly wait; the command line still decides
	os.Exit(m.Run())
}

// scene is a pipeline from one input to a collector, and what has become of the records that were sent.
type scene struct {
	*Pipeline
	Config
	t         *testing.T
	flb       *Process
	sender    *Sender
	collector *Collector
	// The numbers below sent have been sent. taken and refused are what the collector did with them.
	sent           int
	taken, refused Ledger
	// words has the name of the variant, and whether the test has asked for each word.
	words map[string]bool
}

// variants runs a test once for each name. Its words say what differs from a plain input with a transaction filter.
func variants(t *testing.T, test func(s *scene), names ...string) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &scene{t: t, Pipeline: New(t), words: map[string]bool{}}
			for word := range strings.FieldsSeq(name) {
				s.words[word] = false
			}
			test(s)
			for word, asked := range s.words {
				if !asked && !t.Failed() {
					t.Errorf("the word %q changed nothing", word)
				}
			}
		})
	}
}

func (s *scene) is(word string) bool {
	_, is := s.words[word]
	if is {
		s.words[word] = true
	}
	return is
}

// needsWeir is for what has no meaning without it.
func (s *scene) needsWeir() {
	if *stock {
		s.t.Skip("SKIPPED: this is about Weir alone")
	}
}

const storagePath = "storage.path buffer"

// connect sets up all but Weir. The output has the default retry_limit.
func (s *scene) connect(input Input, limits Limits, service ...string) {
	s.Service = Options{"flush 0.2", "hot_reload on", "scheduler.base 1", "scheduler.cap 2"}.With(service...)
	if s.is("journal") {
		s.Service = s.Service.With(storagePath)
	}
	s.sender, s.collector = s.Sender(input), NewLimitedCollector(s.t, limits, s.taken.Take, s.refused.Take)
	s.Inputs, s.Outputs = []Options{input.With(fmt.Sprint("threaded ", s.is("threaded")))}, []Options{s.collector.Options()}
}

func (s *scene) retryForEver() { s.Outputs[0] = s.Outputs[0].With("retry_limit no_limits") }

// holding puts in the plugins that the variant names. They hold each request until it has been quiet for patience, and drop nothing.
func (s *scene) holding(patience string, options ...string) {
	transaction := Plugin("transaction", "group_by request", "end_when last", "timeout "+patience).With(options...)
	hold := Plugin("sampling", "interval 1", "hash_key request", "keep last", "hold "+patience).With(options...)
	switch {
	case s.is("hold"):
		s.use(hold)
	case s.is("window"):
		s.use(Plugin("count_window", "key_fields request", "size 1000", "keep_input false", "within "+patience).With(options...))
	case s.is("chain"):
		s.use(hold, transaction)
	default:
		s.use(transaction)
	}
}

// use puts in plugins, as filters or processors. The first writes statistics.
func (s *scene) use(plugins ...Options) {
	s.Filters, s.Processors = nil, nil
	processor := s.is("processor")
	plugins[0] = plugins[0].With("id first", "stats_dir stats")
	for _, plugin := range plugins {
		switch {
		case *stock:
		case processor:
			s.Processors = append(s.Processors, plugin)
		default:
			s.Filters = append(s.Filters, plugin.With("match app*"))
		}
	}
	if s.is("rewrite_tag") {
		s.Filters = append(s.Filters, Plugin("modify", "match app*", "add to out"), Plugin("rewrite_tag", "match app*", "rule $to out out.$TAG false", "emitter_mem_buf_limit 100M"))
	}
}

func (s *scene) start() { s.flb = s.Configure(s.Config).Start() }

// interrupt reloads, kills or stops Fluent Bit, as the variant says.
func (s *scene) interrupt() {
	switch {
	case s.is("reload"):
		s.Configure(s.Config)
		s.flb.Reload()
	case s.is("kill"):
		s.flb.Kill()
	case s.is("stop"):
		s.flb.Stop()
	}
	s.sender.Disconnect()
}

// resume ends an outage, and starts Fluent Bit if it has ended.
func (s *scene) resume() {
	s.collector.Down.Store(false)
	if !s.flb.Running() {
		s.start()
	}
}

// traffic is records that arrive at a steady pace.
type traffic struct {
	records, size int
	// over is the least time that they take. A sender that is held up does not catch up, so a busy machine makes no burst.
	over time.Duration
	// requests and tags are how many the records go round. With no requests, each record has its own.
	requests, tags int
	// ended makes each record the last of its request.
	ended bool
}

func (s *scene) send(load traffic) {
	s.t.Helper()
	batches := min(load.records, max(1, int(load.over/(25*time.Millisecond))))
	first := s.sent
	for batch := range batches {
		var lines []Line
		for ; s.sent < first+load.records*(batch+1)/batches; s.sent++ {
			line := Line{N: s.sent, Request: s.sent, Size: load.size, Last: load.ended}
			if load.requests > 0 {
				line.Request %= load.requests
			}
			if load.tags > 0 {
				line.Tag = fmt.Sprint("app.", s.sent%load.tags)
			}
			lines = append(lines, line)
		}
		Eventually(s.t, "the input takes the records", func() bool {
			lines, _ = s.sender.Send(lines) // it may not listen yet
			return lines == nil
		})
		time.Sleep(load.over / time.Duration(batches))
	}
}

// hand sends records, and waits until Weir has them. Without Weir, they have then arrived.
func (s *scene) hand(load traffic) {
	s.t.Helper()
	s.send(load)
	if *stock {
		s.await("never arrived", s.taken.Missing)
	} else {
		Eventually(s.t, "Weir has the records", func() bool { return s.statistic("IN") >= s.sent })
	}
}

// handBeforeOutage is hand, and then an outage that Weir's results cannot get ahead of.
func (s *scene) handBeforeOutage(load traffic) {
	s.t.Helper()
	s.collector.Down.Store(!*stock)
	s.hand(load)
	s.collector.Down.Store(true)
}

// statistic returns the sum of one of the first plugin's files.
func (s *scene) statistic(name string) (sum int) {
	rows, _ := os.ReadFile(s.Path("stats/first." + name + ".csv")) // it may not be there yet
	for row := range strings.Lines(string(rows)) {
		var second, value int
		if _, err := fmt.Sscanf(row, "%d,%d\n", &second, &value); err == nil {
			sum += value
		}
	}
	return sum
}

// await waits until find has nothing among the records sent, for as long as it finds fewer and fewer.
func (s *scene) await(fault string, find func(end int) Numbers) {
	s.t.Helper()
	left := s.standstill(Patience/2, find)
	if len(left) > 0 {
		s.t.Fatalf("of %d records, %v %s", s.sent, left, fault)
	}
}

// standstill returns what find has once that is nothing, or has stayed the same for quiet, or Fluent Bit has ended.
func (s *scene) standstill(quiet time.Duration, find func(end int) Numbers) (left Numbers) {
	for changed := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		running, before := s.flb.Running(), left
		if left = find(s.sent); !slices.Equal(left, before) {
			changed = time.Now()
		}
		if len(left) == 0 || !running || time.Since(changed) > quiet {
			return left
		}
	}
}

// wantAll requires that every record arrives, and only once unless there was a kill. It ends with a stop.
func (s *scene) wantAll() {
	s.t.Helper()
	s.await("never arrived", s.taken.Missing)
	s.wantNoRepeats()
}

// wantAllCounted is as wantAll, for the reports of CountEach.
func (s *scene) wantAllCounted() {
	s.t.Helper()
	if !*stock {
		s.await("were never counted", s.taken.Uncounted)
	}
	s.wantNoRepeats()
}

func (s *scene) wantNoRepeats() {
	s.t.Helper()
	if s.flb.Running() {
		s.flb.Stop()
	}
	if s.is("kill") {
		return
	}
	if twice := s.taken.Find(s.sent, func(_ int, e Entry) bool { return e.Arrived > 1 || e.Counted > 1 }); len(twice) > 0 {
		s.t.Errorf("%v arrived or were counted twice", twice)
	}
	if _, copies := s.taken.MostCopies(); copies > 1 {
		s.t.Errorf("a report arrived %d times", copies)
	}
}
