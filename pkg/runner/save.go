package runner

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/store"
)

const (
	// compactWait is how soon a tick comes for a journal that is being compacted, and behindWait for changes that can wait.
	compactWait = 5 * time.Millisecond
	behindWait  = 50 * time.Millisecond
	// stalledAfter is how long an input that needs no disk waits for the journal.
	stalledAfter = 250 * time.Millisecond
	// Changes that can wait are still written after this much input, so that no write is a pause.
	longestUnwritten = 4 << 20
	// leastJournalRoom keeps a tiny max_memory from compacting at every chunk.
	leastJournalRoom = 1 << 20
)

// saver keeps a runner's files up to date. It is the store.Source of their journal.
type saver struct {
	r       *Runner
	lock    *store.Lock
	journal *store.Journal
	name    string // what log lines call the files
	// eager is the option journal. Without it changes are written every store_interval.
	eager bool

	// One goroutine writes when it is asked to, and another syncs.
	ask, answer, wake, stop chan struct{}
	running                 sync.WaitGroup
	written                 atomic.Uint64 // the frames that it has written
	stalled, panicked       atomic.Bool

	// The runner's lock guards the rest. It is what the files have: the operator, by its budget, and how far it had come.
	budget    *keyed.Budget
	frames    uint64
	revision  uint64
	bytesIn   int64
	writtenAt time.Duration
	rewritten bool // they were compacted for the stop
}

// A simulation replaces the disk, and does the work of the goroutines itself.
var (
	files        = store.Disk
	inBackground = true
)

// commitFrame is all that the journal does on the pipeline's thread. A benchmark times it.
var commitFrame = (*store.Journal).Commit

// startSaver writes the state that has been restored, and follows it from then on.
func (r *Runner) startSaver(lock *store.Lock, name string) {
	s := &saver{r: r, lock: lock, name: name, eager: r.plan.Journals(), budget: r.budget, stop: make(chan struct{})}
	s.ask, s.answer, s.wake = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	s.journal = store.New(store.Settings{
		Files: files, Path: lock.Path, Identity: r.plan.identity(), MaxBytes: max(r.plan.maxMemory, leastJournalRoom),
		Wake: func() { signal(s.wake) },
		Failed: func(err error) {
			r.Report(name+" cannot be written. The pipeline continues, but until it can be, a crash would lose "+
				"the records and counts taken from now on, and repeat those held before", err)
		},
		Recovered: func() { r.problems.log(Info, name+" is written again, and has everything that is held") },
	}, s)
	r.saver = s
	s.journal.Prepare()
	if inBackground {
		s.running.Go(s.keepWriting)
		s.running.Go(s.keepSyncing)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *saver) keepWriting() {
	for {
		select {
		case <-s.stop:
			return
		case <-s.ask:
		}
		s.write()
		s.Lock()
		s.written.Store(s.frames)
		s.Unlock()
		s.stalled.Store(false)
		signal(s.answer)
	}
}

func (s *saver) keepSyncing() {
	ticker := time.NewTicker(s.r.plan.storeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-ticker.C:
		case <-s.wake:
		}
		if s.journal.Sync() != nil { // the journal reports its failures
			s.giveWay(0)
		}
	}
}

// giveWay keeps a journal that has failed from filling the disk on which the host buffers.
func (s *saver) giveWay(wanted int) {
	s.Lock()
	shares := s.r.plan.StoreFile == "" && s.r.results.UsesDisk()
	s.Unlock()
	if shares && s.journal.GiveWay(wanted) {
		s.r.problems.log(Warning, s.name+" is out of date, and is removed to make room for Fluent Bit's own buffers")
	}
}

// works reports whether a crash would now lose nothing. A nil saver does not.
func (s *saver) works() bool { return s != nil && !s.panicked.Load() && s.journal.Err() == nil }

func (s *saver) isBehind() bool { return s.r.revision != s.revision || s.r.results.Changed() }

// wait returns how soon the journal needs a tick.
func (s *saver) wait() time.Duration {
	switch {
	case s.panicked.Load():
	case s.journal.Pending() && !s.stalled.Load():
		return compactWait
	case s.eager && s.isBehind():
		return behindWait
	}
	return longestWait
}

// commit is called after each step whose input or output the host may now forget. It gives up the lock meanwhile.
func (r *Runner) commit(how Commit) {
	r.unclaimed.begin()
	s := r.saver
	if s == nil || s.panicked.Load() || !s.isBehind() && !s.journal.Pending() {
		return
	}
	late := r.lapStart-s.writtenAt >= r.plan.storeInterval
	switch {
	case s.eager, r.mustWrite(), s.journal.Pending(), r.plan.traits.ReportsOnce && (r.reported || r.results.Changed()):
	case late:
		defer signal(s.wake)
	default:
		return
	}
	frame := s.frames + 1
	r.unlocked(func() {
		if how == Direct {
			s.write()
			return
		}
		if signal(s.ask); how == Awaited {
			s.await(frame)
		}
	})
}

