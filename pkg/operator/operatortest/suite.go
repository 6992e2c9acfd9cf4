package operatortest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/runner"
)

// Subject is an operator with options that group by the field k, and lose no record.
// It may count the field n.
type Subject struct {
	Definition operator.Definition
	Options    string
}

// Suite runs the tests that every operator must pass. Each step of each also
// checks that the records which came in balance with their fates.
func Suite(t *testing.T, s Subject) {
	for name, test := range map[string]func(*testing.T){
		"a stop leaves nothing":                   s.stopLeavesNothing,
		"a second stop gives nothing":             s.secondStopGivesNothing,
		"records after a stop leave at once":      s.lateRecordsLeave,
		"max_keys holds":                          s.maxKeysHolds,
		"max_memory holds":                        s.maxMemoryHolds,
		"what the condition excludes is the same": s.excludedRecordsAreUnchanged,
		"what is no record goes on as an error":   s.badEntriesGoOn,
		"a restart keeps what is held":            s.restartKeepsWhatIsHeld,
	} {
		t.Run(name, test)
	}
}

const suiteRecord = `{"k":%[1]d,"n":1,"id":"r%[1]d"}`

func (s Subject) start(t *testing.T, more string) *Instance {
	return StartAs(t, runner.Filter, s.Definition, s.Options+";"+more)
}

func (s Subject) startHolding(t *testing.T, more string) *Instance {
	in := s.start(t, more)
	in.Feed("a", Numbered(suiteRecord, 0, 49)...)
	if in.Totals().HeldBytes == 0 {
		t.Fatal("the options hold nothing")
	}
	return in
}

func checkAllOut(t *testing.T, in *Instance, records int) {
	t.Helper()
	if totals := in.Totals(); totals.HeldBytes != 0 || totals.Queued != 0 || totals.Dropped != 0 {
		t.Fatalf("something is kept or dropped: %+v", totals)
	}
	checkNothingLeft(t, in, in.Take(), records, true)
}

func (s Subject) stopLeavesNothing(t *testing.T) {
	in := s.startHolding(t, "")
	in.Stop()
	checkAllOut(t, in, 50)
}

func (s Subject) secondStopGivesNothing(t *testing.T) {
	in := s.startHolding(t, "")
	in.Stop()
	in.Take()
	in.Stop()
	in.Expect()
}

func (s Subject) lateRecordsLeave(t *testing.T) {
	in := s.startHolding(t, "")
	in.Stop()
	in.Feed("a", Numbered(suiteRecord, 50, 59)...)
	checkAllOut(t, in, 60)
}

// flood feeds many keys, and returns the most that was held meanwhile.
func flood(t *testing.T, in *Instance) (most int64) {
	for first := 0; first < 1000; first += 10 {
		in.Feed("a", Numbered(suiteRecord, first, first+9)...)
		most = max(most, in.Totals().HeldBytes)
	}
	if !strings.Contains(in.Problems(), "max_keys or max_memory is reached") {
		t.Errorf("the limit was not logged: %q", in.Problems())
	}
	in.Stop()
	checkAllOut(t, in, 1000)
	return most
}

func (s Subject) maxKeysHolds(t *testing.T) {
	// One more, for the group that takes the overflow.
	unlimited := s.start(t, "")
	unlimited.Feed("a", Numbered(suiteRecord, 979, 999)...)
	if most, room := flood(t, s.start(t, "max_keys 20")), unlimited.Totals().HeldBytes; most > room+room/50 {
		t.Errorf("%d bytes were held, where 21 keys take %d", most, room)
	}
}

func (s Subject) maxMemoryHolds(t *testing.T) {
	if most := flood(t, s.start(t, "max_memory 16K")); most > 16<<10 || most < 4<<10 {
		t.Errorf("%d bytes were held under a limit of 16K", most)
	}
}

func (s Subject) excludedRecordsAreUnchanged(t *testing.T) {
	for name, header := range Headers(time.Hour) {
		in := s.start(t, "condition n < 0")
		entry := slices.Concat(header, Pack(fmt.Sprintf(suiteRecord, 1)))
		chunk, marker := InGroup(`{"service":"shop"}`, entry)
		in.FeedChunk("a", chunk)
		in.Stop()
		if got := in.Take(); len(got) != 1 || got[0].Raw != string(entry) || got[0].Group != marker || got[0].Tag != "a" {
			t.Errorf("%s header: got %v", name, got)
		}
	}
}

func (s Subject) badEntriesGoOn(t *testing.T) {
	in := s.start(t, "")
	in.Feed("a", fmt.Sprintf(suiteRecord, 0), `"r1"`, `["r2"]`, fmt.Sprintf(suiteRecord, 3))
	in.Stop()
	if totals := in.Totals(); totals.Errors != 2 || totals.Used != 2 {
		t.Errorf("want 2 errors and 2 used: %+v", totals)
	}
	checkAllOut(t, in, 4)
}

func (s Subject) restartKeepsWhatIsHeld(t *testing.T) {
	in := s.startHolding(t, StoreOption(t))
	before := in.Totals()
	in.Restart(0)
	if after := in.Totals(); after.Held != before.Held || after.HeldBytes != before.HeldBytes {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
	in.loseStore()
	in.Stop()
	checkAllOut(t, in, 50)
}
