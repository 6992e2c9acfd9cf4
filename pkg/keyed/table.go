// Package keyed is the bounded per-key state that all four operators share.
// A table keeps its entries in order of use and of age, so finding what is due
// or what to evict costs the same however much is held.
//
// A table also tells the journal what has changed. Every entry that it hands
// out or is given counts as changed, so an operator has only two rules to keep:
// call Changed for an entry that it reaches by a pointer of its own, and call
// Rewrite before it overwrites bytes of Data.
package keyed

import (
	"bytes"
	"hash/maphash"
	"iter"
	"time"
	"unsafe"
)

// Entry is one group. Its bytes are in pointer-free buffers that the collector does not scan.
type Entry[T any] struct {
	hash  uint64
	key   []byte
	chain *Entry[T] // the next in its bucket, or among the spare entries
	links [2]link[T]

	// Touched is when the entry was last used, and Born when it was inserted or renewed.
	Touched, Born time.Duration
	// Data is the group's bytes. Its end may be cut off freely. It grows only by
	// Table.Grow, and loses its front only by Table.DropFront.
	Data  []byte
	Value T

	feeders uint32 // the inputs that have touched it
	serial  int64  // its place in order of age
	used    int64  // its place in order of use
	charged int    // what Value holds outside the entry
	skipped int    // the bytes of Data's buffer that lie before Data
	journaled
}

// Key returns the entry's key, borrowed from it.
func (e *Entry[T]) Key() []byte { return e.key }

type link[T any] struct{ older, newer *Entry[T] }

// The two orders in which a table keeps its entries.
const (
	byUse = iota
	byAge
)

// Table maps keys to entries. Keys are compared whole.
type Table[T any] struct {
	budget   *Budget
	seed     maphash.Seed
	buckets  []*Entry[T]
	length   int
	keyBytes int
	serial   int64
	oldest   [2]*Entry[T]
	newest   [2]*Entry[T]
	spare    *Entry[T]
	spares   int
	perEntry int // what each adds to the budget's Keys
	usual    int // the length of Data with which entries have ended of late
	// The entries up to waiting have been quiet for long, but wait for a paused input. They are looked at again from reviewAt.
	waiting  *Entry[T]
	reviewAt time.Duration
	tracking[T]
}

const (
	fewestBuckets = 16
	// Up to this many buckets, which take 64 KB, most are left empty, so that a search seldom meets another entry.
	sparseBuckets = 8192
)

// NewTable returns an empty table that charges what it holds to budget.
func NewTable[T any](budget *Budget) *Table[T] {
	return &Table[T]{budget: budget, seed: maphash.MakeSeed(), buckets: make([]*Entry[T], fewestBuckets), perEntry: 1}
}

// NewSideTable is NewTable for entries that do not count as keys. Its owner bounds their number.
func NewSideTable[T any](budget *Budget) *Table[T] {
	t := NewTable[T](budget)
	t.perEntry = 0
	return t
}

// overhead is what an entry costs beside its buffers: itself, and two buckets.
func (t *Table[T]) overhead() int { return int(unsafe.Sizeof(Entry[T]{})) + 16 }

// Cost returns what a new entry with a key of this length is charged.
func (t *Table[T]) Cost(keyLength int) int { return t.overhead() + BufferSize(keyLength) }

// KeyBytes returns what the entries are charged, their Data and Values aside.
func (t *Table[T]) KeyBytes() int { return t.keyBytes }

// Len returns the number of entries.
func (t *Table[T]) Len() int { return t.length }

func (t *Table[T]) bucket(hash uint64) **Entry[T] { return &t.buckets[hash&uint64(len(t.buckets)-1)] }

// Find returns the entry for a key, or nil.
func (t *Table[T]) Find(key []byte) *Entry[T] {
	hash := maphash.Bytes(t.seed, key)
	for e := *t.bucket(hash); e != nil; e = e.chain {
		if e.hash == hash && bytes.Equal(e.key, key) {
			t.Changed(e)
			return e
		}
	}
	return nil
}

// Insert adds an entry with a zero Value for a key that the table does not have.
func (t *Table[T]) Insert(key []byte, now time.Duration) *Entry[T] {
	if t.length == len(t.buckets) || len(t.buckets) < sparseBuckets && t.length > len(t.buckets)/4 {
		t.rehash(2 * len(t.buckets))
	}
	e := t.spare
	if e == nil {
		e = new(Entry[T])
	} else {
		t.spare, t.spares = e.chain, t.spares-1
	}
	t.length++
	t.keyBytes += t.Cost(len(key))
	t.serial++
	t.budget.Keys += t.perEntry
	t.budget.Bytes += t.overhead()
	e.hash, e.key = maphash.Bytes(t.seed, key), append(t.budget.take(len(key)), key...)
	e.Touched, e.Born, e.serial, e.used, e.feeders = now, now, t.serial, t.serial, t.budget.Feeder
	t.Changed(e)
	bucket := t.bucket(e.hash)
	e.chain, *bucket = *bucket, e
	t.link(e, byUse)
	t.link(e, byAge)
	return e
}

