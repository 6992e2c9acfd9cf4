package delivery

import (
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	. "weir/test/flbtest"
)

func TestAStopNeedsLittleMoreMemoryThanWhatIsHeld(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{})
		options, saves := []string{"max_memory 128M"}, s.is("store_file")
		if saves {
			options = append(options, "store_file held")
		}
		s.holding("1h", options...)
		s.start()
		s.hand(traffic{records: 8000, size: 10_000, over: 2 * time.Second})
		before, peak := s.flb.PeakMemory(), 0
		if s.is("reload") {
			s.flb.Reload()
			if !saves {
				s.await("never arrived", s.taken.Missing)
			}
		}
		s.flb.Signal(syscall.SIGTERM)
		for deadline := time.Now().Add(Patience); s.flb.Running() && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			peak = max(peak, s.flb.PeakMemory())
		}
		s.t.Logf("the peak was %d MB, and became %d MB", before>>20, peak>>20)
		if peak > before*5/4 {
			s.t.Error("that is more than a quarter on top")
		}
		if saves {
			s.holding("100ms", options...)
			s.start()
		}
		s.wantAll()
	}, "", "journal", "journal hold reload", "store_file reload")
}

// A threaded input reads on into its queue until the engine pauses it, so a slower engine costs memory.
// Without Weir too, the queue fills if the engine loses its core at that moment. So each side is the median of three runs.
func TestABacklogFillsNoLongerQueueThanWithoutWeir(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Tail, Limits{})
		s.retryForEver()
		s.Inputs[0] = s.Inputs[0].With("mem_buf_limit 1M", "db")
		s.collector.Down.Store(true)
		s.send(traffic{records: 30_000, size: 2000})
		medianPeak := func() int {
			var peaks []int
			for range 3 {
				Must(s.t, os.RemoveAll(s.Path("buffer")))
				s.start()
				s.awaitPause("tail.0")
				time.Sleep(time.Second)
				peaks = append(peaks, s.flb.PeakMemory()>>20)
				s.flb.Kill()
			}
			return slices.Sorted(slices.Values(peaks))[1]
		}
		without := medianPeak()
		s.holding("1h", "max_memory 4M")
		with := medianPeak()
		s.t.Logf("the peak is %d MB without Weir, and %d MB with it", without, with)
		if with-without > map[bool]int{false: 20, true: 30}[s.is("journal")]+10 {
			s.t.Error("that is more than the manual gives for the plugin and its max_memory")
		}
	}, "threaded", "threaded journal hold", "threaded processor")
}
