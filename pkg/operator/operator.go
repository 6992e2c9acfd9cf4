// Package operator is the contract between the four operators and the runner.
// An operator is pure logic: it has no lock, goroutine, clock or I/O.
package operator

import (
	"time"

	"weir/pkg/clock"
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// Now is one instant in each of the clocks.
type Now = clock.Now

// Fate is what became of a record.
type Fate uint8

// Each record ends as Unused, Passed, Absorbed or Dropped. Held is on the way to one of them.
const (
	Unused   Fate = iota // the operator has no use for it; the runner sends it on
	Passed               // it goes on; the runner sends it, unless Keep or Replace has
	Held                 // it is in the operator's state, and will be settled later
	Absorbed             // it went into a result
	Dropped              // it was dropped on purpose
)

// Emitter is where an operator sends what leaves it. It copies what it is given.
type Emitter interface {
	// Keep sends the current record on unchanged, ahead of whatever is made from it.
	// It is no result, so the output form leaves it out.
	Keep()
	// Replace sends a changed copy of the current record, which has the fate Passed.
	Replace(tag, entry []byte)
	// Origin gives the tag of the held records that the next results are made of, so that
	// those go to the input which fed them.
	Origin(tag []byte)
	// Emit sends a result. group is its OpenTelemetry group's marker, or nil. It is false if having has dropped it.
	Emit(tag, group, entry []byte) (sent bool)
	// EmitUntested is Emit without the having option: for the copy of a bad record, or a part of what Wants has tested.
	EmitUntested(tag, group, entry []byte)
	// Wants tests a result that is to leave in parts by the having option. It calls whole only if there is one.
	Wants(whole func() (tag, group, entry []byte)) bool
	// Return sends on, unchanged, a held record that the operator did not use after all.
	Return(tag, group, entry []byte)
	// Full reports whether enough results wait for the host. An operator that can make far
	// more than it is given then keeps what they are made of, is due at once, and makes them in Expire.
	Full() bool
	// Settle gives the fate of records that were Held.
	Settle(fate Fate, records int)
	// Count adds records to one of the statistics that say why they passed.
	Count(reason Reason, records int)
	// Evicted counts a group that a limit released early.
	Evicted()
	// Warn logs a message, at a limited rate. It must not vary with the records.
	Warn(message string)
}

// Operator is one instance's logic and state. Calls are never concurrent.
//
// Expire, Evict and Drain each release a small piece of the state, so the
// runner can deliver as they go. Evict and Drain return false once there is none.
type Operator interface {
	// Process takes a record, which is borrowed, and notes on it any error that it has.
	Process(now Now, r *record.Record, out Emitter) Fate
	// Due returns the monotonic time from which Expire has work, or keyed.Never.
	Due(now Now) time.Duration
	// Expire releases the first thing that is due.
	Expire(now Now, out Emitter)
	// Evict releases the least recently used group.
	Evict(now Now, out Emitter) bool
	// Drain releases the oldest group, because of a stop. Records may still come afterwards.
	Drain(now Now, out Emitter) bool
	// State describes the state, to save it or to restore it into a new operator.
	State(now Now, codec *keyed.Codec)
}

// Documents is an Operator that acts on the end of a document.
type Documents interface {
	// IsMarker reports whether a record ends a document. It is processed whatever the condition.
	IsMarker(r *record.Record) bool
	// EndDocument releases what belongs to the tag's document.
	EndDocument(now Now, tag []byte, out Emitter)
}

// Rememberer is an Operator that may know something, even after Drain, without which the next start would drop records or get an alert wrong.
type Rememberer interface {
	// Remembers reports whether it does. Its journal is then kept over a stop.
	Remembers(now Now) bool
}

// Adviser is an Operator that can tell what no sample of the records shows, such as that an end has never matched.
type Adviser interface {
	// Advice is called about once a minute and at the stop. Each text is logged once, so it must not vary, or show a record's values.
	Advice() []string
}
