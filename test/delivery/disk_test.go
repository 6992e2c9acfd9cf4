package delivery

import (
	"testing"
	"time"

	. "weir/test/flbtest"
)

// These tests show that a pipeline which needs no disk does not come to need one.

func TestAFullStoragePathLosesNothingThatIsHeld(t *testing.T) {
	variants(t, func(s *scene) {
		disk := s.SmallDisk("buffer", 1<<20)
		s.connect(Forward, Limits{}, storagePath)
		s.holdUntilReleased()
		s.start()
		load := traffic{records: 1000, size: 100, over: 500 * time.Millisecond, requests: 100}
		if s.is("filled_by_the_journal") {
			load.size = 3000
		} else {
			disk.Fill()
		}
		s.hand(load)
		s.interrupt()
		s.wantAll()
	}, "stop", "reload", "filled_by_the_journal stop", "chain reload", "threaded processor stop", "filled_by_the_journal hold timeout")
}

func TestAStalledStoragePathHoldsUpNoInput(t *testing.T) {
	variants(t, func(s *scene) {
		disk := s.FreezableDisk("buffer")
		s.connect(UDP, Limits{}, storagePath)
		counts := s.is("counter")
		if counts {
			s.use(CountEach)
		} else {
			s.holding("500ms")
		}
		s.start()
		s.hand(traffic{records: 10})
		thaw := disk.Freeze()
		// The socket has room for about 250 datagrams, which is a stall of nearly four seconds.
		for range 500 {
			s.send(traffic{records: 1})
			time.Sleep(15 * time.Millisecond)
		}
		if late := s.standstill(Patience/4, s.taken.Missing); len(late) > 0 {
			s.t.Errorf("%v did not arrive while the disk stood still", late)
		}
		thaw()
		s.await("never arrived", s.taken.Missing)
		if counts {
			s.wantAllCounted()
		} else {
			s.wantAll()
		}
	}, "counter", "", "hold threaded processor")
}

// The journal may have half of the volume. What is held outgrows that, and Fluent Bit then needs the room.
func TestAJournalThatHasOutgrownTheDiskGivesWay(t *testing.T) {
	variants(t, func(s *scene) {
		s.SmallDisk("buffer", 16<<20)
		s.connect(Forward, Limits{}, storagePath, "grace 2")
		s.Inputs[0] = s.Inputs[0].With("storage.type filesystem")
		s.retryForEver()
		s.holding("1h")
		s.start()
		s.handBeforeOutage(traffic{records: 3000, size: 3000, over: 3 * time.Second, requests: 100})
		if !s.is("stop") {
			s.send(traffic{records: 3500, size: 3000, over: 10 * time.Second, ended: true})
			s.resume()
		}
		s.flb.Stop()
		if s.is("stop") {
			s.resume()
		}
		s.wantAll()
	}, "stop", "hold stop", "")
}
