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
