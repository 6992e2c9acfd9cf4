package store_test

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"weir/pkg/store"
)

// run is an instance with a journal, and what a crash must leave of it.
type run struct {
	t       *testing.T
	files   *memFS
	in      *instance
	journal *store.Journal
	// states has the contents that the instance had at each step.
	states map[int64][]string
	// A kill must leave at least the step committed, and a power cut the step synced. Before any they are -1.
	committed, synced int64
	atRisk, woken     bool
	operations        map[string]int
}

// start starts an instance from the given files, which have this step. before is as in memFS.
func start(t *testing.T, files map[string][]byte, states map[int64][]string, before func(r *run, operation string) error) *run {
	r := &run{t: t, files: newMemFS(files), states: states, committed: -1, synced: -1, operations: map[string]int{}}
	r.in = newInstance(uint64(len(states)))
	if snapshot := r.load(files); snapshot != nil {
		if err := r.in.restore(snapshot); err != nil {
			t.Fatal(err)
		}
		r.committed, r.synced = r.in.step, r.in.step
	}
	r.note()
	r.files.before = func(operation string) error {
		r.operations[operation]++
		return before(r, operation)
	}
	r.journal = store.New(store.Settings{
		Files: r.files, Path: path, Identity: identity, MaxBytes: maxBytes,
		Failed:    func(error) { r.atRisk = true },
		Recovered: func() { r.atRisk = false },
		Wake:      func() { r.woken = true },
	}, r.in)
	r.journal.Prepare()
	return r
}

func (r *run) note() {
	r.states[r.in.step] = append(r.states[r.in.step], contents(r.in.snapshot()))
}

func (r *run) load(files map[string][]byte) *store.Snapshot {
	snapshot, err := store.Load(newMemFS(files), path)
	if err != nil {
		r.t.Fatalf("at step %d, from %v: %v", r.in.step, slices.Collect(maps.Keys(files)), err)
	}
	return snapshot
}

// want requires that files give a state that the instance had, at the given step or later.
func (r *run) want(after string, files map[string][]byte, step int64) {
	snapshot := r.load(files)
	switch {
	case snapshot == nil && step < 0:
	case snapshot == nil:
		r.t.Fatalf("%s at step %d leaves nothing", after, r.in.step)
	case snapshot.Held < step:
		r.t.Fatalf("%s at step %d leaves step %d, not %d", after, r.in.step, snapshot.Held, step)
	case !slices.Contains(r.states[snapshot.Held], contents(snapshot)):
		r.t.Fatalf("%s at step %d leaves\n%q\nand not one of\n%q", after, r.in.step, contents(snapshot), r.states[snapshot.Held])
	case snapshot.Damaged > 0:
		r.t.Fatalf("%s at step %d is taken for damage", after, r.in.step)
	}
}

func (r *run) checkCrashes(operation string) {
	r.want("a kill before "+operation, r.files.afterKill(), r.committed)
	for _, files := range r.files.afterPowerCuts() {
		r.want("a power cut before "+operation, files, r.synced)
	}
}

func (r *run) commit() {
	r.in.change()
	r.note()
	r.journal.Commit()
	if !r.atRisk {
		r.committed = r.in.step
	}
}

func (r *run) sync() {
	step := r.committed
	r.woken = false
	if r.journal.Sync() == nil && !r.atRisk {
		r.synced = step
	}
}

// work makes steps. The goroutine that syncs comes now and then, and answers a wake only after a while.
func (r *run) work(steps int) {
	for range steps {
		r.commit()
		switch draw := r.in.random.IntN(12); {
		case draw == 0 || r.woken && draw < 3:
			r.sync()
		case draw == 3 && r.files.size() < 2*maxBytes: // above that, Commit would wait for the sync
			r.files.duringSync = func() {
				r.files.duringSync = func() {}
				r.commit()
			}
			r.sync()
			r.files.duringSync = func() {}
		}
	}
}

func (r *run) stop() {
	r.note()
	if r.journal.Rewrite() == nil {
		r.committed, r.synced = r.in.step, r.in.step
	}
	r.journal.Close()
	if r.files.open != 0 {
		r.t.Errorf("%d files are left open", r.files.open)
	}
}

func crashEverywhere(r *run, operation string) error {
	r.checkCrashes(operation)
	return nil
}

func TestACrashAtEveryOperationLosesNothing(t *testing.T) {
	r := start(t, nil, map[int64][]string{}, crashEverywhere)
	r.work(150)
	r.stop()
	r.checkCrashes("the next start")
	if r.atRisk || r.operations["rename state.next"] < 3 || len(r.files.names) != 1 {
		t.Errorf("at risk: %v; did %v; left %v", r.atRisk, r.operations, r.files.names)
	}
}

