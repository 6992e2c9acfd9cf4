package delivery

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"

	. "weir/test/flbtest"
)

// These tests show what becomes of a result that an output gives up on. Each result has one record.

const doomed = 37

var lossLine = regexp.MustCompile(fmt.Sprintf(`\[error\] \[\w+:\w+:first\].*(\b%d\b.*\blost\b|\blost\b.*\b%[1]d\b)`, doomed))

func (s *scene) wantLossReported() {
	s.t.Helper()
	if !lossLine.MatchString(s.flb.Log()) {
		s.t.Errorf("no error says that %d were lost", doomed)
	}
	if lost := s.statistic("RESULTS-LOST"); lost != doomed {
		s.t.Errorf("the statistic RESULTS-LOST is %d, want %d", lost, doomed)
	}
}

func TestALossAtAStopIsLoggedAndCounted(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{}, "grace 3")
		if s.is("no_limits") {
			s.retryForEver()
		}
		s.holding("1h")
		s.start()
		s.handBeforeOutage(traffic{records: doomed, tags: doomed})
		s.flb.Stop()
		s.wantLossReported()
	}, "", "no_limits", "hold threaded processor")
}

func TestAResultThatIsGivenUpIsOfferedAgain(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{})
		s.holding("200ms")
		s.start()
		s.collector.Down.Store(true)
		s.send(traffic{records: doomed})
		s.flb.AwaitLog("cannot be retried", 1)
		s.resume()
		s.wantAll()
		if lost := s.statistic("RESULTS-LOST"); lost != 0 {
			s.t.Errorf("the statistic RESULTS-LOST is %d", lost)
		}
	}, "", "journal threaded processor")
}

func TestAResultThatIsGivenUpThreeTimesIsLostAndBlocksNothing(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		metrics := FreePort(s.t)
		s.connect(Forward, Limits{}, "http_server on", "http_listen 127.0.0.1", fmt.Sprint("http_port ", metrics))
		s.Outputs[0] = s.Outputs[0].With("retry_limit no_retries") // so that each request is one offer
		s.holding("200ms")
		s.start()
		s.handBeforeOutage(traffic{records: doomed})
		exported := regexp.MustCompile(fmt.Sprintf(`(?m)^weir_lost\w*_total\{.*\} %d\b`, doomed))
		Eventually(s.t, "Prometheus has the loss", func() bool {
			response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/api/v2/metrics/prometheus", metrics))
			if err != nil {
				return false
			}
			defer response.Body.Close()
			page, _ := io.ReadAll(response.Body) // a page that is cut short is asked for again
			return exported.Match(page)
		})
		if offers, _ := s.refused.MostCopies(); offers > 3 {
			s.t.Errorf("a result was offered %d times", offers)
		}
		s.resume()
		s.send(traffic{records: 10})
		s.await("never arrived, though they came after the outage", func(end int) Numbers {
			return s.taken.Find(end, func(n int, e Entry) bool { return n >= doomed && e.Arrived == 0 })
		})
		s.flb.Stop()
		s.wantLossReported()
	}, "", "journal window")
}
