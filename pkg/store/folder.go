package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	journalSuffix = ".journal"
	linkSuffix    = ".store_file"
)

// JournalFolder returns where journals are kept under a storage.path. Fluent Bit skips names that start with a dot.
func JournalFolder(storagePath string) string { return filepath.Join(storagePath, ".weir") }

// JournalPath returns the nth name for an instance's journal, from 1.
func JournalPath(folder, id string, n int) string {
	if n > 1 {
		id = fmt.Sprintf("%s-%d", id, n)
	}
	return filepath.Join(folder, id+journalSuffix)
}

// Journals returns the paths of the journals in a folder, which need not exist, and of the files that Link has noted there.
// It removes the links to files that have gone.
func Journals(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); filepath.Ext(path) {
		case journalSuffix:
			paths = append(paths, path)
		case linkSuffix:
			target, _ := os.Readlink(path) // "" is no file
			if _, err := os.Stat(target); err == nil {
				paths = append(paths, target)
			} else if !InUse(target) {
				_ = os.Remove(path)
			}
		}
	}
	return paths, err
}

// LockFolder takes a lock that stands for the folder itself, or returns ErrLocked.
func LockFolder(folder string) (*Lock, error) { return TryLock(filepath.Join(folder, "folder")) }

// Hidden returns the name under which a store_file is kept. Fluent Bit takes each file in a subfolder of its
// storage.path for a chunk, and may delete it, unless the name of the file or of that folder starts with a dot.
func Hidden(path, storagePath string) string {
	folder, name := filepath.Split(path)
	parent, parentErr := os.Stat(filepath.Dir(resolved(folder)))
	storage, storageErr := os.Stat(storagePath)
	if parentErr != nil || storageErr != nil || !os.SameFile(parent, storage) || name[0] == '.' || filepath.Base(resolved(folder))[0] == '.' {
		return path
	}
	return folder + "." + name
}

// resolved returns the absolute path of a folder, without links if it exists.
func resolved(folder string) string {
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	absolute, _ := filepath.Abs(folder) // "" finds nothing
	return absolute
}

// Link notes in a folder of journals where an instance keeps its store_file, so that a start without that option finds it.
func Link(folder, id, storeFile string) error {
	link := filepath.Join(folder, id+linkSuffix)
	target := filepath.Join(resolved(filepath.Dir(storeFile)), filepath.Base(storeFile))
	return errors.Join(os.MkdirAll(folder, 0o700), Disk.Remove(link), os.Symlink(target, link))
}

// PathOf returns PATH for the name of any of its files, or for a store_file that is Hidden.
func PathOf(name string) string {
	folder, base := filepath.Split(name)
	if _, err := os.Stat(name); err != nil {
		if _, err := os.Stat(folder + "." + base); err == nil {
			return folder + "." + base
		}
	}
	for _, suffix := range []string{nextSuffix, temporarySuffix, lockSuffix} {
		path, found := strings.CutSuffix(name, suffix)
		if _, err := os.Stat(path + lockSuffix); found && err == nil {
			return path
		}
	}
	return name
}
