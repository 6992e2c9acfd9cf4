package logfile

import (
	"cmp"
	"container/heap"
	"iter"
	"math"
	"slices"
	"time"
)

// Piece is some records of one file. The chunk is valid until the next piece.
type Piece struct {
	File  *File
	Chunk []byte
	// At is when a live Fluent Bit would have had them all, in Unix nanoseconds. It is 0 if the file has told no time.
	At       int64
	EndsFile bool
}

const (
	// The files that are open together share sharedSize, within these bounds for each.
	sharedSize, smallestBlock, largestBlock = 16 << 20, 8 << 10, 256 << 10
	// longestPiece is how far apart the records of one piece may be.
	longestPiece = int64(100 * time.Millisecond)
	untimed      = math.MaxInt64
)

// Merge yields the records of all files in the order in which they were written. Files that have no times come last, in turn.
func (in *Input) Merge(files []*File) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		in.Begin("reading", files)
		began := time.Now().UnixNano()
		var open cursors
		for i, file := range files {
			c := &cursor{file: file, order: i, arrival: untimed}
			c.pull, c.stop = iter.Pull(in.Blocks(file, min(max(sharedSize/len(files), smallestBlock), largestBlock)))
			defer c.stop()
			if open = append(open, c); file.Layout.HasTime() {
				c.load()
			}
		}
		for heap.Init(&open); len(open) > 0; {
			c := open[0]
			piece := Piece{File: c.file, EndsFile: c.ended}
			if len(c.left) > 0 {
				readAt := began // how long a file takes to read says nothing about its records
				if in.MayWait() {
					readAt = time.Now().UnixNano()
				}
				piece.Chunk, piece.At = c.take(open.second(), readAt)
			}
			if (piece.EndsFile || piece.Chunk != nil) && !yield(piece) {
				return
			}
			if c.ended {
				heap.Pop(&open)
				continue
			}
			if len(c.left) == 0 {
				c.load()
			}
			heap.Fix(&open, 0)
		}
	}
}

// cursor is a place in a file.
type cursor struct {
	file  *File
	order int
	pull  func() (*Block, bool)
	stop  func()
	ended bool

	block *Block
	left  []Record
	// arrival is when the first of them was written. It never goes back.
	arrival int64
}

func (c *cursor) load() {
	var more bool
	if c.block, more = c.pull(); !more {
		c.ended = true
		return
	}
	c.left = c.block.Records
	if first := slices.IndexFunc(c.left, hasTime); first >= 0 && c.arrival == untimed {
		c.arrival = c.writtenAt(c.left[first:])
	}
	c.arrive()
}

func hasTime(r Record) bool { return r.At != 0 }

// writtenAt is no later than the next record's time, so that one stray date does not hold up the rest of its file.
func (c *cursor) writtenAt(from []Record) int64 {
	next := c.block.nextAt
	if i := slices.IndexFunc(from[1:], hasTime); i >= 0 {
		next = from[1+i].At
	}
	return min(from[0].At, cmp.Or(next, untimed))
}

func (c *cursor) arrive() {
	if len(c.left) > 0 && hasTime(c.left[0]) {
		c.arrival = max(c.arrival, c.writtenAt(c.left))
	}
}

// take returns the next records, up to the time of another file's. Those without a time get that of their arrival.
func (c *cursor) take(until, readAt int64) (chunk []byte, at int64) {
	start, end, first := c.left[0].Start, 0, c.arrival
	for ; len(c.left) > 0 && c.arrival <= until && c.arrival-first <= longestPiece; c.arrive() {
		if c.arrival != untimed {
			at = c.arrival
		}
		if !hasTime(c.left[0]) {
			Stamp(c.block.Chunk[c.left[0].Start:], cmp.Or(at, readAt))
		}
		end, c.left = c.left[0].End, c.left[1:]
	}
	return c.block.Chunk[start:end], at
}

// cursors is a heap, with the earliest first.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].arrival, h[j].arrival), h[i].order-h[j].order) < 0
}

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// second returns the earliest arrival but for the first's.
func (h cursors) second() (at int64) {
	at = untimed
	for _, c := range h[1:min(3, len(h))] {
		at = min(at, c.arrival)
	}
	return at
}
