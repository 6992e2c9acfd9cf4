package sink

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/record"
)

// forwardSink sends each chunk as a PackedForward message, and waits for its ack.
//
// The protocol has no refusal: a receiver that is paused and one that will never take
// a message both hang up, or stay silent. So a failure is followed by a probe. Only a
// message that fails repeatedly between answered probes counts as refused. It is then
// sent in halves, and a single record that is refused becomes a dead letter.
type forwardSink struct {
	options    Options
	connection connection
	letters    *deadLetters

	reader  *record.Reader
	entries []record.Entry
	message message

	// unfinished is the hash of the chunk whose Send failed, and done how many of its records are not to be sent again.
	unfinished uint64
	done       int
	// failure is why the last message failed, until a probe has followed it.
	failure  error
	refusals int
	// partSize bounds a message of several records. It halves at a refusal, and grows back.
	partSize, takenInARow int
	// A receiver whose buffer is full may answer probes and refuse every record. So until it
	// takes one, each record that is set aside without proof waits longer than the last.
	doubtUntil time.Time
	doubt      time.Duration
}

const (
	// The first failure may be only that of a connection which was closed while idle.
	refusalsToSplit    = 2
	refusalsToSetAside = 3
	takenToGrow        = 64
	anySize            = math.MaxInt / 2
)

func newForward(target Target, options Options) Sink {
	s := &forwardSink{options: options, reader: record.NewReader(nil), partSize: anySize}
	s.connection = connection{target: target, timeout: options.Timeout}
	s.letters = openDeadLetters(s.connection, options)
	return s
}

func (s *forwardSink) Send(tag, chunk []byte) error {
	if s.unfinished != 0 && s.unfinished != hash(tag, chunk) {
		s.done, s.failure, s.refusals = 0, nil, 0
	}
	s.entries = appendEntries(s.entries[:0], s.reader, tag, chunk)
	defer clear(s.entries) // they borrow the chunk
	for s.done < len(s.entries) {
		if err := s.advance(tag); err != nil {
			s.unfinished = hash(tag, chunk)
			return err
		}
	}
	s.unfinished, s.done = 0, 0
	return nil
}

func hash(tag, chunk []byte) uint64 { return xxhash.Sum64(tag)*31 + xxhash.Sum64(chunk) }

// advance takes one step with the records that are left. An error ends the Send, and any timeout is one.
func (s *forwardSink) advance(tag []byte) error {
	part, size := s.nextPart()
	if s.failure != nil {
		return s.judge(tag, part, size)
	}
	s.message.pack(tag, part, s.options.Metadata)
	if s.message.stripped && s.options.Stripped != nil {
		s.options.Stripped()
	}
	s.failure = s.connection.exchange(context.Background(), &s.message)
	if s.failure == nil {
		s.taken(len(part))
	} else if isTimeout(s.failure) {
		return s.failure
	}
	return nil
}

func (s *forwardSink) nextPart() (part []record.Entry, size int) {
	left := s.entries[s.done:]
	for i, entry := range left {
		if i > 0 && size+len(entry.Raw) > s.partSize {
			return left[:i], size
		}
		size += len(entry.Raw)
	}
	return left, size
}

func (s *forwardSink) taken(records int) {
	s.done += records
	s.refusals, s.doubt, s.doubtUntil = 0, 0, time.Time{}
	s.letters.taken.Add(1)
	s.takenInARow++
	if s.takenInARow%takenToGrow == 0 {
		s.partSize = min(2*s.partSize, anySize)
	}
}

// judge finds out whether the last failure was the receiver's or the message's.
func (s *forwardSink) judge(tag []byte, part []record.Entry, size int) error {
	failure := s.failure
	s.failure = nil
	if s.connection.probe(context.Background(), tag, 0) != nil {
		s.refusals = 0
		return failure
	}
	s.refusals++
	switch {
	case len(part) > 1 && s.refusals >= refusalsToSplit:
		s.partSize, s.refusals, s.takenInARow = size/2, 0, 0
	case len(part) == 1 && s.refusals >= refusalsToSetAside:
		return s.setAside(part[0], failure)
	}
	return nil
}

func (s *forwardSink) setAside(entry record.Entry, failure error) error {
	tooLarge := s.refusesSize(entry.Tag, len(s.message.bytes))
	advice := "it answers messages without records, so look in its log"
	if tooLarge {
		advice = "it takes no message of that size; raise its limit, which in Fluent Bit is Buffer_Max_Size"
	} else if s.message.extended {
		advice += "; if it is Fluentd, set sink_metadata false"
	}
	failure = fmt.Errorf("%w; %s", failure, advice)
	if !tooLarge && time.Now().Before(s.doubtUntil) {
		return failure
	}
	path, err := s.letters.add(entry, tooLarge)
	if err != nil {
		return fmt.Errorf("%w; the result cannot be set aside in sink_dead_letter_dir: %w", failure, err)
	}
	s.options.Problem("the receiver refuses a result, so it is set aside and the rest are sent", fmt.Sprintf("it is in %s: %v", path, failure))
	s.done++
	s.refusals = 0
	if !tooLarge {
		s.doubt = longerWait(s.doubt)
		s.doubtUntil = time.Now().Add(s.doubt)
	}
	return nil
}

// refusesSize reports whether the receiver hangs up on a probe of that size, and still answers a small one.
// Silence proves nothing, since the network may be slow.
func (s *forwardSink) refusesSize(tag []byte, size int) bool {
	err := s.connection.probe(context.Background(), tag, size)
	return err != nil && !isTimeout(err) && s.connection.probe(context.Background(), tag, 0) == nil
}

func (s *forwardSink) Close() error {
	return errors.Join(s.letters.close(), s.connection.close())
}
