package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const journalSuffix = ".journal"

// JournalFolder returns where journals are kept under a storage.path. Fluent Bit skips names that start with a dot.
func JournalFolder(storagePath string) string { return filepath.Join(storagePath, ".weir") }

// JournalPath returns the nth name for an instance's journal, from 1.
func JournalPath(folder, id string, n int) string {
	if n > 1 {
		id = fmt.Sprintf("%s-%d", id, n)
	}
	return filepath.Join(folder, id+journalSuffix)
}

// Journals returns the paths of the journals in a folder, which need not exist.
func Journals(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), journalSuffix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

// LockFolder locks the folder itself, and none of its journals, or returns ErrLocked.
func LockFolder(folder string) (io.Closer, error) {
	file, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := flock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// PathOf returns PATH for the name of any of its files.
func PathOf(name string) string {
	for _, suffix := range []string{nextSuffix, temporarySuffix, lockSuffix} {
		path, found := strings.CutSuffix(name, suffix)
		if _, err := os.Stat(path + lockSuffix); found && err == nil {
			return path
		}
	}
	return name
}