func (t *Table[T]) rehash(size int) {
	t.buckets = make([]*Entry[T], size)
	for e := range t.View() {
		bucket := t.bucket(e.hash)
		e.chain, *bucket = *bucket, e
	}
}

// Remove deletes an entry. It and its bytes must not be used afterwards.
func (t *Table[T]) Remove(e *Entry[T]) {
	at := t.bucket(e.hash)
	for *at != e {
		at = &(*at).chain
	}
	*at = e.chain
	t.forget(e)
	t.noteEnd(e)
	t.unlink(e, byUse)
	t.unlink(e, byAge)
	t.length--
	t.keyBytes -= t.Cost(len(e.key))
	t.budget.Keys -= t.perEntry
	t.budget.Bytes -= t.overhead() + e.charged
	t.budget.give(e.key)
	t.budget.give(e.buffer())
	*e = Entry[T]{}
	if t.spares*t.overhead() < t.budget.MaxBytes/spareShare {
		e.chain, t.spare, t.spares = t.spare, e, t.spares+1
	}
}

// Touch makes the entry the most recently used.
func (t *Table[T]) Touch(e *Entry[T], now time.Duration) {
	e.Touched, e.feeders = now, e.feeders|t.budget.Feeder
	t.Changed(e)
	if t.newest[byUse] != e {
		t.serial++
		e.used = t.serial
		t.unlink(e, byUse)
		t.link(e, byUse)
	}
}

// Renew makes the entry the youngest.
func (t *Table[T]) Renew(e *Entry[T], now time.Duration) {
	t.serial++
	e.Born, e.serial = now, t.serial
	t.Changed(e)
	if t.newest[byAge] != e { // else a compaction that had come to it would end without it
		t.unlink(e, byAge)
		t.link(e, byAge)
	}
}

// LeastUsed returns the entry that has gone longest without a Touch, or nil.
func (t *Table[T]) LeastUsed() *Entry[T] { return t.handOut(t.oldest[byUse]) }

// LastUsed returns the entry that was touched last, or nil.
func (t *Table[T]) LastUsed() *Entry[T] { return t.handOut(t.newest[byUse]) }

// Oldest returns the entry that was inserted or renewed first, or nil.
func (t *Table[T]) Oldest() *Entry[T] { return t.handOut(t.oldest[byAge]) }

// Never is later than any time that is due.
const Never = time.Duration(1<<63 - 1)

// QuietAt returns when the least used entry will have been quiet for longer
// than limit: Never if there is none, or if limit is 0.
func (t *Table[T]) QuietAt(limit time.Duration) time.Duration {
	if t.length == 0 || limit == 0 {
		return Never
	}
	return t.oldest[byUse].Touched + limit + 1
}

// All yields the entries, oldest first. The one yielded may be removed.
func (t *Table[T]) All() iter.Seq[*Entry[T]] {
	return func(yield func(*Entry[T]) bool) {
		for e := t.oldest[byAge]; e != nil; {
			next := e.links[byAge].newer
			t.Changed(e)
			if !yield(e) {
				return
			}
			e = next
		}
	}
}

// View yields the entries, oldest first, to be read only. Unlike All, it costs the journal nothing.
func (t *Table[T]) View() iter.Seq[*Entry[T]] {
	return func(yield func(*Entry[T]) bool) {
		for e := t.oldest[byAge]; e != nil; e = e.links[byAge].newer {
			if !yield(e) {
				return
			}
		}
	}
}

// Charge sets how many bytes the entry's Value holds outside the entry.
func (t *Table[T]) Charge(e *Entry[T], size int) {
	t.Changed(e)
	t.budget.Bytes += size - e.charged
	e.charged = size
}

func (t *Table[T]) link(e *Entry[T], order int) {
	e.links[order] = link[T]{older: t.newest[order]}
	if t.newest[order] == nil {
		t.oldest[order] = e
	} else {
		t.newest[order].links[order].newer = e
	}
	t.newest[order] = e
}

func (t *Table[T]) unlink(e *Entry[T], order int) {
	older, newer := e.links[order].older, e.links[order].newer
	if order == byAge && e == t.copying {
		t.copying, t.copied = newer, 0
	}
	if order == byUse && e == t.waiting {
		t.waiting = older
	}
	if older == nil {
		t.oldest[order] = newer
	} else {
		older.links[order].newer = newer
	}
	if newer == nil {
		t.newest[order] = older
	} else {
		newer.links[order].older = older
	}
}
