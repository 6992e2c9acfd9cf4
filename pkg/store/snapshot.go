package store

import (
	"errors"
	"time"

	"weir/pkg/keyed"
)

// Version is the format that is written.
const Version = 3

// ErrUnreadable marks a file that this release cannot resume from.
var ErrUnreadable = errors.New("cannot be read")

// Identity says whose state a file has.
type Identity struct {
	Plugin       string      `codec:"plugin"`
	StateVersion int         `codec:"state_version"`
	Options      [][2]string `codec:"options"`
	ID           string      `codec:"id"`
	// Place is where the instance stands in the pipeline, in the host's words.
	Place string `codec:"place"`
}

// Progress is an instance's clocks, and how many of its records have no fate yet.
type Progress struct {
	Wall              int64
	Monotonic, Uptime time.Duration
	Held              int64
}

// Batch is results that wait for delivery.
type Batch struct {
	Tag     []byte `codec:"tag"`
	Chunk   []byte `codec:"chunk"`
	Records int    `codec:"records"`
	// InGroup is true if Chunk still lacks the marker that closes its OpenTelemetry group.
	InGroup bool `codec:"-"`
}

// Snapshot is all that an instance needs to resume.
type Snapshot struct {
	Identity
	Progress
	State *keyed.Image
	Queue []Batch

	// Format is the version of the file, and Size the bytes of all that were read.
	Format int
	Size   int64
	// Damaged is how many bytes were left out after a bad frame that was not the last.
	Damaged int64
}

// Results returns the number of results that wait for delivery.
func (s *Snapshot) Results() (results int) {
	for _, batch := range s.Queue {
		results += batch.Records
	}
	return results
}

// Groups returns the number of entries in the state's tables.
func (s *Snapshot) Groups() (groups int) {
	for _, table := range s.State.Tables {
		groups += len(table)
	}
	return groups
}
