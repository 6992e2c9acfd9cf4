package delivery

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// script drives a log by hand. Each batch gets a chunk of its own.
type script struct {
	*Log
	source  Source
	routes  map[byte]*Route
	flying  []Ticket
	tickets Ticket
	tags    int
	paces   []Pace
}

func newScript() *script {
	s := &script{Log: New(Settings{MaxMemory: 64 << 20, Window: 10 << 20, SeveralRoutes: true}), routes: map[byte]*Route{'a': {}, 'b': {}}}
	s.source.Route = func(tag []byte) *Route { return s.routes[tag[0]] }
	s.Arrive(&s.source, []byte("a"))
	s.Depart(0, 0, 0, false)
	s.pass(time.Minute)
	return s
}

func (s *script) pass(d time.Duration) { s.Observe(s.now+d, 0) }

// burst queues results of a size, each under a tag of its own.
func (s *script) burst(route string, results, size int) {
	for range results {
		s.tags++
		s.Add(&Entry{Tag: fmt.Append(nil, route, s.tags), Raw: make([]byte, size), Held: true})
	}
}

// send returns how many batches may leave.
func (s *script) send() (sent int) {
	s.pass(time.Millisecond)
	s.BeginRound()
	s.paces = nil
	for b := s.Next(Burst); b != nil; b, sent = s.Next(Burst), sent+1 {
		s.tickets++
		s.flying, s.paces = append(s.flying, s.tickets), append(s.paces, b.Pace)
		s.Taken(b, Receipt{Ticket: s.tickets})
	}
	return sent
}

// answer gives an outcome to all that is in flight.
func (s *script) answer(outcome Outcome) {
	s.pass(time.Millisecond)
	for _, ticket := range s.flying {
		s.Advance([]Ack{{ticket, outcome}})
	}
	if outcome&(Delivered|GivenUp) != 0 {
		s.flying = nil
	}
}

