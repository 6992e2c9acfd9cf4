package runner

import (
	"errors"
	"sync"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/store"
)

// saver writes store_file on its own goroutine. The runner's lock is held only to copy the state.
type saver struct {
	file       *store.File
	hurry      chan struct{}
	stop, done chan struct{}

	writing sync.Mutex // one save at a time; it is taken before the runner's lock
	image   keyed.Image

	// begun and finished count saves. The runner's lock guards them.
	begun, finished uint64
}

func (r *Runner) runSaver() {
	defer close(r.saver.done)
	ticker := time.NewTicker(r.plan.storeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-r.saver.stop:
			return
		case <-ticker.C:
		case <-r.saver.hurry:
		}
		r.saveOrReport()
	}
}

func (r *Runner) saveOrReport() bool {
	err := r.save()
	if err != nil {
		r.Report("store_file could not be written", err)
	}
	return err == nil
}

// save writes the file, if the state has changed.
func (r *Runner) save() error {
	s := r.saver
	s.writing.Lock()
	defer s.writing.Unlock()
	r.mu.Lock()
	dirty, room := r.dirty, r.budget.Extent()
	room.Bytes += r.queue.bytes
	r.mu.Unlock()
	if !dirty {
		return nil
	}
	s.image.Reserve(room)
	snapshot, err := r.snapshot(&s.image)
	if err == nil {
		err = s.file.Save(snapshot)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.finished, r.dirty = s.begun, r.dirty || err != nil
	return err
}

func (r *Runner) snapshot(image *keyed.Image) (snapshot *store.Snapshot, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			r.reportPanic(cause)
			err = errors.New("the state could not be copied")
		}
	}()
	r.readClock()
	r.saver.begun++
	r.dirty = false
	snapshot = &store.Snapshot{Plugin: r.plan.definition.Name, Monotonic: r.now.Monotonic, Held: r.totals.Held, State: image}
	for _, property := range r.plan.given.Properties() {
		snapshot.Options = append(snapshot.Options, [2]string{property.Key, property.Value})
	}
	image.Save(func(m *keyed.Codec) { r.operator.State(r.now, m) })
	for _, batch := range r.queue.waiting() {
		r.queue.seal(batch)
		if batch.leavesAfter == 0 {
			snapshot.Queue = append(snapshot.Queue, store.Batch{
				Tag: image.Copy(batch.Tag), Chunk: image.Copy(batch.Chunk()), Records: batch.Records,
			})
		}
	}
	return snapshot, nil
}

// mayLeave reports whether the first batch may be delivered. A report that
// must not be repeated after a crash waits for a save that has neither it nor
// its counts. The lock is held.
func (r *Runner) mayLeave() bool {
	if r.saver == nil || !r.plan.traits.ReportsOnce || r.draining {
		return true
	}
	first := r.queue.waiting()[0]
	if first.leavesAfter == 0 {
		leaving := r.queue.waiting()
		if r.blocked {
			leaving = leaving[:1] // it may well fail again, and a crash meanwhile loses what the file lacks
		}
		for _, batch := range leaving {
			r.queue.seal(batch)
			batch.leavesAfter = r.saver.begun + 1
		}
		r.saveSoon()
	}
	if r.stopping && first.leavesAfter > r.saver.finished {
		r.mu.Unlock()
		r.saveOrReport()
		r.mu.Lock()
	}
	return first.leavesAfter <= r.saver.finished
}

// returnToSaves puts batches that did not leave after all back in the saves. The lock is held.
func (r *Runner) returnToSaves() {
	for _, batch := range r.queue.waiting() {
		if batch.leavesAfter == 0 {
			break
		}
		batch.leavesAfter = 0
		r.saveSoon()
	}
}

// saveSoon starts a save without waiting for store_interval. The lock is held.
func (r *Runner) saveSoon() {
	r.dirty = true
	select {
	case r.saver.hurry <- struct{}{}:
	default:
	}
}

// saveAtStop reports whether the state was saved. If not, the older file goes,
// because the state is about to be delivered.
func (r *Runner) saveAtStop() bool {
	err := r.save()
	if err == nil {
		return true
	}
	r.Report("store_file could not be written at the stop, so the state is delivered", err)
	r.discardStore()
	return false
}

func (r *Runner) discardStore() {
	r.saver.writing.Lock()
	defer r.saver.writing.Unlock()
	if err := r.saver.file.Discard(); err != nil {
		r.Report("the older store_file could not be removed, so the next start may repeat records", err)
	}
}

// saveForLastTime ends the saver's goroutine, and reports whether the file has the state.
func (r *Runner) saveForLastTime() bool {
	close(r.saver.stop)
	<-r.saver.done
	r.mu.Lock()
	r.returnToSaves()
	drained := r.draining
	r.mu.Unlock()
	saved := r.saveOrReport()
	if !saved && drained {
		r.discardStore() // a save may have succeeded while the state was being delivered
	}
	return saved
}
