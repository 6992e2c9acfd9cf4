package runner_test

import (
	"strings"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

func later(*runner.Batch) error { return runner.ErrLater }

func TestTheOutboxKeepsItsCeilingWithoutATick(t *testing.T) {
	const maxMemory, size, records = 1 << 20, 100, 3000
	in := operatortest.StartAs(t, runner.Filter, countwindow.Definition, "size 100; purge_size 1; max_memory 1M")
	windows, largest := 0, 0
	take := func(batch *runner.Batch) error {
		windows += batch.Records
		largest = max(largest, len(batch.Chunk()))
		return nil
	}
	source := &runner.Source{Spill: take}
	for range 3 {
		chunk := recordtest.Entries(operatortest.Numbered(`{"n":%d,"pad":"`+strings.Repeat("x", 500)+`"}`, 1, records/3)...)
		in.ProcessFrom(source, []byte("app"), []byte(chunk), func([]byte) {})
		if held := in.Totals().HeldBytes; held > maxMemory+maxMemory/2 {
			t.Fatalf("the instance holds %d bytes", held)
		}
	}
	if _, err := in.Runner.Tick(take); err != nil || windows != records-size+1 || largest > 2*maxMemory {
		t.Errorf("%d windows, in batches of up to %d bytes (%v)", windows, largest, err)
	}
}

func TestWhatIsDueStaysInTheStateUntilTheHostHasRoom(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, transaction.Definition, "group_by n; max_memory 16M")
	process(in, "app", paddedEntries(1000))
	in.Freeze(time.Minute)
	wait, _ := in.Runner.Tick(later)
	if totals := in.Totals(); wait == 0 || totals.Held < 500 || totals.Held+totals.Queued != 1000 || totals.Evicted > 0 {
		t.Errorf("a wait of %v, with %+v", wait, totals)
	}
	in.Tick()
	if got := len(in.Take()); got != 1000 {
		t.Errorf("%d results", got)
	}
}

func TestTimeoutsStandStillOnlyForAnInputWhoseRecordsAreUsed(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, transaction.Definition, "group_by k; timeout 5s")
	used, other := new(runner.Source), new(runner.Source)
	in.ProcessFrom(used, []byte("app"), []byte(recordtest.Entries(`{"k":1}`)), func([]byte) {})
	in.ProcessFrom(other, []byte("db"), []byte(recordtest.Entries(`{"n":1}`)), func([]byte) {})
	in.SetPaused(other, true)
	in.SetPaused(used, true)
	in.Wait(time.Minute)
	in.SetPaused(used, false)
	in.Wait(4 * time.Second)
	in.Expect()
	in.Wait(2 * time.Second)
	in.Expect(`app {"complete":true,"duration":0,"recs":[{"k":1}]}`)
}

func TestNothingThatWasHeldGoesInAChunkThatMayBeRefused(t *testing.T) {
	in := operatortest.StartAs(t, runner.Processor, sampling.Definition, "interval 1000000; hash_key k; hold 1h; keep failed")
	held, other, failure := recordtest.Entries(`{"k":1}`), recordtest.Entries(`{"failed":true}`), recordtest.Entries(`{"k":1,"failed":true}`)
	process(in, "app", held)
	if inChunk, waiting := process(in, "app", other+failure), queued(t, in).all(); inChunk != other || waiting != held+failure {
		t.Errorf("%q in the chunk, and %q after it", inChunk, waiting)
	}
}

func TestDowntimeIsNoGapBetweenRecordsThatAreStampedAsTheyAreRead(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, transaction.Definition, "group_by k; end last true; timeout 3s"+operatortest.StoreOption(t))
	in.Feed("app", `{"k":1}`)
	in.Restart(time.Hour)
	in.Feed("app", `{"k":1,"last":true}`)
	in.Expect(`app {"complete":true,"duration":3600000,"recs":[{"k":1},{"k":1,"last":true}],"_offsets":[0,3600000]}`)
}
