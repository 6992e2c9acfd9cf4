package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/store"
)

func TestTheFileIsPrivateAndReplacesWhatACrashLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state")
	lock, err := store.TryLock(path)
	if err != nil {
		t.Fatal(err)
	}
	if snapshot, err := store.Load(store.Disk, path); snapshot != nil || err != nil {
		t.Fatalf("without a file: %v, %v", snapshot, err)
	}
	in := newInstance(0)
	in.change()
	journal := store.New(store.Settings{Files: store.Disk, Path: path, Identity: identity, MaxBytes: maxBytes, Wake: func() {}}, in)
	for _, suffix := range []string{"", ".tmp", ".next"} {
		err = errors.Join(err, os.WriteFile(path+suffix, []byte("part"), 0o644))
	}
	if err := errors.Join(err, journal.Rewrite()); err != nil {
		t.Fatal(err)
	}
	journal.Close()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	if names, _ := filepath.Glob(path + "*"); !slices.Equal(names, []string{path, path + ".lock"}) {
		t.Errorf("the folder has %q", names)
	}
	if loaded, err := store.Load(store.Disk, path); err != nil || contents(loaded) != contents(in.snapshot()) {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
	err = errors.Join(store.Remove(store.Disk, path), lock.Unlock())
	if names, _ := filepath.Glob(path + "*"); err != nil || len(names) > 0 {
		t.Errorf("the folder is left with %q (%v)", names, err)
	}
}

func TestALockedFileIsAwaitedAndThenRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	first, err := store.TryLock(path)
	if err != nil || !store.InUse(path) {
		t.Fatalf("got %v; in use: %v", err, store.InUse(path))
	}
	if _, err := store.AwaitLock(path, 10*time.Millisecond, func() {}); err == nil || !strings.Contains(err.Error(), "give each its own file") {
		t.Errorf("while it stays locked: %v", err)
	}
	second, err := store.AwaitLock(path, 10*time.Second, func() { _ = first.Unlock() })
	if err != nil {
		t.Fatalf("after it is unlocked: %v", err)
	}
	if err := second.Unlock(); err != nil || store.InUse(path) {
		t.Errorf("got %v; in use: %v", err, store.InUse(path))
	}
}
