package delivery

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "weir/test/flbtest"
)

// These tests show that saved state is never stranded.

// keeping sets up a plugin that releases nothing before a stop, or one that is quick to, and returns the check of its results.
func (s *scene) keeping(long bool, options ...string) (want func()) {
	patience := map[bool]string{true: "3650d", false: "1s"}[long]
	if s.is("counter") {
		s.use(CountEach.With("count_interval " + patience).With(options...))
		return s.wantAllCounted
	}
	s.holding(patience, options...)
	return s.wantAll
}

func TestAStoreFileUnderTheStoragePathIsNotTakenForAChunk(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, storagePath, "storage.delete_irrecoverable_chunks on")
		s.keeping(true, "store_file buffer/state/held")
		s.start()
		s.hand(traffic{records: 100, requests: 10})
		s.interrupt()
		s.resume()
		s.flb.Stop()
		if complaint := regexp.MustCompile(`\[(error| warn)\] \[storage\].*`).FindString(s.flb.Log()); complaint != "" {
			s.t.Errorf("Fluent Bit logged: %s", complaint)
		}
		want := s.keeping(false, "store_file buffer/state/held")
		s.start()
		want()
	}, "stop", "hold kill", "counter reload")
}

func TestRemovingTheStoreFileOptionStrandsNothing(t *testing.T) {
	variants(t, func(s *scene) {
		s.connect(Forward, Limits{}, storagePath)
		s.keeping(true, "store_file state/held")
		s.start()
		s.hand(traffic{records: 100, requests: 10})
		want := s.keeping(true)
		s.interrupt()
		s.resume()
		s.flb.Stop()
		want()
		// What was taken over must not come back with the option.
		s.keeping(false, "store_file state/held")
		s.start()
		s.flb.Stop()
		s.keeping(true)
		s.start()
		want()
	}, "stop", "window reload", "processor kill", "counter stop")
}

// A stop delivers what is held, unless a store_file keeps it for the next start. A node that is removed has no next start.
func TestTheHelmValuesLeaveNothingOnTheNode(t *testing.T) {
	values, err := os.ReadFile(filepath.Join(Root(), "conf/kubernetes/values.yaml"))
	Must(t, err)
	if option := regexp.MustCompile(`(?im)^ *store[_-]file\b.*`).Find(values); option != nil {
		t.Errorf("the values have %q", option)
	}
}
