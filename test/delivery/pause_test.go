package delivery

import (
	"testing"

	. "weir/test/flbtest"
)

// pauseAnotherInput starts Fluent Bit with a second input, which feeds the same filter and is then paused for good.
// The first request of that input stays open. Its records have numbers that the scene does not reach.
func (s *scene) pauseAnotherInput() {
	dead := NewCollector(s.t, nil)
	dead.Down.Store(true)
	s.Inputs = append(s.Inputs, Tail.With("tag app.paused", "mem_buf_limit 100K"))
	s.Outputs = []Options{s.Outputs[0].With("match *app"), dead.Options().With("match *app.paused", "retry_limit no_limits")}
	var lines []Line
	for n := 10_000; n < 10_500; n++ {
		lines = append(lines, Line{N: n, Request: n, Last: n > 10_000, Size: 1000})
	}
	_, err := s.Sender(Tail).Send(lines)
	Must(s.t, err)
	s.start()
	s.awaitPause("tail.1")
}

func (s *scene) awaitPause(input string) {
	Eventually(s.t, input+" is paused", func() bool { return s.flb.Pauses(input).Now })
}

func TestAPausedInputStopsNoOtherInputsTimeouts(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, "grace 1")
		s.holding("500ms")
		s.pauseAnotherInput()
		s.send(traffic{records: 100, requests: 10})
		s.wantAll()
	}, "", "threaded chain", "hold journal")
}

func TestAPausedInputStopsNoOtherInputsReports(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, "grace 1")
		s.use(CountEach.With("clock event", "lateness 500ms", "aggregate tag", "tag counts.$TAG"))
		s.pauseAnotherInput()
		s.send(traffic{records: 100})
		s.wantAllCounted()
	}, "")
}

func TestAPausedInputDoesNotMakeHoldPassEverything(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{}, "grace 1")
		s.use(Plugin("sampling", "interval 1000000", "hash_key request", "keep last", "hold 500ms", "max_keys 1000"))
		s.pauseAnotherInput()
		// Requests that were never dropped would soon be pushed out, and pass undecided.
		for range 3 {
			s.send(traffic{records: 400})
			Eventually(s.t, "the requests that did not fail are dropped", func() bool { return s.statistic("DROPPED") >= s.sent })
		}
		if passed := s.sent - len(s.taken.Missing(s.sent)); passed > 0 {
			s.t.Errorf("%d records passed", passed)
		}
	}, "")
}
