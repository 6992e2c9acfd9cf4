package sampling

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/pkg/clock"
	"weir/pkg/keyed"
	"weir/pkg/record"
)

// deduplicator passes the first line of each kind in each unit, and then one for each period.
type deduplicator struct {
	s          *sampler
	kinds      kinds[repeats]
	ledger     ledger
	remainders *remainders
	unitKey    []byte
}

type repeats struct {
	time clock.Stream
	next int64 // when another line may pass
}

func newDeduplicator(s *sampler) *deduplicator {
	g := &deduplicator{s: s, kinds: newKinds[repeats](s, s.deduplicate), ledger: newLedger(s)}
	g.remainders = newRemainders(s, byRepeat, s.deduplicate, g.restart)
	return g
}

func (g *deduplicator) state(codec *keyed.Codec) {
	g.kinds.state(codec, func(k *repeats) {
		keyed.Int(codec, &k.time.Offset)
		keyed.Int(codec, &k.next)
	})
	g.remainders.state(codec)
}

func (g *deduplicator) forget() bool { return g.kinds.forget() }

func (g *deduplicator) take(c *candidate) verdict {
	s := g.s
	var lacked bool
	g.unitKey, lacked = s.appendKey(record.Reuse(g.unitKey), &s.unit, c.r)
	s.noteLacked(c, lacked)
	unit := xxhash.Sum64(g.unitKey)
	id := g.kinds.identify(unit, c.r, true)
	k := g.kinds.obtain(unit, id)
	key, at := g.kinds.keyOf(unit, id), s.timeOf(&k.time, c.r)
	waiting := g.remainders.find(key, at)
	// The second test is for a wall clock that was set back.
	isDue := at.present >= k.next || time.Duration(k.next-at.present) > 2*s.deduplicate
	var past *cell
	if at.inBacklog {
		past = g.ledger.cell(mix(unit, id), at.event/int64(s.deduplicate))
	}
	// A line from just before the last that passed is its repeat, in whatever period.
	isPast := at.behind && past != nil && time.Duration(k.next-at.event) > 2*s.deduplicate && !g.ledger.standsStill(past)
	if isPast && past.used > 0 || !isPast && !isDue {
		return g.remainders.refuse(c, key, waiting, at.own())
	}
	if past != nil {
		past.used++
	}
	if !isPast {
		k.next = at.present + int64(s.deduplicate)
	}
	return g.remainders.admit(c, waiting)
}

// restart begins a kind's next period, since its last repeat leaves.
func (g *deduplicator) restart(e *keyed.Entry[remainder], _ *candidate, early bool) verdict {
	if k := g.kinds.Find(e.Key()); k != nil && !early {
		k.Value.own.next = max(k.Value.own.next, e.Value.refused+2*int64(g.s.deduplicate))
	}
	return passes
}
