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
	commitFrame = func(j *store.Journal, unconfirmed store.Batch) { around(func() { plain(j, unconfirmed) }) }
	return func() { commitFrame = plain }
}