// rounds returns how many batches leave before each answer.
func (s *script) rounds(outcomes ...Outcome) string {
	var sent []string
	for _, outcome := range outcomes {
		sent = append(sent, fmt.Sprint(s.send()))
		s.answer(outcome)
	}
	return strings.Join(sent, " ")
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const ok = Delivered

func TestTheWindowOpensWithAcknowledgementsAndHalvesAtARetry(t *testing.T) {
	s := newScript()
	s.burst("a", 1000, 100)
	want(t, "rounds", s.rounds(ok, ok, ok, ok, ok, ok, ok, Retried, ok, ok, ok), "1 2 4 8 16 32 48 48 0 24 24")
	want(t, "asks for a flush", s.WantsFlush(), true)
}

func TestTheWindowKeepsToItsBytesAndToASlowLink(t *testing.T) {
	s := newScript()
	s.Window = 1 << 20
	s.burst("a", 100, 200<<10)
	want(t, "rounds", s.rounds(ok, ok, ok, ok, ok), "1 2 4 5 5")
	for range 8 {
		s.send()
		s.pass(3 * time.Second)
		s.answer(ok)
	}
	want(t, "on a slow link", s.send(), 1)
}

func TestARouteThatIsDownHoldsUpNoOtherAndGetsNoMore(t *testing.T) {
	s := newScript()
	s.burst("a", 100, 200<<10)
	want(t, "rounds", s.rounds(Retried, Retried), "1 0")
	want(t, "room while it may only be slow", s.Room() > 0, false)
	s.pass(2 * time.Second)
	want(t, "room once it is stuck", s.Room() > 0, true)
	s.flying = nil
	s.burst("b", 7, 100)
	want(t, "the other route", s.rounds(ok, ok, ok, ok), "1 2 4 0")
	s.pass(retryWait)
	want(t, "a probe", s.send(), 1)
}

func TestAnOutputThatIsDownLeavesThePaceToTheOthers(t *testing.T) {
	s := newScript()
	s.burst("a", 100, 100)
	want(t, "at first", s.rounds(Retried|Partly, Retried|Partly), "1 0")
	s.pass(downAfter)
	want(t, "later", s.rounds(Retried|Partly, Retried|Partly, Retried|Partly), "1 2 4")
}

func TestTrafficPaysForAsMuchAsItWouldHaveSent(t *testing.T) {
	s := newScript()
	s.burst("a", 100, 1000)
	for tag := range 10 {
		s.Arrive(&s.source, fmt.Append(nil, "a", -tag))
		s.Depart(100_000, 100_000, 0, true)
	}
	want(t, "chunks", s.send(), 10+1)
	want(t, "the first", s.paces[0], Forced)
	want(t, "the last", s.paces[10], Burst)

	s = newScript()
	s.Arrive(&s.source, []byte("a"))
	s.Depart(100_000, 100_000, 0, true)
	s.pass(2 * time.Second)
	s.burst("a", 100, 1000)
	want(t, "after the credit has lapsed", s.send(), 1)
}

func TestWhatIsGivenUpIsOfferedAgainOnlyIfNoOutputHasIt(t *testing.T) {
	tries := func(s *script, outcome Outcome) (tries int) {
		for ; tries < 10 && s.send() > 0; tries++ {
			s.answer(outcome)
			s.pass(resendAfter)
		}
		return tries
	}
	for name, c := range map[string]struct {
		outcome         Outcome
		restored, stops bool
		tries, left     int
	}{
		"an outage":                  {outcome: GivenUp | Retried, tries: 3},
		"another output has it":      {outcome: GivenUp | Partly, tries: 1},
		"restored in an outage":      {outcome: GivenUp | Retried, restored: true, tries: 10, left: 1},
		"restored and refused":       {outcome: GivenUp, restored: true, tries: 3},
		"a stop":                     {outcome: GivenUp | Retried, stops: true, tries: 2, left: 1},
		"a stop, and another has it": {outcome: GivenUp | Partly, stops: true, tries: 1, left: 1},
	} {
		s := newScript()
		s.burst("a", 1, 100)
		if c.restored {
			s.Restored()
		}
		if c.stops {
			s.Stop(true)
		}
		want(t, name+": tries", tries(s, c.outcome), c.tries)
		want(t, name+": left", s.Left().Records, c.left)
		want(t, name+": lost", int(s.Totals().Lost), 1-c.left)
	}
}

func TestOnlyACrowdedLogIsForcedOut(t *testing.T) {
	s := newScript()
	s.burst("a", 200, 200<<10)
	want(t, "with room", s.send(), 1)
	s.Observe(s.now, 30<<20)
	s.BeginRound()
	for b := s.Next(Forced); b != nil; b = s.Next(Forced) {
		s.Taken(b, Receipt{})
	}
	if queued := s.Queued(); queued > 34<<20 || queued < 33<<20 {
		t.Errorf("%d bytes are left beside a state of 30 MB", queued)
	}
}

func TestAnOutputThatIsDownHidesNoRetryOfAnother(t *testing.T) {
	s := newScript()
	s.burst("a", 1000, 100)
	s.rounds(Retried | Partly)
	s.pass(3 * time.Second)
	s.flying = nil
	round := func(outcomes ...Outcome) int {
		sent := s.send()
		for _, outcome := range outcomes {
			s.answer(outcome)
		}
		s.flying = nil
		return sent
	}
	const taken, refused = Retried | Partly, Retried | Refused
	want(t, "rounds", fmt.Sprint(round(taken), round(taken), round(taken), round(Retried, refused, taken|refused), round(taken)), "1 2 4 8 4")
}

func TestTheWindowOpensForAReceiverThatIsAlwaysSlow(t *testing.T) {
	s := newScript()
	s.burst("a", 1000, 100)
	var sent []int
	for _, seconds := range []time.Duration{3, 3, 4, 5, 10, 3} {
		sent = append(sent, s.send())
		s.pass(seconds * time.Second)
		s.answer(ok)
	}
	want(t, "rounds", fmt.Sprint(sent), "[1 2 4 8 8 1]")
}

func TestABurstTakesHalfOfTheRoutesRate(t *testing.T) {
	s := newScript()
	s.routes['a'].Rate = 200
	for range 5000 {
		s.Add(&Entry{Tag: []byte("a"), Raw: make([]byte, 10), Held: true})
	}
	for end := s.now + 10*time.Second; s.now < end; s.answer(ok) {
		s.send()
	}
	want(t, "records in ten seconds", s.Totals().Out, 1000)
}

func TestAStopThatSavesNothingFillsOnlyADiskBufferInAnOutage(t *testing.T) {
	for _, c := range []struct {
		durable, saves bool
		sent           int
	}{{true, false, 99}, {true, true, 0}, {false, false, 0}} {
		s := newScript()
		s.source.Durable = c.durable
		s.burst("a", 100, 100)
		s.Stop(c.saves)
		want(t, fmt.Sprintf("%+v", c), s.rounds(Retried|Refused, Retried|Refused), fmt.Sprint("1 ", c.sent))
	}
}

func TestRecordsThatPassPayOnlyIfTheOperatorUsedThem(t *testing.T) {
	for used, sent := range map[int]int{0: 1, 100_000: 2} {
		s := newScript()
		s.Arrive(&s.source, []byte("a"))
		s.Depart(100_000, used, 100_000, true)
		s.burst("a", 10, 1000)
		want(t, fmt.Sprint("chunks after ", used), s.send(), sent)
	}
}

func TestAStopIsNoSlowerThanTrafficThatWasOverTheRoutesRate(t *testing.T) {
	for perSecond, took := range map[int]time.Duration{50: 5 * time.Second, 2000: 10 * time.Second} {
		s := newScript()
		s.routes['a'].Rate = 200
		for range 10 {
			s.pass(time.Second)
			s.Arrive(&s.source, []byte("a"))
			s.Depart(10*perSecond, 10*perSecond, 0, true)
		}
		s.Stop(false)
		for range 10 * perSecond {
			s.Add(&Entry{Tag: []byte("a"), Raw: make([]byte, 10), Held: true})
		}
		began := s.now
		for ; s.Queued() > 0; s.answer(ok) {
			s.send()
		}
		want(t, fmt.Sprint(perSecond, " a second"), (s.now - began).Round(time.Second), took)
	}
}
