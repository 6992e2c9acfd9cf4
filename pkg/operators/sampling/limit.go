package sampling

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/clock"
	"weir/pkg/keyed"
)

// limiter holds each unit to max_rate_per_min and max_bytes_per_min.
type limiter struct {
	units[limit]
	// perMinute is the records and the bytes that may pass, or 0. The records that always pass are left out.
	perMinute  [2]float64
	ledgers    [2]ledger
	remainders *remainders
}

type limit struct {
	time    clock.Stream
	buckets [2]bucket
}

func (u *limit) state(codec *keyed.Codec, g *limiter) {
	keyed.Int(codec, &u.time.Offset)
	for i, perMinute := range g.perMinute {
		if perMinute > 0 {
			u.buckets[i].state(codec)
		}
	}
}

func newLimiter(s *sampler) *limiter {
	g := &limiter{units: units[limit]{bounded: newBounded[limit](s), s: s, evicts: s.interval.fixed == 1 && s.keepsRemainders()}}
	g.perMinute, g.ledgers = [2]float64{float64(max(0, s.maxRate-s.minimumRate)), float64(s.maxBytes)}, [2]ledger{newLedger(s), newLedger(s)}
	wait := time.Minute
	if s.maxBytes == 0 {
		wait = time.Duration(float64(time.Minute) / g.perMinute[0]) // for one token
	}
	g.remainders = newRemainders(s, byRate, wait, g.spendOn)
	return g
}

func (g *limiter) state(codec *keyed.Codec) {
	g.shared.state(codec, g)
	g.State(codec, func(e *keyed.Entry[limit]) { e.Value.state(codec, g) })
	g.remainders.state(codec)
}

func (g *limiter) take(c *candidate) verdict {
	if c.exempt {
		return passes
	}
	u, lacked := g.of(c.r, 0)
	g.s.noteLacked(c, lacked)
	at, costs := g.s.timeOf(&u.time, c.r), [2]float64{1, float64(c.size)}
	waiting := g.remainders.find(g.key, at)
	var past [2]*cell // that of the record's minute, if it is to be charged there
	fits, isPast := true, at.behind
	for i, perMinute := range g.perMinute {
		if perMinute > 0 && at.inBacklog {
			var hasRoom bool
			past[i], hasRoom = g.pastMinute(i, at, costs[i])
			fits, isPast = fits && hasRoom, isPast && (hasRoom || !g.ledgers[i].standsStill(past[i]))
		}
	}
	if !isPast {
		fits = true
		for i, perMinute := range g.perMinute {
			fits = (perMinute == 0 || u.buckets[i].offer(time.Duration(at.present), costs[i], perMinute)) && fits
		}
	}
	if !fits {
		return g.remainders.refuse(c, g.key, waiting, at.own())
	}
	for i, perMinute := range g.perMinute {
		if past[i] != nil {
			past[i].used += float32(costs[i])
		}
		if perMinute > 0 && !isPast {
			u.buckets[i].admit(costs[i], perMinute)
		}
	}
	return g.remainders.admit(c, waiting)
}

// pastMinute returns the cell that a record of a backlog is charged to. As a bucket would, it lets a burst use what the minute before has left.
func (g *limiter) pastMinute(i int, at moment, cost float64) (_ *cell, hasRoom bool) {
	owner := xxhash.Sum64(g.key)
	for _, minute := range [...]int64{at.minute(), at.minute() - 1} {
		if c := g.ledgers[i].cell(owner, minute); c.used == 0 || float64(c.used)+cost <= g.perMinute[i] {
			return c, true
		}
	}
	return g.ledgers[i].cell(owner, at.minute()), false
}

// spendOn charges a unit for its remainder, which has waited for its tokens.
func (g *limiter) spendOn(e *keyed.Entry[remainder], c *candidate, _ bool) verdict {
	u := &g.shared
	if owner := g.Find(e.Key()); owner != nil {
		u = &owner.Value
	}
	for i, cost := range [...]float64{1, float64(c.size)} {
		if g.perMinute[i] > 0 {
			u.buckets[i].refill(time.Duration(e.Value.refused)+g.remainders.wait, g.perMinute[i])
			u.buckets[i].spend(cost, g.perMinute[i])
		}
	}
	return passes
}
