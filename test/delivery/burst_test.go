package delivery

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "weir/test/flbtest"
)

// These tests show that records which came slowly do not leave as a flood. The output is healthy throughout.

// release holds the traffic, has it released as the variant says, and requires all of it. Only a kill earns a second start.
func (s *scene) release(load traffic) {
	s.t.Helper()
	s.holdUntilReleased()
	s.start()
	s.hand(load)
	s.interrupt()
	if s.is("kill") {
		s.holding("1s")
		s.start()
	}
	s.wantAll()
}

func (s *scene) holdUntilReleased() {
	if s.is("timeout") { // each request is fed more often than this until the traffic ends, so all time out together
		s.holding("2s")
	} else {
		s.holding("1h")
	}
}

func TestABurstStaysUnderTheTotalLimitSize(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, storagePath)
		if !s.is("memory") {
			s.Inputs[0] = s.Inputs[0].With("storage.type filesystem")
		}
		s.Outputs[0] = s.Outputs[0].With("storage.total_limit_size 2M")
		s.release(traffic{records: 7000, size: 1000, over: 4 * time.Second, requests: 200})
	}, "stop", "reload", "timeout", "kill", "memory stop", "chain reload", "threaded processor timeout")
}

func TestABurstHasNoBodyThatTheReceiverRefuses(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{Body: 1 << 20})
		s.release(traffic{records: 2000, size: 1000, over: 3 * time.Second, requests: 100})
	}, "journal stop", "reload", "timeout", "window stop", "threaded hold journal kill", "rewrite_tag stop")
}

func TestABurstOfManyTagsOpensFewConnections(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{Requests: 100, Latency: 100 * time.Millisecond})
		s.release(traffic{records: 1250, size: 100, over: 5 * time.Second, tags: 1250})
	}, "stop", "reload", "hold processor stop")
}

func TestABurstOfManyTagsOpensFewFiles(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{Latency: 100 * time.Millisecond})
		s.holding("1h")
		s.start()
		Must(s.t, unix.Prlimit(s.flb.PID(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 384, Max: 384}, nil))
		s.hand(traffic{records: 1250, size: 100, over: 3 * time.Second, tags: 1250})
		s.interrupt()
		s.wantAll()
	}, "stop", "hold reload")
}

// The link is at half load, and needs twice the grace period for what is held.
var (
	narrowLink = Limits{Bandwidth: 2_000_000}
	halfLoad   = traffic{records: 8000, size: 1000, over: 8 * time.Second, requests: 200}
)

func TestABurstWaitsForANarrowLink(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, narrowLink, "grace 2")
		s.Outputs[0] = s.Outputs[0].With("net.max_worker_connections 1")
		if s.is("no_limits") {
			s.retryForEver()
		}
		if s.is("beside_a_dead_output") {
			dead := NewCollector(s.t, nil)
			dead.Down.Store(true)
			s.Outputs = append(s.Outputs, dead.Options())
		}
		s.release(halfLoad)
	}, "stop", "no_limits stop", "hold reload", "beside_a_dead_output timeout")
}

// Without Weir, the held records would have left before the others came.
func TestAStopWaitsForResultsBehindOtherChunks(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{Latency: 300 * time.Millisecond}, "grace 5")
		s.Outputs[0] = s.Outputs[0].With("workers 1", "net.max_worker_connections 1")
		s.retryForEver()
		s.holding("1h")
		s.Filters[0] = s.Filters[0].With("match app")
		s.start()
		s.hand(traffic{records: 100, size: 100})
		held := s.sent
		s.send(traffic{records: 15, size: 100, tags: 15}) // a chunk each, which takes longer than the grace period
		s.interrupt()
		if lost := s.taken.Missing(held); len(lost) > 0 {
			s.t.Errorf("%v never arrived", lost)
		}
	}, "stop", "hold stop")
}

func TestTheSupervisorWaitsForANarrowLink(t *testing.T) {
	variants(t, func(s *scene) {
		if s.Version() < "4.1" {
			s.t.Skip("SKIPPED: --supervisor needs Fluent Bit 4.1")
		}
		// The supervisor kills after one and a half times the grace period, and a second.
		s.connect(Forward, Limits{Bandwidth: narrowLink.Bandwidth * 3 / 4}, "grace 2")
		s.holding("1h")
		s.flb = s.Configure(s.Config).Launch("--supervisor").AwaitStart()
		s.hand(halfLoad)
		s.interrupt() // the supervisor's reload is a stop and a start
		s.wantAll()
		if strings.Contains(s.flb.Log(), "SIGKILL") {
			s.t.Error("the supervisor killed Fluent Bit")
		}
	}, "stop", "reload")
}

func TestABurstPausesNoInputAtMaxChunksUp(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(TCP, Limits{}, storagePath, "storage.max_chunks_up 4", "flush 1")
		s.Inputs[0] = s.Inputs[0].With("storage.type filesystem", "storage.pause_on_chunks_overlimit on")
		s.holding("2s")
		s.start()
		s.send(traffic{records: 4000, size: 3000, over: 4 * time.Second, requests: 200})
		// A pause would close the connection under this trickle, which lasts until the burst is over.
		burst := s.sent
		for deadline := time.Now().Add(Patience); len(s.taken.Missing(burst)) > 0 && time.Now().Before(deadline); {
			s.send(traffic{records: 40, size: 100, over: time.Second, ended: true})
		}
		if s.flb.Pauses("tcp.0").Times > 0 {
			s.t.Error("the input was paused")
		}
		s.wantAll()
	}, "", "threaded", "hold processor")
}

func TestABurstStaysUnderALaterThrottle(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{})
		s.holdUntilReleased()
		s.Filters = append(s.Filters, Plugin("throttle", "match *", "rate 500", "window 2", "interval 1s"))
		s.start()
		s.hand(traffic{records: 1400, size: 100, over: 7 * time.Second, requests: 100})
		s.interrupt()
		s.wantAll()
	}, "hold stop", "hold timeout", "hold processor reload")
}
