package store

import (
	"io"
	"math/rand/v2"
	"slices"
	"sync"

	"weir/pkg/keyed"
)

// Source is the instance that a journal follows. It is locked while the journal calls its other
// methods, and never while the journal waits for the disk.
type Source interface {
	sync.Locker
	Progress() Progress
	// Size returns the bytes of memory that the state and the queue take.
	Size() int
	// State describes the operator's state.
	State(*keyed.Codec)
	// QueueChanges adds what has happened to the queue since the last call.
	QueueChanges(*Frame)
	// RestartQueue begins a new file, which has none of the queue's batches.
	RestartQueue()
	// CopyQueue adds batches that the file lacks, until the frame has
	// reached the given size, and reports whether it now has them all.
	CopyQueue(f *Frame, size int) bool
	// NotParked says that a parking file could not be written.
	NotParked(lot uint64)
}

// Settings is what a journal is made with.
type Settings struct {
	Files    FS
	Path     string
	Identity Identity
	// MaxBytes is the most that Source.Size returns.
	MaxBytes int
	// Failed is called when the files stop following the instance, and Recovered when they follow it again.
	Failed    func(error)
	Recovered func()
	// Wake asks for a call of Sync soon, from another goroutine. It must not block.
	Wake func()
}

const (
	// A frame copies some of the older state into a new file: copyRatio times its
	// own changes, so that the file is complete in time. What would take it past
	// largestCopyingFrame, and so be a pause, is left to the next frames.
	copyRatio           = 4
	leastCopy           = 256 << 10
	largestCopyingFrame = 2 << 20
	// smallestCompacted is the size below which a file is not worth compacting, if MaxBytes allows as much.
	smallestCompacted = 32 << 20
	// largestKeptFrame is the largest buffer that is kept for the next frame, unless MaxBytes allows more.
	largestKeptFrame = 8 << 20
)

// segment is one file that this journal has written.
type segment struct {
	file File
	name string
	id   uint64
	// Journal.mu guards the rest.
	size, synced int64
	complete     bool
	listed       bool // its name has been synced
}

// Journal writes an instance's changes. Its methods may be called from any goroutine that has not locked the Source.
type Journal struct {
	Settings
	source Source
	state  func(*keyed.Codec) // source.State, bound once

	// writing is held to make and write frames. It is taken before syncing.
	writing sync.Mutex
	changes keyed.Changes
	frame   Frame
	// restart is true until a new file has had its first frame.
	restart bool
	// size is the Source's at the last frame.
	size int
	// owed is how much of the older state the frames so far have left to later ones to copy.
	owed  int
	space space

	// syncing is held to sync, create, rename, remove or close files. It is taken before mu.
	syncing  sync.Mutex
	replaced io.Closer // the file that had the name PATH. Closing it frees its space, which takes time.
	stale    []string  // the parking files of an earlier run

	mu      sync.Mutex
	current *segment // PATH, if this journal wrote it
	next    *segment // the file that is to replace it, which gets the frames meanwhile
	failure error    // why no frames are written
	atRisk  bool     // Failed has been called, and Recovered not since
	retry   bool     // a new file may be tried
	// prepared is true from Prepare until the first Commit.
	prepared bool
}

// New returns a journal that has touched no file. Prepare or Rewrite comes next.
func New(settings Settings, source Source) *Journal {
	return &Journal{Settings: settings, source: source, state: source.State}
}

// Prepare writes the whole state to a file that replaces the older ones at the first Commit.
// So a start that fails before then leaves them as they were.
func (j *Journal) Prepare() {
	defer j.lockFiles()()
	j.stale = parkingFiles(j.Files, j.Path)
	j.setPrepared(j.writeWhole() == nil)
}

func (j *Journal) lockFiles() (unlock func()) {
	j.writing.Lock()
	j.syncing.Lock()
	return func() {
		j.syncing.Unlock()
		j.writing.Unlock()
	}
}

func (j *Journal) setPrepared(prepared bool) (was bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	was, j.prepared = j.prepared, prepared
	return was
}

// Untouched reports whether the older files are as they were before Prepare.
func (j *Journal) Untouched() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.prepared
}

// Rewrite replaces the files with one that has only the present state, and returns when the disk has it.
func (j *Journal) Rewrite() error {
	defer j.lockFiles()()
	j.setPrepared(false)
	if err := j.writeWhole(); err != nil {
		return err
	}
	return j.sync()
}

func (j *Journal) writeWhole() error {
	j.abandon()
	s := j.begin(nil)
	for s != nil && !s.complete {
		s = j.step(s)
	}
	if s == nil {
		return j.Err()
	}
	return j.check(j.syncFile(s))
}

// Err returns why the files do not follow the instance, or nil if they do or soon will.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Pending reports whether Commit has work even if nothing has changed.
func (j *Journal) Pending() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.prepared || j.retry || j.failure == nil && j.next != nil && !j.next.complete
}

// Commit writes what has changed since the last call.
func (j *Journal) Commit() {
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.setPrepared(false) {
		j.syncing.Lock()
		_ = j.check(j.publish(j.next))
		j.syncing.Unlock()
		j.Wake()
	}
	s := j.step(j.target())
	// A disk that cannot keep up holds the writer back, rather than fill.
	for s != nil && j.isOverLimit() && j.Sync() == nil && !s.complete {
		s = j.step(s)
	}
}

