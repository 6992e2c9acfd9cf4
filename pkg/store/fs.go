package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The endings of the files beside PATH.
const (
	nextSuffix      = ".next"
	temporarySuffix = ".tmp"
	lockSuffix      = ".lock"
)

// FS is the file system that a journal is kept in. Tests replace it, to cut any operation short.
type FS interface {
	Open(name string) (fs.File, error)
	// Create makes a file that only its owner can read, in place of any of that name.
	Create(name string) (File, error)
	Rename(from, to string) error
	// Remove succeeds if there is no such file.
	Remove(name string) error
	// SyncFolder makes the names in the folder of this file outlast a power cut.
	SyncFolder(name string) error
}

// File is a file that is being written. Sync may be called during a Write.
type File interface {
	io.WriteCloser
	Sync() error
}

// Disk is the real file system.
var Disk FS = disk{}

type disk struct{}

func (disk) Open(name string) (fs.File, error) { return os.Open(name) }

func (d disk) Create(name string) (File, error) {
	if err := d.Remove(name); err != nil {
		return nil, err
	}
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func (disk) Rename(from, to string) error { return os.Rename(from, to) }

func (disk) Remove(name string) error {
	if err := os.Remove(name); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (disk) SyncFolder(name string) error {
	folder, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Remove deletes a journal's files. PATH goes first, since the others count for nothing without it.
func Remove(files FS, path string) error {
	for _, suffix := range []string{"", nextSuffix, temporarySuffix} {
		if err := files.Remove(path + suffix); err != nil {
			return err
		}
	}
	if err := files.SyncFolder(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
