package runner_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
	"weir/pkg/store"
)

// storeFile is the path of a store_file.
type storeFile string

func newStoreFile(t operatortest.T) storeFile {
	return storeFile(strings.TrimPrefix(operatortest.StoreOption(t), "; store_file "))
}

func (f storeFile) start(t operatortest.T, definition operator.Definition, options string) *operatortest.Instance {
	t.Helper()
	return operatortest.StartAs(t, runner.Filter, definition, options+"; store_file "+string(f))
}

func (f storeFile) read(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile(string(f))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (f storeFile) write(t testing.TB, data []byte) {
	t.Helper()
	if err := os.WriteFile(string(f), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// snapshot returns what a crash at this instant would leave.
func (f storeFile) snapshot(t *testing.T) *store.Snapshot {
	t.Helper()
	snapshot, err := store.Load(store.Disk, string(f))
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

const batchOfThree = "size 3; keep_input false"

// withTwoHeld returns a file in which count_window holds two records.
func withTwoHeld(t *testing.T) storeFile {
	file := newStoreFile(t)
	in := file.start(t, countwindow.Definition, batchOfThree)
	in.Feed("app", `{"secret":1}`, `{"secret":2}`)
	in.Stop()
	in.Expect()
	closeInstance(in)
	return file
}

func TestStateResumesUnderOptionsThatCountAlike(t *testing.T) {
	in := withTwoHeld(t).start(t, countwindow.Definition, batchOfThree+"; tag new; max_keys 5")
	in.Feed("app", `{"secret":3}`)
	in.Expect(`new {"size":3,"window":[{"secret":1},{"secret":2},{"secret":3}]}`)
}

func TestStateIsDeliveredOnceUnderOptionsThatCountDifferently(t *testing.T) {
	in := withTwoHeld(t).start(t, countwindow.Definition, "size 2; keep_input false")
	in.Tick()
	in.Expect(`app {"secret":1}`, `app {"secret":2}`)
	in.Restart(0)
	in.Expect()
	expectProblem(t, in, "its state is delivered")
}

func TestAStartThatNeverRanLeavesTheFile(t *testing.T) {
	for _, options := range []string{batchOfThree, "size 2"} {
		file := withTwoHeld(t)
		before, _ := os.Stat(string(file))
		closeInstance(file.start(t, countwindow.Definition, options))
		if after, err := os.Stat(string(file)); err != nil || !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) {
			t.Errorf("%s: the file was replaced (%v)", options, err)
		}
	}
}

func TestAFileThatCannotBeUsedIsSetAside(t *testing.T) {
	for logged, spoil := range map[string]func([]byte) []byte{
		"wrong checksum":                       func(data []byte) []byte { return data[:len(data)-9] },
		"its format is version 9":              func(data []byte) []byte { data[7] = 9; return data },
		"not a Weir store file":                func([]byte) []byte { return nil },
		`belongs to the plugin "count_window"`: func(data []byte) []byte { return data },
	} {
		file := withTwoHeld(t)
		spoiled := spoil(file.read(t))
		file.write(t, spoiled)
		in := file.start(t, transaction.Definition, "group_by k")
		expectProblem(t, in, logged)
		aside, _ := filepath.Glob(string(file) + ".unreadable-*")
		if totals := in.Totals(); len(aside) != 1 || !bytes.Equal(storeFile(aside[0]).read(t), spoiled) || totals.HeldBytes != 0 || totals.Errors != 1 {
			t.Errorf("%s: set aside as %q, with %+v", logged, aside, totals)
		}
		in.Feed("app", `{"k":1}`)
		in.Restart(0)
		if in.Totals().Restored != 1 {
			t.Errorf("%s: the new file gives %+v", logged, in.Totals())
		}
	}
}

func TestARunningInstanceLocksItsFile(t *testing.T) {
	file := newStoreFile(t)
	file.start(t, transaction.Definition, "group_by k")
	if _, err := store.TryLock(string(file)); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("got %v", err)
	}
}

func TestTimeStoppedCountsTowardNoTimeout(t *testing.T) {
	in := newStoreFile(t).start(t, transaction.Definition, "group_by k; timeout 30s")
	in.Feed("app", `{"k":1}`)
	in.Wait(20 * time.Second)
	in.Restart(1000 * time.Hour)
	in.Wait(9 * time.Second)
	in.Expect()
	in.Wait(2 * time.Second)
	in.Expect(`app {"complete":true,"duration":0,"recs":[{"k":1}]}`)
}

func TestResultsThatCannotLeaveAreSavedAtAStop(t *testing.T) {
	file := newStoreFile(t)
	in := file.start(t, countwindow.Definition, "size 2")
	process(in, "app", recordtest.Entries(`{"n":1}`, `{"n":2}`))
	if _, err := in.Runner.Stop(down); !errors.Is(err, errDown) || !in.Saves() {
		t.Errorf("got %v; saves: %v", err, in.Saves())
	}
	closeInstance(in)
	expectProblem(t, in, "1 results, so they stay")
	in = file.start(t, countwindow.Definition, "size 2")
	in.Restart(0)
	in.Restart(0)
	in.Expect(`window.app {"size":2,"window":[{"n":1},{"n":2}]}`)
}

func TestAFailedSaveAtAStopDeliversAndRemovesTheOldFile(t *testing.T) {
	file := withTwoHeld(t)
	in := file.start(t, countwindow.Definition, batchOfThree)
	in.Tick()
	// A folder that is not empty cannot be removed to make way for the temporary file.
	if err := os.MkdirAll(string(file)+".tmp/full", 0o700); err != nil {
		t.Fatal(err)
	}
	in.Stop()
	in.Expect(`app {"secret":1}`, `app {"secret":2}`)
	expectProblem(t, in, "so the state is delivered")
	closeInstance(in)
	if _, err := os.Stat(string(file)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the old file is still there (%v)", err)
	}
}

func TestConcurrentChunksWithSavesAndStatisticsLoseNothing(t *testing.T) {
	const writers, chunks = 4, 200
	file := newStoreFile(t)
	in := file.start(t, countwindow.Definition, "size 7; keep_input false; key_fields k; tag out; store_interval 1ms; id w; stats_dir "+t.TempDir())
	var feeding sync.WaitGroup
	for writer := range writers {
		feeding.Go(func() {
			for chunk := range chunks {
				process(in, "app", recordtest.Entries(fmt.Sprintf(`{"k":%d,"id":"r%d.%d"}`, chunk%5, writer, chunk)))
				in.Totals()
				time.Sleep(50 * time.Microsecond) // so that saves fall between the chunks
			}
		})
	}
	var d delivered
	eventually(t, "all is taken in", func() bool {
		_, err := in.Runner.Tick(d.send)
		return err == nil && in.Totals().In == writers*chunks
	})
	feeding.Wait()
	if _, err := in.Runner.Stop(d.send); err != nil {
		t.Fatal(err)
	}
	closeInstance(in)
	in = file.start(t, countwindow.Definition, "size 2") // which delivers the rest
	all := d.all() + queued(t, in).all()
	for i := range writers * chunks {
		if id := recordtest.Pack(fmt.Sprintf(`"r%d.%d"`, i/chunks, i%chunks)); strings.Count(all, id) != 1 {
			t.Fatalf("%q came out %d times", id, strings.Count(all, id))
		}
	}
}

func TestStateUnderOtherOptionsIsJudgedByItsOwnHaving(t *testing.T) {
	file := newStoreFile(t)
	in := file.start(t, transaction.Definition, "group_by k; having len(recs) > 1")
	in.Feed("app", `{"k":1}`, `{"k":1}`, `{"k":2}`)
	in.RestartWith("group_by j; combined_output true; having total > 5; store_file " + string(file))
	in.Expect(`app {"complete":false,"reason":"shutdown","duration":0,"recs":[{"k":1},{"k":1}]}`)
}

func TestStateUnderOtherOptionsIsDeliveredWholePastMaxMemory(t *testing.T) {
	const records = 300
	for _, c := range []struct {
		definition    operator.Definition
		before, after string
		results       int
	}{
		{countwindow.Definition, "size 10; purge_size 1; tag out", "size 2", records - 9},
		{numericcounter.Definition, "group_by n; aggregate all; tag out", "count_key n; summary true", records},
	} {
		file := newStoreFile(t)
		in := file.start(t, c.definition, c.before+"; max_memory 128K")
		process(in, "app", recordtest.Entries(operatortest.Numbered(`{"n":%d}`, 1, records)...))
		_, _ = in.Runner.Stop(down) // what is not delivered is saved
		closeInstance(in)
		in = file.start(t, c.definition, c.after+"; max_memory 16K")
		in.Tick()
		if got := len(in.Take()); got != c.results {
			t.Errorf("%s: got %d results\n%s", c.definition.Name, got, in.Problems())
		}
	}
}
