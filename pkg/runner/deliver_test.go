package runner_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

var later = runner.Sink(func(*delivery.Batch) error { return runner.ErrLater })

func TestResultsKeepWithinMaxMemoryWithoutATick(t *testing.T) {
	const maxMemory, size, records = 1 << 20, 100, 3000
	in := operatortest.StartAs(t, runner.Filter, countwindow.Definition, "size 100; purge_size 1; max_memory 1M")
	windows, largest := 0, 0
	take := runner.Sink(func(batch *delivery.Batch) error {
		windows += batch.Records
		largest = max(largest, len(batch.Chunk()))
		return nil
	})
	for range 3 {
		chunk := recordtest.Entries(operatortest.Numbered(`{"n":%d,"pad":"`+strings.Repeat("x", 500)+`"}`, 1, records/3)...)
		ready := operatortest.Process(in.Runner, []byte("app"), []byte(chunk))
		if held := int(in.Totals().HeldBytes); held > maxMemory+3*len(chunk) {
			t.Fatalf("the instance holds %d bytes in the chunk", held)
		}
		if ready.Spill {
			_ = in.Spill(take)
		}
		if held := in.Totals().HeldBytes; held > maxMemory+maxMemory/2 {
			t.Fatalf("the instance holds %d bytes after it", held)
		}
	}
	for ready, _ := in.Runner.Tick(take); ready.Wait == 0; {
		ready, _ = in.Runner.Tick(take)
	}
	if windows != records-size+1 || largest > 256<<10 {
		t.Errorf("%d windows, in batches of up to %d bytes", windows, largest)
	}
}

func TestWhatIsDueStaysInTheStateUntilTheHostHasRoom(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, transaction.Definition, "group_by n; max_memory 16M")
	process(in, "app", paddedEntries(1000))
	in.Freeze(time.Minute)
	_, _ = in.Runner.Tick(later)
	in.Freeze(time.Minute)
	ready, _ := in.Runner.Tick(later)
	if totals, wait := in.Totals(), ready.Wait; wait == 0 || totals.Held < 500 || totals.Held+totals.Queued != 1000 || totals.Evicted > 0 {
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
	feedFrom(in, used, "app", `{"k":1}`)
	feedFrom(in, other, "db", `{"n":1}`)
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

func feedFrom(in *operatortest.Instance, source *runner.Source, tag string, bodies ...string) {
	in.Process(runner.Arrival{Source: source, Tag: []byte(tag), Chunk: operatortest.Chunk(in.Now(), bodies...)})
}

func TestAPausedInputStopsOnlyTheTimeoutsOfItsOwnGroups(t *testing.T) {
	for definition, options := range map[*operator.Definition]string{
		&transaction.Definition:    "group_by k; timeout 5s; aggregate all; tag out",
		&sampling.Definition:       "interval 1; hash_key k; keep failed; hold 5s",
		&countwindow.Definition:    "size 9; key_fields k; within 5s; keep_input false; aggregate all; tag out",
		&numericcounter.Definition: "group_by k; aggregate all; clock event; count_interval 1s; lateness 5s; keep_input false",
	} {
		in := operatortest.StartAs(t, runner.Filter, *definition, options)
		want := func(when string, keys ...string) {
			got := strings.Join(operatortest.Lines(in.Take()), "\n")
			for _, key := range []string{"paused", "shared", "running"} {
				if strings.Contains(got, key) != slices.Contains(keys, key) {
					t.Errorf("%s, %s: want the groups %q, and got\n%s", definition.Name, when, keys, got)
				}
			}
		}
		paused, running := new(runner.Source), new(runner.Source)
		feedFrom(in, paused, "a", `{"k":"paused"}`, `{"k":"shared"}`)
		feedFrom(in, running, "b", `{"k":"running"}`, `{"k":"shared"}`)
		in.Wait(2 * time.Second)
		in.SetPaused(paused, true)
		in.Wait(time.Minute)
		want("in the pause", "running")
		in.SetPaused(paused, false)
		in.Wait(2500 * time.Millisecond)
		want("before the rest of the timeout")
		in.Wait(1500 * time.Millisecond)
		want("after it", "paused", "shared")
	}
}
