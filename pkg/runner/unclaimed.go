package runner

import (
	"context"
	"fmt"
	"time"

	"weir/pkg/store"
)

// claimTime is how long after an instance's first work all the others have surely claimed their journals.
var claimTime = time.Second

// unclaimedWatch reports the journals that no instance has claimed, once the pipeline runs. A nil one does nothing.
type unclaimedWatch struct {
	folder string
	log    Log
	cancel context.CancelFunc
	done   chan struct{} // nil until it has begun
}

func watchUnclaimed(folder string, log Log) *unclaimedWatch {
	return &unclaimedWatch{folder: folder, log: log}
}

// begin is called with the runner's lock held.
func (w *unclaimedWatch) begin() {
	if w == nil || w.done != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel, w.done = cancel, make(chan struct{})
	go w.run(ctx, claimTime)
}

func (w *unclaimedWatch) end() {
	if w != nil && w.done != nil {
		w.cancel()
		<-w.done
	}
}

func (w *unclaimedWatch) run(ctx context.Context, wait time.Duration) {
	defer close(w.done)
	select {
	case <-ctx.Done(): // too soon to report, but not to remove the lock's file if a crash has left it
	case <-time.After(wait):
	}
	if !exists(w.folder) {
		return
	}
	// One instance speaks for all, for as long as it runs.
	folder, err := store.LockFolder(w.folder)
	if err != nil {
		return
	}
	defer func() { _ = folder.Unlock() }()
	paths, _ := store.Journals(w.folder) // the instances that write there report a folder that cannot be read
	for _, path := range paths {
		if ctx.Err() == nil && !store.InUse(path) {
			w.report(path)
		}
	}
	<-ctx.Done()
}

func (w *unclaimedWatch) report(path string) {
	snapshot, err := store.Load(files, path)
	switch {
	case err != nil:
		w.log(Warning, fmt.Sprintf("no instance has claimed the journal %q, which %v", path, err))
	case snapshot == nil:
	case snapshot.Groups()+snapshot.Results() == 0:
		if lock, err := store.TryLock(path); err == nil {
			_ = store.Remove(files, path) // it has nothing to lose
			_ = lock.Unlock()
		}
	default:
		w.log(Warning, fmt.Sprintf("no instance has claimed the journal %q, in which %s %q left %d held records, %d groups and %d results; "+
			"put that instance back, or print them with `weir state --drain --remove`",
			path, snapshot.Plugin, snapshot.ID, snapshot.Held, snapshot.Groups(), snapshot.Results()))
	}
}
