// Package delivery is the log of an instance's results: what waits for the host, what the host has
// but may yet lose, and how fast more may follow. It has no lock, clock or I/O. Its caller asks for the
// Next batch, gives it to the host, and reports back, and only those reports move a batch.
//
// It keeps two rules. A result is forgotten only when the host has it on disk, the outputs have taken
// it, or it has been counted as lost. And a burst leaves like the traffic that made it: what arrives pays
// for as much to leave, and the rest goes through a window that acknowledgements widen and retries halve.
package delivery

import "time"

// Source is an input that feeds an instance. Its results go back to it, so that they count against its limits.
type Source struct {
	// Limit is how much the input buffers before the host pauses it, or 0.
	Limit int
	// Durable is true if it buffers on disk, and Paused while the host refuses its records.
	Durable, Paused bool
	// Route returns the same Route for all tags that go to the same outputs. Without it there is one for all.
	Route func(tag []byte) *Route
	// Owner is the host's own.
	Owner any

	streams map[string]*Stream
	sweepAt int // the number of streams at which idle ones are forgotten
	// largest is the most that one tag has brought in this flush period, and in the last.
	largest [2]int
	period  int64
}

// Route is a set of outputs. Each has a window, so one that is down holds up no other.
type Route struct {
	// Limit is the least that one of the outputs lets the host buffer for it, or 0.
	Limit int
	// Rate is the records a second above which a filter on the way drops them, or 0.
	Rate float64
	// Owner is the host's own.
	Owner any

	window
}

// Pace is why a batch may leave now.
type Pace uint8

const (
	// Burst batches have a place in the window. They must keep within the host's limits.
	Burst Pace = iota
	// Traffic batches stand for records that have just arrived. They keep within those limits too.
	Traffic
	// Forced batches may take an input to its limit, as the records that push them out would have.
	Forced
)

// Ticket names the host's chunk, or chunks, that a batch went into.
type Ticket uint64

// Receipt says what the host did with a batch. The zero value means that it is delivered.
type Receipt struct {
	Ticket Ticket
	// Stored is true if the host has it on disk.
	Stored bool
}

// Outcome is what is known of a ticket so far.
type Outcome uint8

const (
	Retried   Outcome = 1 << iota // an output has failed to take it
	Partly                        // an output has taken it
	Delivered                     // it has left the host, and all outputs have taken it
	GivenUp                       // it has left the host, and some have not
	Refused                       // all outputs have failed to take it, at some time
)

// Ack is news of a ticket.
type Ack struct {
	Ticket  Ticket
	Outcome Outcome
}

// Settings is what a log is made with.
type Settings struct {
	// Own takes the results whose input is not known.
	Own *Source
	// Ordered keeps the order across tags too, at the price of smaller batches.
	Ordered bool
	// SeveralRoutes is true if the host may have more than one.
	SeveralRoutes bool
	// Flush is how often the host gives its chunks to the outputs.
	Flush time.Duration
	// MaxMemory is for the operator's state and the results that wait. Window is the most of a burst that is in flight.
	MaxMemory, Window int
}
