package runner

import (
	"errors"
	"fmt"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/store"
)

const (
	// journalWait is how soon a tick comes for a journal that has work: results to confirm, or a file to compact.
	journalWait = 5 * time.Millisecond
	// With journal off, changes are still written after this much input, so that no write is a pause.
	longestUnwritten = 4 << 20
	// leastJournalRoom keeps a tiny max_memory from compacting at every chunk.
	leastJournalRoom = 1 << 20
)

// saver keeps the instance's files up to date. The runner's lock guards it.
// Frames are written on the caller's thread, and synced on a goroutine.
type saver struct {
	lock    *store.Lock
	journal *store.Journal
	name    string // what log lines call the files
	// eager is the option journal. Without it changes are written every store_interval.
	eager            bool
	wake, stop, done chan struct{}

	// What the files have: the operator, by its budget, and how far it had come.
	budget    *keyed.Budget
	revision  uint64
	bytesIn   int64
	writtenAt time.Duration
	delivered bool // a batch has left since
	rewritten bool // they were compacted for the stop
	panicked  bool
}

// startSaver writes the state that has been restored, and follows it from then on.
func (r *Runner) startSaver(lock *store.Lock, name string) {
	s := &saver{
		lock: lock, name: name, eager: r.plan.journals(), budget: r.budget, revision: r.revision,
		wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
	}
	s.journal = store.New(store.Settings{
		Files: files, Path: lock.Path, Identity: r.plan.identity(), MaxBytes: max(r.plan.maxMemory, leastJournalRoom),
		Wake: s.syncSoon,
		Failed: func(err error) {
			r.Report(name+" cannot be written. The pipeline continues, but until it can be, a crash would lose "+
				"the records and counts taken from now on, and repeat those held before", err)
		},
		Recovered: func() { r.problems.log(Info, name+" is written again, and has everything that is held") },
	}, journalSource{r})
	r.saver, r.out.unconfirmed.wanted = s, true
	s.journal.Prepare()
	go s.run(r.plan.storeInterval)
}

// files is the disk, but in tests.
var files = store.Disk

// commitFrame is all that the journal does on the pipeline's thread. A benchmark times it.
var commitFrame = (*store.Journal).Commit

func (s *saver) run(interval time.Duration) {
	defer close(s.done)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-ticker.C:
		case <-s.wake:
		}
		_ = s.journal.Sync() // the journal reports its failures
	}
}

func (s *saver) syncSoon() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// commit is called after each step whose input or output the host may now forget.
func (r *Runner) commit() {
	r.unclaimed.begin()
	unconfirmed := r.out.unconfirmed.take()
	if r.keepIfAsked(unconfirmed) {
		unconfirmed = store.Batch{}
	}
	r.limitKept()
	s := r.saver
	if s == nil || s.panicked || r.revision == s.revision && !s.journal.Pending() {
		return
	}
	late := r.lapStart-s.writtenAt >= r.plan.storeInterval
	reported := r.plan.traits.ReportsOnce && (s.delivered || unconfirmed.Records > 0)
	if s.eager || late || reported || r.totals.BytesIn-s.bytesIn >= longestUnwritten || s.journal.Pending() {
		r.write(unconfirmed)
	}
	if !s.eager && late {
		s.syncSoon()
	}
}

func (r *Runner) write(unconfirmed store.Batch) {
	s := r.saver
	r.contain(func() {
		if s.budget != r.budget {
			_ = s.journal.Rewrite() // the operator has been replaced
		}
		commitFrame(s.journal, unconfirmed)
	})
	s.budget, s.revision, s.delivered = r.budget, r.revision, false
	s.bytesIn, s.writtenAt = r.totals.BytesIn, r.lapStart
}

// contain calls a function that describes the operator's state. A panic there ends all saving.
func (r *Runner) contain(save func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.reportPanic(cause)
			r.saver.panicked = true
		}
	}()
	if !r.saver.panicked {
		save()
	}
}

