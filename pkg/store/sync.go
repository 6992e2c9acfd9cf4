package store

import (
	"errors"
	"strings"
)

// Sync puts what has been committed on the disk, and lets a complete new file replace the old.
// After a failure, it lets the next Commit try a new file.
func (j *Journal) Sync() error {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	failure := j.failure
	j.retry = failure != nil
	waiting := j.current == nil && !j.atRisk // for the first Commit
	j.mu.Unlock()
	switch {
	case failure != nil:
		j.abandon()
		return failure
	case waiting:
		return nil
	}
	return j.sync()
}

// sync is called with syncing held, as are the functions below it.
func (j *Journal) sync() error {
	j.mu.Lock()
	current, next := j.current, j.next
	replaces := next != nil && next.complete
	j.mu.Unlock()
	if replaces {
		if err := j.check(j.syncFile(next)); err != nil {
			return err
		}
		if err := j.check(j.publish(next)); err != nil {
			return err
		}
		current, next = next, nil
	}
	if current == nil { // PATH.tmp is never read, so it needs no sync before it is complete
		return nil
	}
	for _, s := range []*segment{current, next} {
		if s == nil {
			break
		}
		if err := j.check(j.syncFile(s)); err != nil {
			return err
		}
		if err := j.check(j.syncName(s)); err != nil {
			return err
		}
	}
	j.mu.Lock()
	recovered := j.atRisk && j.failure == nil
	j.atRisk = j.failure != nil
	j.mu.Unlock()
	if recovered {
		j.Recovered()
	}
	return nil
}

func (j *Journal) syncFile(s *segment) error {
	j.mu.Lock()
	size := s.size
	j.mu.Unlock()
	if size == s.synced {
		return nil
	}
	s.synced = size
	return s.file.Sync()
}

// publish gives a complete and synced file the name PATH. It is quick, and leaves what is slow to syncName.
func (j *Journal) publish(s *segment) error {
	j.closeReplaced()
	if j.current != nil {
		j.replaced = j.current.file
	} else if old, err := j.Files.Open(j.Path); err == nil {
		j.replaced = old
	}
	if err := j.Files.Rename(s.name, j.Path); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	s.name, s.listed = j.Path, false
	j.current, j.next = s, nil
	return nil
}

func (j *Journal) syncName(s *segment) error {
	if s.listed {
		return nil
	}
	if err := j.Files.SyncFolder(s.name); err != nil {
		return err
	}
	s.listed = true
	if s.name != j.Path {
		return nil
	}
	j.closeReplaced()
	err := j.Files.Remove(j.Path + nextSuffix) // one that followed the replaced file
	for _, name := range j.stale {
		err = errors.Join(err, j.Files.Remove(name))
	}
	j.stale = nil
	return err
}

func (j *Journal) closeReplaced() {
	if j.replaced != nil {
		_ = j.replaced.Close() // nothing in it is needed
		j.replaced = nil
	}
}

// abandon closes the files, and leaves those that a restart would read.
func (j *Journal) abandon() {
	j.mu.Lock()
	current, next := j.current, j.next
	j.current, j.next = nil, nil
	j.mu.Unlock()
	j.closeReplaced()
	// What matters in them has been synced, or else is about to be replaced, so errors here change nothing.
	for _, s := range []*segment{current, next} {
		if s != nil {
			_ = s.file.Close()
		}
	}
	if next != nil && strings.HasSuffix(next.name, temporarySuffix) {
		_ = j.Files.Remove(next.name)
	}
}

// Close closes the files. What has not been synced is left to the kernel.
func (j *Journal) Close() {
	defer j.lockFiles()()
	j.abandon()
}