// mustWrite reports whether changes that could wait have grown too large for that.
func (r *Runner) mustWrite() bool {
	return r.saver != nil && (r.totals.BytesIn-r.saver.bytesIn >= int64(min(longestUnwritten, r.plan.maxMemory/8)) || r.results.WantsPark())
}

func (s *saver) await(frame uint64) {
	timeout := time.NewTimer(stalledAfter)
	defer timeout.Stop()
	for s.written.Load() < frame && !s.stalled.Load() && !s.panicked.Load() {
		select {
		case <-s.answer:
		case <-timeout.C:
			s.stalled.Store(true)
			s.r.Report(s.name+" is slow to write. The pipeline does not wait for it, so a crash would lose the latest records", nil)
		}
	}
}

func (s *saver) write() {
	s.contain(func() {
		s.Lock()
		replaced := s.budget != s.r.budget
		s.budget = s.r.budget
		s.Unlock()
		if replaced {
			_ = s.journal.Rewrite() // the operator is a new one
		}
		commitFrame(s.journal)
	})
}

// contain calls a function that describes the operator's state. A panic there ends all saving.
func (s *saver) contain(save func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Lock()
			defer s.Unlock()
			s.r.reportPanic(cause)
			s.panicked.Store(true)
		}
	}()
	if !s.panicked.Load() {
		save()
	}
}

// save returns when the disk has the whole state. The first time it leaves one compact file. It gives up the lock meanwhile.
func (s *saver) save() error {
	err := errors.New("the state could not be described")
	appends := s.rewritten && s.works()
	s.rewritten = true
	s.r.unlocked(func() {
		if appends {
			s.write()
			s.contain(func() { err = s.journal.Sync() })
		} else {
			s.contain(func() { err = s.journal.Rewrite() })
		}
	})
	return err
}

// close leaves in the files what has not been delivered, says so, and reports whether nothing is lost.
func (s *saver) close() (safe bool) {
	close(s.stop)
	s.running.Wait()
	defer s.journal.Close()
	s.Lock()
	defer s.Unlock()
	r, left := s.r, s.r.results.Left()
	if s.journal.Untouched() && !s.isBehind() {
		return true
	}
	spent := len(left.Batches) == 0 && s.isSpent()
	if !spent && s.save() == nil {
		s.tellWhatStays(left.Records)
		return true
	}
	if spent || r.handsOver {
		r.unlocked(s.journal.Close)
		if err := store.Remove(files, s.lock.Path); err != nil {
			r.Report(s.name+" could not be removed, so the next start may repeat records", err)
		}
	}
	return spent
}

func (s *saver) tellWhatStays(results int) {
	r := s.r
	if results > 0 {
		r.problems.log(Warning, fmt.Sprintf("an output may not have taken %d results, so they stay in %q and are sent again at the next start",
			results, s.lock.Path))
	}
	if r.totals.Held > 0 || r.budget.Keys > 0 && (r.phase != draining || r.unreleased) {
		r.problems.log(Info, fmt.Sprintf("%d held records and %d groups stay in %q for the next start; "+
			"if this instance is not started again, `weir state --drain` prints them", r.totals.Held, r.budget.Keys, s.lock.Path))
	}
}

// isSpent reports whether the operator has nothing left that the files should keep.
func (s *saver) isSpent() bool {
	switch r := s.r; {
	case r.totals.Held > 0:
		return false
	case r.phase == draining:
		rememberer, ok := r.operator.(operator.Rememberer)
		return !r.unreleased && (!ok || r.keepsState() || !rememberer.Remembers(r.now))
	default:
		return !r.keepsState() && (r.budget.Keys == 0 || !r.plan.form.Delivers)
	}
}

func (s *saver) Lock()   { s.r.mu.Lock() }
func (s *saver) Unlock() { s.r.mu.Unlock() }

// Progress begins a frame.
func (s *saver) Progress() store.Progress {
	r := s.r
	s.frames++
	s.revision, s.bytesIn, s.writtenAt, r.reported = r.revision, r.totals.BytesIn, r.lapStart, false
	return store.Progress{Wall: r.now.Wall, Monotonic: r.now.Monotonic, Uptime: r.now.Uptime, Held: r.totals.Held}
}

func (s *saver) Size() int                               { return s.r.budget.Bytes + s.r.results.Size() }
func (s *saver) State(codec *keyed.Codec)                { s.r.operator.State(s.r.now, codec) }
func (s *saver) QueueChanges(f *store.Frame)             { s.r.results.QueueChanges(f) }
func (s *saver) NotParked(lot uint64)                    { s.r.results.NotParked(lot) }
func (s *saver) RestartQueue()                           { s.r.results.RestartQueue() }
func (s *saver) CopyQueue(f *store.Frame, size int) bool { return s.r.results.CopyQueue(f, size) }
