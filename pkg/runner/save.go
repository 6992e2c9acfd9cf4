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
	stop, done chan struct{}

	writing sync.Mutex // one save at a time; it is taken before the runner's lock
	image   keyed.Image
	saved   uint64 // the revision that the file has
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
	revision, room := r.revision, r.budget.Extent()
	room.Bytes += r.outbox.bytes
	r.mu.Unlock()
	if revision == s.saved {
		return nil
	}
	s.image.Reserve(room)
	snapshot, err := r.snapshot(&s.image)
	if err == nil {
		err = s.file.Save(snapshot)
	}
	if err == nil {
		s.saved = revision
	}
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
	snapshot = &store.Snapshot{Plugin: r.plan.definition.Name, Monotonic: r.now.Monotonic, Held: r.totals.Held, State: image}
	for _, property := range r.plan.given.Properties() {
		snapshot.Options = append(snapshot.Options, [2]string{property.Key, property.Value})
	}
	image.Save(func(m *keyed.Codec) { r.operator.State(r.now, m) })
	for batch := range r.outbox.all() {
		r.outbox.seal(batch)
		snapshot.Queue = append(snapshot.Queue, store.Batch{
			Tag: image.Copy(batch.Tag), Chunk: image.Copy(batch.Chunk()), Records: batch.Records,
		})
	}
	return snapshot, nil
}

// saveAtStop reports whether the state was saved. If not, the older file goes,
// because the state is about to be delivered. It gives up the lock meanwhile.
func (r *Runner) saveAtStop() bool {
	r.mu.Unlock()
	defer r.mu.Lock()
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
	drained := r.phase == draining
	r.mu.Unlock()
	saved := r.saveOrReport()
	if !saved && drained {
		r.discardStore() // a save may have succeeded while the state was being delivered
	}
	return saved
}