func (j *Journal) isOverLimit() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.current != nil && j.next != nil && j.current.size+j.next.size > int64(j.MaxBytes)/2*7
}

// target returns the file that the next frame goes to, or nil. It begins a new one when that is due.
func (j *Journal) target() *segment {
	j.mu.Lock()
	current, next, failed, retry := j.current, j.next, j.failure != nil, j.retry
	j.mu.Unlock()
	switch {
	case failed && retry && j.syncing.TryLock():
		defer j.syncing.Unlock()
		j.abandon()
		return j.beginAgain()
	case failed:
		return nil
	}
	room, err := j.room(current, next)
	if j.check(err) != nil {
		return nil
	}
	if next != nil {
		return next
	}
	due := min(max(3*j.size, min(smallestCompacted, j.MaxBytes, room/3)), j.MaxBytes/4*7, max(room/2, j.size/2*3))
	if current.size <= int64(due) {
		return current
	}
	if current.size > int64(min(2*j.MaxBytes, room/3*2)) {
		j.syncing.Lock()
	} else if !j.syncing.TryLock() {
		return current // a sync is under way
	}
	defer j.syncing.Unlock()
	if !current.listed && j.sync() != nil || j.Err() != nil {
		return nil
	}
	return j.begin(current)
}

// beginAgain tries a new file after a failure, unless that would only fill the disk.
func (j *Journal) beginAgain() *segment {
	if j.measure(0) > j.size {
		return j.begin(nil)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.retry = false
	return nil
}

// begin creates the next file, which follows the given one or else nothing. It returns nil if that fails.
func (j *Journal) begin(follows *segment) *segment {
	h := header{Identity: j.Identity, File: rand.Uint64() | 1}
	s := &segment{name: j.Path + temporarySuffix, id: h.File}
	if follows != nil {
		s.name = j.Path + nextSuffix
		h.Follows, h.FollowsSize = follows.id, follows.size
	}
	j.owed, j.restart = 0, true
	start, err := encodeHeader(&h)
	if err == nil {
		s.file, err = j.Files.Create(s.name)
	}
	j.mu.Lock()
	j.retry = false
	if err == nil {
		j.next, j.failure = s, nil
	}
	j.mu.Unlock()
	if j.check(err) != nil {
		return nil
	}
	return j.write(s, start, false)
}

// step writes a frame to s. It returns s, or nil after a failure.
// Without a file it still collects the changes, which would otherwise pile up.
func (j *Journal) step(s *segment) *segment {
	f := &j.frame
	defer f.end(max(largestKeptFrame, j.MaxBytes/4))
	idle, complete := j.describe(s)
	if f.parking != nil && (s == nil || j.check(j.writeParkingFile(f)) != nil) {
		s = nil
		j.source.Lock()
		j.source.NotParked(f.lot)
		j.source.Unlock()
	}
	if s != nil && !(idle && s.complete) {
		f.seal()
		s = j.write(s, f.bytes, complete)
	}
	for _, lot := range f.unparked {
		_ = j.Files.Remove(parkingPath(j.Path, lot)) // one that stays goes at the next start
	}
	return s
}

// describe makes the next frame for s, which may be nil.
func (j *Journal) describe(s *segment) (idle, complete bool) {
	j.source.Lock()
	defer j.source.Unlock()
	if j.restart {
		j.restart = false
		j.changes.Restart()
		j.source.RestartQueue()
	}
	f := &j.frame
	f.begin(j.source.Progress())
	f.state(func(out []byte) []byte { return j.changes.Append(out, j.state, 0) })
	afterState := f.Size()
	j.source.QueueChanges(f)
	j.size = j.source.Size()
	idle = j.changes.Idle() && f.Size() == afterState
	return idle, s != nil && (s.complete || j.copyOlder())
}

// copyOlder adds some of what a new file lacks to the frame, and reports whether that completes the file.
func (j *Journal) copyOlder() bool {
	f := &j.frame
	j.owed += copyRatio * f.Size()
	allowance := min(max(min(j.owed, largestCopyingFrame-f.Size()), leastCopy), j.MaxBytes/4)
	j.owed = max(0, j.owed-allowance)
	end := f.Size() + allowance
	f.bytes = slices.Grow(f.bytes, allowance+allowance/8) // in one step, since each would touch new pages
	f.state(func(out []byte) []byte { return j.changes.Append(out, j.state, allowance) })
	if !j.changes.Complete() || !j.source.CopyQueue(f, end) {
		return false
	}
	f.bytes = append(f.bytes, opComplete)
	return true
}

func (j *Journal) write(s *segment, data []byte, complete bool) *segment {
	if _, err := s.file.Write(data); j.check(err) != nil {
		return nil
	}
	completed := complete && !s.complete
	j.mu.Lock()
	s.size += int64(len(data))
	s.complete = complete
	j.mu.Unlock()
	if completed {
		j.Wake()
	}
	return s
}

// check ends the writing of frames if err is not nil, and returns err.
func (j *Journal) check(err error) error {
	if err != nil {
		j.mu.Lock()
		j.failure, j.atRisk = err, true
		j.mu.Unlock()
		j.Failed(err)
	}
	return err
}
