package runner

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAShortRunRemovesTheFolderLockThatACrashLeft(t *testing.T) {
	folder := t.TempDir()
	left := filepath.Join(folder, "folder.lock")
	if err := os.WriteFile(left, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	watch := unclaimedWatch{folder: folder, done: make(chan struct{})}
	if watch.run(stopped, time.Hour); exists(left) {
		t.Error("the lock's file is still there")
	}
}
