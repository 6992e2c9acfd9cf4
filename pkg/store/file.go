// Package store keeps an instance's state in a file: atomic, versioned, checksummed and locked.
package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// File is a store_file that this instance has locked.
type File struct {
	path string
	lock *os.File
}

const lockRetry = 50 * time.Millisecond

// Open locks the file, creating its folder. If another user has it, Open calls
// waiting and then tries for as long as patience.
func Open(path string, patience time.Duration, waiting func()) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// The lock is a file of its own, since the store is replaced at each save.
	lock, err := os.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for tries, deadline := 0, time.Now().Add(patience); ; tries++ {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return &File{path, lock}, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) && time.Now().Before(deadline) {
			if tries == 0 {
				waiting()
			}
			time.Sleep(lockRetry)
			continue
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = fmt.Errorf("another instance has had it locked for %v; stop that one, or give each its own file", patience)
		}
		return nil, errors.Join(err, lock.Close())
	}
}

// Load returns the saved snapshot, or nil if there is no file.
func (f *File) Load() (*Snapshot, error) {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// SetAside renames a file that cannot be used, and returns its new name.
func (f *File) SetAside(now time.Time) (string, error) {
	aside := f.path + ".unreadable-" + now.UTC().Format("20060102T150405.000")
	return aside, os.Rename(f.path, aside)
}

// Save replaces the file, so that a crash leaves either the old one or the new.
// The temporary name is fixed, which the lock allows, so crashes leave no litter.
func (f *File) Save(snapshot *Snapshot) error {
	temporary := f.path + ".tmp"
	if err := remove(temporary); err != nil {
		return err
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = Encode(file, snapshot)
	if err == nil {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(temporary, f.path)
	}
	if err != nil {
		return errors.Join(err, remove(temporary))
	}
	folder, err := os.Open(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Discard removes the file, so that state which is delivered instead is not also resumed.
func (f *File) Discard() error { return remove(f.path) }

// Close unlocks the file.
func (f *File) Close() error { return f.lock.Close() }

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
