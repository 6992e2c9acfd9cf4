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

// Journals reports whether each change is written at once. A host that replays has no input to commit, so it need not.
func (p *Plan) Journals() bool {
	if p.given.Has("journal") {
		return p.journal
	}
	return !p.form.Replays && (p.StoreFile != "" || p.StoragePath != "")
}

// CheckJournal refuses a journal that has no place. The host calls it once it has set StoragePath; Start does too.
func (p *Plan) CheckJournal() error {
	if p.Journals() && p.StoreFile == "" && p.StoragePath == "" {
		return p.Errorf("journal", "has nowhere to be written; give the service a storage.path, or this instance a store_file")
	}
	return nil
}

func (p *Plan) warnOfUnusedInterval() {
	if p.StoreFile == "" && !p.Journals() {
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
	} else if p.Journals() {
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
	p := r.plan
	path := store.Hidden(p.StoreFile, p.StoragePath)
	lock, err := store.AwaitLock(path, lockPatience, func() {
		r.problems.log(Warning, fmt.Sprintf("store_file %q is locked; waiting up to %v", path, lockPatience))
	})
	if err != nil {
		return err
	}
	if p.StoragePath == "" {
		return r.open(lock, nil, "store_file")
	}
	var earlier *store.Lock
	switch {
	case exists(path):
	case exists(p.StoreFile):
		earlier, err = store.AwaitLock(p.StoreFile, lockPatience, func() {})
	default:
		earlier, _ = p.lockOwnJournal(surelyOwn) // one that stays is reported as unclaimed
	}
	if err != nil {
		return errors.Join(err, lock.Unlock())
	}
	if err := store.Link(store.JournalFolder(p.StoragePath), p.ID, path); err != nil {
		r.Report("store_file could not be noted under storage.path, so a start without that option would not find it", err)
	}
	return r.open(lock, earlier, "store_file")
}

func (r *Runner) openJournal() error {
	p := r.plan
	earlier, err := p.lockOwnJournal(1)
	lock := earlier
	if earlier != nil && filepath.Dir(earlier.Path) == store.JournalFolder(p.StoragePath) {
		earlier = nil
	} else if err == nil {
		lock, err = p.lockNewJournal()
	}
	if err != nil {
		if earlier != nil {
			err = errors.Join(err, earlier.Unlock())
		}
		return err
	}
	return r.open(lock, earlier, fmt.Sprintf("the journal %q", lock.Path))
}

// open starts from the locked files or, if the instance kept its state elsewhere before, moves it from there.
func (r *Runner) open(lock, earlier *store.Lock, name string) error {
	from, fromName := lock, name
	if earlier != nil {
		defer func() { _ = earlier.Unlock() }()
		from, fromName = earlier, fmt.Sprintf("the earlier file %q", earlier.Path)
	}
	if err := r.load(from, fromName); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	r.startSaver(lock, name)
	if earlier == nil {
		return nil
	}
	err := r.saver.journal.Rewrite()
	if err == nil {
		err = store.Remove(files, earlier.Path)
	}
	if err != nil {
		r.Report(fmt.Sprintf("%s could not be moved to %s, so its records may be repeated", fromName, name), err)
	}
	return nil
}

// lockOwnJournal locks the journal, or the earlier store_file, that is most surely this instance's, if one has the least likeness.
func (p *Plan) lockOwnJournal(least int) (*store.Lock, error) {
	folder := store.JournalFolder(p.StoragePath)
	paths, err := store.Journals(folder)
	if err != nil {
		return nil, err
	}
	likeness := map[string]int{}
	for _, path := range paths {
		identity, err := store.ReadIdentity(files, path)
		switch likeness[path] = p.likeness(identity); {
		case err != nil && path == store.JournalPath(folder, p.ID, 1):
			likeness[path] = 1 // so that it is set aside, and said to be
		case filepath.Dir(path) != folder && likeness[path] < surelyOwn-1:
			likeness[path] = 0
		}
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

func (p *Plan) lockNewJournal() (*store.Lock, error) {
	for n := 1; ; n++ {
		path := store.JournalPath(store.JournalFolder(p.StoragePath), p.ID, n)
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
func (p *Plan) likeness(identity store.Identity) int {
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
	if r.plan.StoragePath != "" {
		folder := store.JournalFolder(r.plan.StoragePath)
		_, _ = store.Journals(folder) // removes the link to a store_file that has gone
		_ = os.Remove(folder)         // it fails until the last instance has left it empty
	}
}
