package sampling

import (
	"math"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/clock"
	"weir/pkg/keyed"
)

// counter passes one of each N records in a row of a unit, and those of the minimum rate.
type counter struct {
	units[count]
	ledger ledger
}

type count struct {
	// blocks is how many runs of N records have ended. position is the records of the present one, of which the chosen one passes.
	blocks, position, chosen int
	// pending is the weight of the records since the last that passed.
	pending float64
	// The unit's minute, and how many records the minimum rate has passed in it.
	time        clock.Stream
	minuteStart int64
	inMinute    int
}

func (u *count) state(codec *keyed.Codec) {
	keyed.Int(codec, &u.blocks)
	keyed.Int(codec, &u.position)
	keyed.Int(codec, &u.chosen)
	keyed.Float(codec, &u.pending)
	keyed.Int(codec, &u.time.Offset)
	keyed.Int(codec, &u.minuteStart)
	keyed.Int(codec, &u.inMinute)
}

func newCounter(s *sampler) *counter {
	return &counter{units: units[count]{bounded: newBounded[count](s), s: s}, ledger: newLedger(s)}
}

// counts reports whether any record may need a count.
func (s *settings) counts() bool {
	return s.interval.fixed != 1 || s.minimumRate > 0 || s.rulesFile != ""
}

func (g *counter) state(codec *keyed.Codec) {
	g.shared.state(codec)
	g.State(codec, func(e *keyed.Entry[count]) { e.Value.state(codec) })
}

func (g *counter) take(c *candidate) verdict {
	s := g.s
	if c.why = byCount; c.interval == 1 && s.minimumRate == 0 {
		return passes
	}
	var own uint64 // records with another interval have a count of their own
	if c.interval != s.interval.fixed {
		own = math.Float64bits(c.interval)
	}
	u, lacked := g.of(c.r, own)
	s.noteLacked(c, lacked)
	// Under a fraction the runs differ by one in length, so that they average N.
	length := int(math.Floor(float64(u.blocks+1)*c.interval) - math.Floor(float64(u.blocks)*c.interval))
	if u.position == 0 {
		u.chosen = length
		if u.blocks > 0 && s.pick != "last" {
			u.chosen = 1 + int(mix(xxhash.Sum64(g.key), uint64(u.blocks))%uint64(length))
		}
	}
	u.position, u.pending = u.position+1, u.pending+c.weight
	isChosen := u.position == min(u.chosen, length)
	if u.position >= length {
		u.blocks, u.position = u.blocks+1, 0
	}
	c.exempt = s.minimumRate > 0 && g.isUnderMinimum(u, c)
	switch {
	case !isChosen && !c.exempt:
		return drops
	case s.pick == "last":
		c.weight = u.pending
	case !c.exempt:
		c.weight *= float64(length) // the gap since the last one would favour the lines that come late in a cycle
	}
	u.pending = 0
	return passes
}

func (g *counter) isUnderMinimum(u *count, c *candidate) bool {
	s := g.s
	at := s.timeOf(&u.time, c.r)
	if at.behind {
		if cell := g.ledger.cell(xxhash.Sum64(g.key), at.minute()); !g.ledger.standsStill(cell) {
			cell.used++
			return cell.used <= float32(s.minimumRate)
		}
	}
	if u.inMinute == 0 || time.Duration(at.present-u.minuteStart).Abs() >= time.Minute {
		u.minuteStart, u.inMinute = at.present, 0
	}
	if u.inMinute == s.minimumRate {
		return false
	}
	u.inMinute++
	return true
}
