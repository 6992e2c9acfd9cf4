package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The endings of the files beside PATH.
const (
	nextSuffix      = ".next"
	temporarySuffix = ".tmp"
	lockSuffix      = ".lock"
	parkedSuffix    = ".parked-"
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
	// Siblings returns the paths of the files in the folder of this one, or none if it cannot be read.
	Siblings(name string) []string
	// Free returns the bytes that are left on the volume of this file.
	Free(name string) (int, error)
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

func (disk) Siblings(name string) (paths []string) {
	folder, _ := filepath.Split(name)
	entries, _ := os.ReadDir(filepath.Dir(name))
	for _, entry := range entries {
		paths = append(paths, folder+entry.Name())
	}
	return paths
}

func (disk) Free(name string) (int, error) {
	var volume syscall.Statfs_t
	err := syscall.Statfs(filepath.Dir(name), &volume)
	if err == nil && volume.Blocks == 0 {
		err = errors.ErrUnsupported
	}
	return int(volume.Bavail) * int(volume.Bsize), err
}

// Remove deletes a journal's files. PATH goes first, since the others count for nothing without it.
func Remove(files FS, path string) error {
	for _, name := range append([]string{path, path + nextSuffix, path + temporarySuffix}, parkingFiles(files, path)...) {
		if err := files.Remove(name); err != nil {
			return err
		}
	}
	if err := files.SyncFolder(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