// noteDelivery is called when the host has taken a batch. One that the journal has is struck off
// at once, so that a crash in a long backlog repeats no more than one.
func (r *Runner) noteDelivery(journaled bool) {
	if r.saver == nil {
		return
	}
	r.saver.delivered = true
	if journaled && !r.midChunk {
		r.commit()
	}
}

// journalHasWork reports whether a tick is needed even if nothing is due.
func (r *Runner) journalHasWork() bool {
	return r.saver != nil && !r.saver.panicked && r.saver.journal.Pending()
}

// keepsState reports whether a stop leaves the state in store_file.
func (r *Runner) keepsState() bool { return r.saver != nil && r.plan.StoreFile != "" }

// save returns when the disk has the whole state. The first time it leaves one compact file.
func (r *Runner) save() error {
	s := r.saver
	err := errors.New("the state could not be described")
	r.contain(func() {
		if s.rewritten && s.journal.Err() == nil {
			if r.revision != s.revision || s.journal.Pending() {
				r.write(store.Batch{})
			}
			err = s.journal.Sync()
			return
		}
		err = s.journal.Rewrite()
		s.budget, s.revision, s.rewritten = r.budget, r.revision, true
	})
	return err
}

// saveAtStop reports whether the state was saved, and so need not be delivered.
func (r *Runner) saveAtStop() bool {
	err := r.save()
	if err != nil {
		r.Report("store_file could not be written at the stop, so the state is delivered", err)
	}
	return err == nil
}

// closeSaver leaves in the files what has not been delivered, says so, and reports whether nothing is lost.
func (r *Runner) closeSaver() (safe bool) {
	s := r.saver
	close(s.stop)
	<-s.done
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.journal.Untouched() && r.revision == s.revision {
		s.journal.Close()
		return true
	}
	if r.isSpent() {
		s.journal.Close()
		if err := store.Remove(files, s.lock.Path); err != nil {
			r.Report(s.name+" could not be removed, so the next start may repeat records", err)
		}
		return true
	}
	err := r.save()
	s.journal.Close()
	if kept := r.outbox.kept.records; err == nil && kept > 0 {
		r.problems.log(Warning, fmt.Sprintf("an output may not have taken %d results, so they stay in %q and are sent again at the next start",
			kept, s.lock.Path))
	}
	if err == nil && (r.totals.Held > 0 || r.outbox.records > 0 || r.budget.Keys > 0 && r.phase != draining) {
		r.problems.log(Info, fmt.Sprintf("%d held records, %d groups and %d undelivered results stay in %q for the next start; "+
			"if this instance is not started again, `weir state --drain` prints them",
			r.totals.Held, r.budget.Keys, r.outbox.records, s.lock.Path))
	}
	return err == nil
}

// isSpent reports whether the instance has nothing left that its files should keep.
func (r *Runner) isSpent() bool {
	switch {
	case r.totals.Held > 0 || r.outbox.records > 0 || r.outbox.kept.records > 0:
		return false
	case r.phase == draining:
		rememberer, ok := r.operator.(operator.Rememberer)
		return !ok || r.keepsState() || !rememberer.Remembers(r.now)
	}
	return !r.keepsState() && (r.budget.Keys == 0 || !r.plan.form.Delivers)
}

// journalSource shows a runner to its journal. The runner's lock is held.
type journalSource struct{ r *Runner }

func (s journalSource) Progress() store.Progress {
	now := s.r.now
	return store.Progress{Wall: now.Wall, Monotonic: now.Monotonic, Uptime: now.Uptime, Held: s.r.totals.Held}
}

func (s journalSource) Size() int {
	return s.r.budget.Bytes + s.r.outbox.bytes + s.r.outbox.kept.bytes
}

func (s journalSource) State(codec *keyed.Codec)    { s.r.operator.State(s.r.now, codec) }
func (s journalSource) QueueChanges(f *store.Frame) { s.r.outbox.log.writeChanges(f) }
func (s journalSource) RestartQueue()               { s.r.outbox.log.generation++ }

func (s journalSource) CopyQueue(f *store.Frame, size int) bool {
	return s.r.outbox.log.copy(f, s.r.outbox.all(), size)
}
