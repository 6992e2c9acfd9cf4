package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"weir/pkg/store"
)

// lockPatience covers a rolling upgrade, in which the old pod may still be stopping.
const lockPatience = 30 * time.Second

// journals reports whether each change is written at once. A host that replays has no input to commit, so it need not.
func (p *Plan) journals() bool {
	if p.given.Has("journal") {
		return p.journal
	}
	return !p.form.Replays && (p.StoreFile != "" || p.StoragePath != "")
}

// CheckJournal refuses a journal that has no place. The host calls it once it has set StoragePath; Start does too.
func (p *Plan) CheckJournal() error {
	if p.journals() && p.StoreFile == "" && p.StoragePath == "" {
		return p.Errorf("journal", "has nowhere to be written; give the service a storage.path, or this instance a store_file")
	}
	return nil
}

func (p *Plan) warnOfUnusedInterval() {
	if p.StoreFile == "" && !p.journals() {
		p.given.Unused("without store_file or a journal", "store_interval")
	}
}

func (p *Plan) identity() store.Identity {
	identity := store.Identity{Plugin: p.definition.Name, StateVersion: p.definition.StateVersion(), ID: p.ID, Place: p.Place}
	for _, property := range p.given.Properties() {
		identity.Options = append(identity.Options, [2]string{property.Key, property.Value})
	}
	return identity
}

// openFiles restores the state from store_file or the journal, if the instance has either, and starts to save it.
func (r *Runner) openFiles() error {
	p := r.plan
	if err := p.CheckJournal(); err != nil {
		return err
	}
	if p.StoreFile != "" {
		if err := r.openStoreFile(); err != nil {
			return p.Errorf("store_file", "%v", err)
		}
	} else if p.journals() {
		if err := r.openJournal(); err != nil {
			// Fluent Bit would run on a full disk without Weir, so it does with it.
			r.Report("the journal cannot be opened, so a crash would lose what this instance holds; a reload tries again", err)
		}
	}
	if p.StoragePath != "" {
		r.unclaimed = watchUnclaimed(store.JournalFolder(p.StoragePath), r.problems.log)
	}
	return nil
}

func (r *Runner) openStoreFile() error {
	path := r.plan.StoreFile
	lock, err := store.AwaitLock(path, lockPatience, func() {
		r.problems.log(Warning, fmt.Sprintf("store_file %q is locked; waiting up to %v", path, lockPatience))
	})
	if err != nil {
		return err
	}
	if r.plan.StoragePath != "" && !exists(path) {
		return r.openNewStoreFile(lock)
	}
	return r.open(lock, "store_file")
}

// openNewStoreFile starts from the journal that the instance left before it had a store_file, if there is one.
func (r *Runner) openNewStoreFile(lock *store.Lock) error {
	journal, _ := r.plan.lockOwnJournal(store.JournalFolder(r.plan.StoragePath), surelyOwn) // one that stays is reported as unclaimed
	if journal == nil {
		return r.open(lock, "store_file")
	}
	defer func() { _ = journal.Unlock() }()
	if err := r.load(journal, fmt.Sprintf("the journal %q", journal.Path)); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	r.startSaver(lock, "store_file")
	err := r.saver.journal.Rewrite()
	if err == nil {
		err = store.Remove(files, journal.Path)
	}
	if err != nil {
		r.Report(fmt.Sprintf("the journal %q could not be moved to store_file, so its records may be repeated", journal.Path), err)
	}
	return nil
}

func (r *Runner) openJournal() error {
	lock, err := r.plan.claimJournal(store.JournalFolder(r.plan.StoragePath))
	if err != nil {
		return err
	}
	return r.open(lock, fmt.Sprintf("the journal %q", lock.Path))
}

func (r *Runner) open(lock *store.Lock, name string) error {
	if err := r.load(lock, name); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	r.startSaver(lock, name)
	return nil
}

// lockOwnJournal locks the journal in the folder that is most surely this instance's, if one has the least likeness.
func (p *Plan) lockOwnJournal(folder string, least int) (*store.Lock, error) {
	paths, err := store.Journals(folder)
	if err != nil {
		return nil, err
	}
	likeness := map[string]int{}
	for _, path := range paths {
		likeness[path] = p.likeness(path)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return likeness[path] < least })
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Or(likeness[b]-likeness[a], len(a)-len(b)) })
	for _, path := range paths {
		if lock, err := store.TryLock(path); !errors.Is(err, store.ErrLocked) {
			return lock, err
		}
	}
	return nil, nil
}

// claimJournal locks the instance's own journal, or else a new one.
func (p *Plan) claimJournal(folder string) (*store.Lock, error) {
	if lock, err := p.lockOwnJournal(folder, 1); lock != nil || err != nil {
		return lock, err
	}
	for n := 1; ; n++ {
		path := store.JournalPath(folder, p.ID, n)
		if exists(path) {
			continue
		}
		if lock, err := store.TryLock(path); !errors.Is(err, store.ErrLocked) {
			return lock, err
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// surelyOwn is the least likeness of a journal that cannot be another instance's.
const surelyOwn = 4

// likeness returns how surely a journal is this instance's, or 0 if it is not. An id that the user chose
// is enough. A default one shifts when filters are added, so it counts for less than the same options do.
func (p *Plan) likeness(path string) int {
	identity, err := store.ReadIdentity(files, path)
	if err != nil && path == store.JournalPath(filepath.Dir(path), p.ID, 1) {
		return 1 // so that it is set aside, and said to be
	}
	saved, err := savedPlan(p, identity)
	if err != nil {
		return 0
	}
	sameID, samePlace := identity.ID == p.ID, identity.Place == p.Place
	sameOptions := saved.given.Compatible(p.given)
	switch {
	case sameID && samePlace && sameOptions:
		return 5
	case sameID && p.named:
		return 4
	case samePlace && sameOptions:
		return 3
	case sameID && (samePlace || sameOptions):
		return 2
	}
	return 0
}

// unlockFiles is the last thing that an instance does with them.
func (r *Runner) unlockFiles() {
	r.unclaimed.end()
	if r.saver == nil {
		return
	}
	if err := r.saver.lock.Unlock(); err != nil {
		r.Report(r.saver.name+" could not be unlocked", err)
	}
	if r.plan.StoreFile == "" {
		_ = os.Remove(filepath.Dir(r.saver.lock.Path)) // it fails until the last instance has left it empty
	}
}
