package sampling

import (
	"time"
	"unsafe"

	"weir/pkg/clock"
	"weir/pkg/record"
)

// moment is a record's place in the time of its unit.
type moment struct {
	// event is its own time, and present the unit's. behind is true if the unit has left its minute.
	event, present int64
	behind         bool
	// inBacklog is true if other files may yet bring records of the same minute.
	inBacklog bool
}

// own returns the time to which a record is charged.
func (m moment) own() int64 {
	if m.behind {
		return m.event
	}
	return m.present
}

func (m moment) minute() int64 { return m.event / int64(time.Minute) }

func (s *sampler) timeOf(stream *clock.Stream, r *record.Record) moment {
	return s.timeAt(stream, s.env.Clock.EventTime(r))
}

func (s *sampler) timeAt(stream *clock.Stream, at int64) (m moment) {
	now := s.now
	now.Uptime = s.env.Clock.Running() // one unit's records do not move another's time, in a replay either
	m.event, m.present, m.behind = stream.Observe(at, now)
	m.inBacklog = now.Wall-m.event > int64(time.Minute)
	return m
}

// ledger has what units have used in the minutes that they have left, for a backlog whose files are read one
// after another. It has a fixed size and is not saved, since a cell that is lost only lets more records pass.
type ledger struct {
	s     *sampler
	cells []cell
}

type cell struct {
	key           uint64
	used, offered float32
	// began is how far into its minute its first record was, from 0 to 1.
	began float32
	since int32 // seconds of the instance's run
}

const mostCells = 1 << 15

func newLedger(s *sampler) ledger { return ledger{s: s} }

// cell returns that of an owner and a period. An owner's periods do not displace each other.
func (l *ledger) cell(owner uint64, period int64) *cell {
	if l.cells == nil {
		l.cells = make([]cell, max(256, min(mostCells, l.s.env.Budget.MaxBytes/64/int(unsafe.Sizeof(cell{})))))
	}
	c, key := &l.cells[(owner+uint64(period))%uint64(len(l.cells))], mix(owner, uint64(period))
	if c.key != key {
		*c = cell{key: key, since: l.seconds()}
	}
	return c
}

func (l *ledger) seconds() int32 { return int32(l.s.env.Clock.Running() / time.Second) }

// standsStill reports whether records of a cell's period have come for a real minute. Their
// clock may have stopped, so what the cell has no room for is taken to be of the present.
func (l *ledger) standsStill(c *cell) bool { return l.seconds()-c.since > 60 }
