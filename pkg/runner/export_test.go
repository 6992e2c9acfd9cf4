package runner

import (
	"testing"
	"time"

	"weir/pkg/store"
)

func init() { claimTime = time.Millisecond }

// UseFiles replaces the disk for the length of a test.
func UseFiles(t *testing.T, replacement store.FS) {
	files = replacement
	t.Cleanup(func() { files = store.Disk })
}

// AroundFrames has each of the journal's steps called through around, until restore is called.
func AroundFrames(around func(step func())) (restore func()) {
	plain := commitFrame
	commitFrame = func(j *store.Journal) { around(func() { plain(j) }) }
	return func() { commitFrame = plain }
}

// WithoutGoroutines leaves it to the test to call Sync.
func WithoutGoroutines(t *testing.T) {
	inBackground = false
	t.Cleanup(func() { inBackground = true })
}

// Sync syncs the journal, and reports whether a crash would now lose nothing.
func (r *Runner) Sync() bool {
	return r.saver != nil && r.saver.journal.Sync() == nil && !r.saver.journal.Pending()
}

// Memory returns the bytes of the state and of all results.
func (r *Runner) Memory() int { return r.budget.Bytes + r.results.Size() }
