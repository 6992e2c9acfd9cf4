package runner

import (
	"weir/pkg/clock"
	"weir/pkg/delivery"
)

// Source is an input that feeds an instance.
type Source struct {
	delivery.Source
	// Commit is when its chunks reach the journal.
	Commit Commit

	input clock.Input
}

// Commit is a way to write the journal. A disk that stalls must hold up only an input that needs the disk anyway.
type Commit uint8

const (
	// Direct writes on the caller's thread.
	Direct Commit = iota
	// Awaited is for an input that acknowledges. It waits for another thread to write, unless that takes long.
	Awaited
	// Behind is for an input that will not bring its records again in any case. They are written within moments.
	Behind
)

// Arrival is a chunk, which is borrowed.
type Arrival struct {
	Source     *Source
	Tag, Chunk []byte
	// Open is the host's chunk that this one is to join, and OpenSize its size. Without it, nothing that was held goes back inline.
	Open     delivery.Receipt
	OpenSize int
	// Relayed is true if an earlier instance has released the records, and leaves it to this one to keep them safe.
	// Burst is true if they are part of its burst.
	Relayed, Burst bool
}

// meet takes note of a source that has brought a chunk. Between chunks the journal is written directly only if it is for one of them.
func (r *Runner) meet(source *Source) {
	if !r.fed || source.Commit == Direct {
		r.fed, r.tickCommit = true, betweenChunks(source)
	}
}

func betweenChunks(source *Source) Commit {
	if source.Commit == Direct {
		return Direct
	}
	return Behind
}

// SetPaused tells the runner whether the host has paused an input. The timeouts of its groups stand still meanwhile.
func (r *Runner) SetPaused(source *Source, paused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	source.Paused = paused
	r.clock.SetPaused(&source.input, paused)
}
