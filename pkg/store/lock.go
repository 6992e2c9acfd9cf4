package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Lock is the right to write a journal's files.
type Lock struct {
	Path string
	file *os.File
}

// ErrLocked is the error for files that another instance is using.
var ErrLocked = errors.New("another instance has it locked")

// TryLock locks the files of a path, creating their folder, or returns ErrLocked.
func TryLock(path string) (*Lock, error) {
	for {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		// The lock is a file of its own, since the others are replaced.
		file, err := os.OpenFile(path+lockSuffix, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := flock(file, syscall.LOCK_EX); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if !wasRemoved(file) {
			return &Lock{path, file}, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// lockFile is flock(2), but in tests.
var lockFile = syscall.Flock

func flock(file *os.File, kind int) error {
	err := lockFile(int(file.Fd()), kind|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}

// wasRemoved reports whether the last owner removed the file between our opening and locking it.
func wasRemoved(file *os.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(file.Name())
	return errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(opened, named)
}

// InUse reports whether an instance has the files of a path locked. It creates nothing.
func InUse(path string) bool {
	file, err := os.Open(path + lockSuffix)
	if err != nil {
		return false
	}
	defer file.Close()
	// NFS gives an exclusive lock only to a writer. A lock that cannot be tested may well be held.
	return flock(file, syscall.LOCK_SH) != nil
}

// AwaitLock is TryLock that calls waiting if the files are locked, and then tries for as long as patience.
func AwaitLock(path string, patience time.Duration, waiting func()) (*Lock, error) {
	const retry = 50 * time.Millisecond
	deadline := time.Now().Add(patience)
	for tries := 0; ; tries++ {
		lock, err := TryLock(path)
		switch {
		case !errors.Is(err, ErrLocked):
			return lock, err
		case !time.Now().Before(deadline):
			return nil, fmt.Errorf("%w, and has for %v; stop that one, or give each its own file", err, patience)
		case tries == 0:
			waiting()
		}
		time.Sleep(retry)
	}
}

// SetAside renames files that cannot be used, and returns the new path.
func (l *Lock) SetAside(now time.Time) (string, error) { return l.keep(now, os.Rename) }

// KeepCopy gives the files a second name, which outlasts their replacement, and returns it.
func (l *Lock) KeepCopy(now time.Time) (string, error) { return l.keep(now, os.Link) }

func (l *Lock) keep(now time.Time, name func(from, to string) error) (string, error) {
	aside := l.Path + ".unreadable-" + now.UTC().Format("20060102T150405.000")
	if err := name(l.Path, aside); err != nil {
		return "", err
	}
	for _, path := range append(parkingFiles(Disk, l.Path), l.Path+nextSuffix) {
		if err := name(path, aside+path[len(l.Path):]); err != nil && !errors.Is(err, os.ErrNotExist) {
			return aside, err
		}
	}
	return aside, nil
}

// Unlock gives up the lock. If there is no state, its own file goes too.
func (l *Lock) Unlock() error {
	var removal error
	if _, err := os.Stat(l.Path); errors.Is(err, os.ErrNotExist) {
		removal = Disk.Remove(l.file.Name())
	}
	return errors.Join(removal, l.file.Close())
}