func TestAKillAtEveryOperationLosesNoParkedBatch(t *testing.T) {
	parked := 0
	r := start(t, nil, map[int64][]string{}, func(r *run, operation string) error {
		if strings.HasPrefix(operation, "create state.parked-") {
			parked++
		}
		r.want("a kill before "+operation, r.files.afterKill(), r.committed)
		return nil
	})
	r.in.parks = true
	for parked < 5 || r.in.queue[0].lot == 0 {
		r.work(1)
	}
	r.sync()
	r.checkCrashes("the next start")
	next := start(t, r.files.afterKill(), r.states, crashEverywhere)
	next.stop()
	if len(r.files.names) < 2 || len(r.files.names) > 3 || len(next.files.names) != 1 {
		t.Errorf("the first run left %v, and the next %v", r.files.names, next.files.names)
	}
}

func TestTheJournalLeavesHalfOfASmallVolume(t *testing.T) {
	const capacity = 200 << 10
	largest := 0
	r := start(t, nil, map[int64][]string{}, func(r *run, _ string) error {
		largest = max(largest, r.files.size())
		return nil
	})
	r.journal.MaxBytes, r.files.capacity = 64<<20, capacity
	for range 2000 {
		r.commit()
		r.sync()
	}
	if r.atRisk || largest > capacity/2+4<<10 {
		t.Errorf("at risk: %v; the files had %d of %d bytes", r.atRisk, largest, capacity)
	}
	r.files.capacity = maxBytes
	for range 200 {
		r.commit()
	}
	if !r.atRisk {
		t.Error("a volume that has no room for the state is not reported")
	}
}

func TestACrashAtEveryOperationOfARecoveryLosesNothing(t *testing.T) {
	// One crash for each operation, and for each set of files that it may find.
	crashes := map[string]map[string][]byte{}
	first := start(t, nil, map[int64][]string{}, func(r *run, operation string) error {
		files := r.files.afterKill()
		crashes[operation+" among "+strings.Join(slices.Sorted(maps.Keys(files)), " ")] = files
		return nil
	})
	first.work(60)
	first.stop()
	if crashes["write among state state.next"] == nil || crashes["rename state.next among state state.next"] == nil {
		t.Fatalf("no crash was in a compaction: %q", slices.Sorted(maps.Keys(crashes)))
	}
	for name, files := range crashes {
		t.Run(name, func(t *testing.T) {
			r := start(t, files, maps.Clone(first.states), crashEverywhere)
			r.work(8)
			r.checkCrashes("the next step")
		})
	}
}

func TestAFailureOfEveryOperationIsReportedAndMended(t *testing.T) {
	const steps = 40
	count := 0
	clean := start(t, nil, map[int64][]string{}, func(*run, string) error { count++; return nil })
	clean.work(steps)
	if clean.operations["rename state.next"] == 0 {
		t.Fatalf("nothing was compacted: %v", clean.operations)
	}
	for failing := range count {
		length := 1 + failing%2*4 // one operation fails, or several
		done, reported := 0, false
		r := start(t, nil, map[int64][]string{}, func(r *run, operation string) error {
			done++
			reported = reported || r.atRisk
			if done > failing && done <= failing+length {
				return syscall.ENOSPC
			}
			if r.atRisk && operation != "write" {
				r.want("a kill before "+operation, r.files.afterKill(), r.committed)
			}
			return nil
		})
		r.work(steps)
		for tries := 0; r.atRisk && tries < 30; tries++ {
			r.sync()
			r.commit()
		}
		r.commit()
		r.sync()
		if !reported || r.atRisk || r.synced != r.in.step {
			t.Fatalf("operation %d failed. Reported: %v; still at risk: %v; step %d of %d is synced", failing, reported, r.atRisk, r.synced, r.in.step)
		}
		r.checkCrashes("the end")
		r.stop()
	}
}

func TestTheFilesStayUnderFourTimesTheLimit(t *testing.T) {
	for name, work := range map[string]func(*run){
		"with syncs":                 func(r *run) { r.work(1) },
		"when the disk falls behind": (*run).commit,
	} {
		largest := 0
		r := start(t, nil, map[int64][]string{}, func(r *run, _ string) error {
			largest = max(largest, r.files.size())
			return nil
		})
		for range 1000 {
			work(r)
		}
		r.want("a kill", r.files.afterKill(), r.in.step)
		if largest >= 4*maxBytes || r.operations["rename state.next"] < 10 {
			t.Errorf("%s: the files had %d bytes, for a limit of %d; did %v", name, largest, maxBytes, r.operations)
		}
	}
}

func TestACommitIsOneWriteAndNoSync(t *testing.T) {
	r := start(t, nil, map[int64][]string{}, func(*run, string) error { return nil })
	r.commit()
	r.journal.Commit()
	clear(r.operations)
	r.journal.Commit()
	if len(r.operations) > 0 {
		t.Errorf("without a change: %v", r.operations)
	}
	r.commit()
	if len(r.operations) != 1 || r.operations["write"] != 3 { // a write has three parts
		t.Errorf("with one: %v", r.operations)
	}
}
