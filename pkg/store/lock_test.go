package store

import (
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestALiveJournalIsInUseOnNFS(t *testing.T) {
	lockFile = func(descriptor, how int) error {
		if flags, _ := unix.FcntlInt(uintptr(descriptor), unix.F_GETFL, 0); how&syscall.LOCK_EX != 0 && flags&unix.O_ACCMODE == unix.O_RDONLY {
			return syscall.EBADF
		}
		return syscall.Flock(descriptor, how)
	}
	defer func() { lockFile = syscall.Flock }()
	path := filepath.Join(t.TempDir(), "state")
	lock, err := TryLock(path)
	if err != nil || !InUse(path) {
		t.Fatalf("got %v; in use: %v", err, InUse(path))
	}
	if _, err := LockFolder(filepath.Dir(path)); err != nil {
		t.Error(err)
	}
	if err := lock.file.Close(); err != nil || InUse(path) {
		t.Errorf("after its process has ended: %v; in use: %v", err, InUse(path))
	}
}
