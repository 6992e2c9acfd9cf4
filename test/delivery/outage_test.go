package delivery

import (
	"syscall"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// These tests show that a result is forgotten only when it is safe.

func TestResultsThatWaitInMemoryOutliveTheProcess(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Tail, Limits{}, storagePath, "grace 2")
		s.retryForEver()
		s.holding("2s")
		s.start()
		// This is 27 MB, which is far more than the share of max_memory that results may take.
		s.handBeforeOutage(traffic{records: 9000, size: 3000})
		if !*stock {
			Eventually(s.t, "the groups time out", func() bool { return s.collector.Refused.Load() > 0 })
			s.standstill(3*time.Second, s.refused.Missing)
		}
		s.interrupt()
		s.resume()
		s.wantAll()
	}, "stop", "kill", "threaded processor kill", "chain stop", "hold rewrite_tag kill")
}

func TestAReportThatWaitsInMemoryOutlivesTheProcess(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, storagePath, "grace 2")
		s.retryForEver()
		counter := CountEach.With("keep_input false")
		if s.is("event_time") {
			counter = counter.With("clock event", "lateness 200ms")
		}
		s.use(counter)
		s.start()
		s.handBeforeOutage(traffic{records: 200})
		if !*stock {
			s.await("were in no report", s.refused.Uncounted)
		}
		s.interrupt()
		s.resume()
		s.wantAllCounted()
		if twice := s.taken.Find(s.sent, func(_ int, e Entry) bool { return e.Counted > 1 }); len(twice) > 0 {
			s.t.Errorf("%v were counted in two different reports", twice)
		}
	}, "kill", "threaded processor kill", "event_time stop")
}

func TestAReloadEndsWhileAQuietTagsOutputIsDown(t *testing.T) {
	variants(t, func(s *scene) {
		const grace = 2 * time.Second
		s.connect(Forward, Limits{}, "grace 2")
		var other Ledger
		s.Outputs = []Options{s.Outputs[0].With("match *app", "retry_limit no_limits"), NewCollector(s.t, other.Take).Options().With("match other")}
		s.holding("1h")
		s.start()
		s.handBeforeOutage(traffic{records: 100, size: 100})
		reloads := 1
		if s.is("twice") {
			reloads = 2
		}
		for n := range reloads {
			start := time.Now()
			s.flb.Reload()
			if took := time.Since(start); took > 10*grace {
				s.t.Errorf("the reload took %v, with a grace period of %v", took, grace)
			}
			s.Dial().SendJSON("other", Line{N: n, Last: true}.JSON())
			Eventually(s.t, "the healthy route works", func() bool { return other.Entry(n).Arrived > 0 })
		}
		s.interrupt()
		s.resume()
		s.wantAll()
	}, "", "journal", "twice", "threaded processor", "chain journal stop", "window rewrite_tag journal")
}

func TestSIGTERMEndsAReloadThatMeetsAnOutage(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, storagePath, "grace 2")
		s.retryForEver()
		s.holding("1h")
		s.start()
		s.handBeforeOutage(traffic{records: 100, size: 100})
		s.flb.Signal(syscall.SIGHUP)
		s.flb.AwaitLog("[reload] stop everything", 1)
		s.flb.Stop()
		s.resume()
		s.wantAll()
	}, "")
}

func TestAReloadThatChangesTheFilterInAnOutageLosesNothing(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{}, "grace 2")
		if s.is("filesystem") {
			s.Service, s.Inputs[0] = s.Service.With(storagePath), s.Inputs[0].With("storage.type filesystem")
		}
		s.retryForEver()
		s.holding("1h")
		s.start()
		s.handBeforeOutage(traffic{records: 1000, size: 1000, over: time.Second})
		s.Filters = []Options{Plugin("transaction", "match app", "id other", "group_by n")}
		if s.is("removed") {
			s.Filters = nil
		}
		s.Configure(s.Config)
		s.flb.Signal(syscall.SIGHUP)
		s.flb.AwaitLog("[reload] stop everything", 1)
		time.Sleep(6 * time.Second) // twice the patience of a reload that has a successor
		s.resume()
		s.flb.AwaitLog("[reload] start everything", 1)
		s.wantAll()
	}, "", "removed", "removed filesystem")
}
