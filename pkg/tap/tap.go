// Package tap is what weir test and the plugins say to each other, through two files in a folder.
// The command sets the time in one. The plugins add to the other what they see.
package tap

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tinylib/msgp/msgp"
)

const (
	// Variable names the folder in Fluent Bit's environment. Without it, the plugins know no taps.
	Variable = "WEIR_TEST_FOLDER"
	// Option makes an instance of any plugin a tap. Its value is a number for the place, or one of the words below.
	Option = "weir_tap"
	// Tick taps run their plugin's instances at the present time, and End taps flush the pipeline and drop their chunk.
	Tick, End = "tick", "end"
)

// Kind is what an Event tells.
type Kind uint8

// The kinds of event.
const (
	Seen    Kind = iota // Chunk has passed the place Number
	Dropped             // a sampler has dropped the one record of Chunk, for Reason
	Due                 // an instance has work in Number nanoseconds
)

// Event is one thing that a plugin tells.
type Event struct {
	Kind       Kind
	Number     int64
	Tag, Chunk []byte
	Reason     string
}

// Link is either side's end.
type Link struct {
	clock, events *os.File
	read          int64
}

// Open makes the files if need be.
func Open(folder string) (*Link, error) {
	clock, clockErr := os.OpenFile(filepath.Join(folder, "clock"), os.O_RDWR|os.O_CREATE, 0o600)
	events, eventsErr := os.OpenFile(filepath.Join(folder, "events"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return &Link{clock: clock, events: events}, errors.Join(clockErr, eventsErr)
}

// Close closes the files.
func (l *Link) Close() error { return errors.Join(l.clock.Close(), l.events.Close()) }

// SetTime sets what Now returns, in Unix nanoseconds.
func (l *Link) SetTime(at int64) error {
	_, err := l.clock.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(at)), 0)
	return err
}

// Now returns the test's time.
func (l *Link) Now() time.Time {
	var at [8]byte
	_, _ = l.clock.ReadAt(at[:], 0) // it is set before Fluent Bit starts
	return time.Unix(0, int64(binary.BigEndian.Uint64(at[:])))
}

// Write adds an event in one write, since each plugin has a Link of its own.
func (l *Link) Write(e Event) error {
	body := msgp.AppendInt64([]byte{byte(e.Kind)}, e.Number)
	body = msgp.AppendString(msgp.AppendBytes(msgp.AppendBytes(body, e.Tag), e.Chunk), e.Reason)
	_, err := l.events.Write(msgp.AppendBytes(nil, body))
	return err
}

// Read returns the whole events that have been written since the last call.
func (l *Link) Read() (events []Event, err error) {
	info, err := l.events.Stat()
	if err != nil {
		return nil, err
	}
	unread := make([]byte, info.Size()-l.read)
	if _, err := l.events.ReadAt(unread, l.read); err != nil {
		return nil, err
	}
	for {
		body, rest, err := msgp.ReadBytesZC(unread)
		if err != nil {
			return events, nil
		}
		l.read, unread = l.read+int64(len(unread)-len(rest)), rest
		e := Event{Kind: Kind(body[0])}
		e.Number, body, _ = msgp.ReadInt64Bytes(body[1:]) // a whole event is as Write made it
		e.Tag, body, _ = msgp.ReadBytesZC(body)
		e.Chunk, body, _ = msgp.ReadBytesZC(body)
		e.Reason, _, _ = msgp.ReadStringBytes(body)
		events = append(events, e)
	}
}
